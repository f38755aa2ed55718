"""RAMSES: a generator's per-document predictions, marginalized with a retriever's weights."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForSeq2SeqLM

from bioasq.models.batching import pad_sequences
from bioasq.models.hub import PretrainedModel
from bioasq.models.loading import load_network, load_tokenizer
from bioasq.models.runtime import ModelRuntime
from summarizer.clusters import DocumentCluster, Summary
from summarizer.design import RamsesDesign
from summarizer.marginal import generate_marginal
from summarizer.retriever import RamsesRetriever

# The generator's inputs for one cluster, the indices of their documents, and their log weights.
type _Retrieval = tuple[list[list[int]], list[int], Tensor]

SEPARATOR = "<doc-sep>"
_IGNORE_INDEX = -100


class _SeparatorEmbedding(nn.Module):
    """Adds an encoder-only token to `table`: the embedding of `base_id` plus a trained `shift`."""

    def __init__(self, table: nn.Embedding, separator_id: int, base_id: int) -> None:
        super().__init__()
        self.table, self.separator_id, self.base_id = table, separator_id, base_id
        self.shift = nn.Parameter(torch.zeros(table.embedding_dim))

    def forward(self, input_ids: Tensor) -> Tensor:
        is_separator = input_ids == self.separator_id
        embeddings = self.table(input_ids.masked_fill(is_separator, self.base_id))
        return embeddings + is_separator[..., None] * self.shift


class RamsesNetwork(nn.Module):
    def __init__(
        self,
        embedder: PretrainedModel,
        generator: PretrainedModel,
        design: RamsesDesign,
        max_tokens: int,
        runtime: ModelRuntime,
    ) -> None:
        super().__init__()
        self.design, self.max_tokens, self.device = design, max_tokens, runtime.device
        self.retriever = (
            None if design.joined else RamsesRetriever(embedder, design, max_tokens, runtime)
        )
        self.generator = load_network(AutoModelForSeq2SeqLM, generator)
        self.tokenizer = load_tokenizer(generator)
        self.prefix_ids, self.suffix_ids = self._find_special_tokens()
        self.separator_ids = [self._add_separator()] if design.separator else []
        # Updating the embeddings would take a third of a step on a CPU, for little gain.
        for module in self.modules():
            if isinstance(module, nn.Embedding):
                module.requires_grad_(False)
        self.generator.get_output_embeddings().requires_grad_(False)
        self.to(self.device)

    def get_max_positions(self, stack: str) -> float:
        """`stack` is the generator's "encoder" or "decoder"."""
        config = getattr(self.generator.config, stack, self.generator.config)
        default = getattr(config, "max_position_embeddings", math.inf)
        return getattr(config, f"max_{stack}_position_embeddings", default)

    def compute_loss(self, clusters: Sequence[DocumentCluster], k: int, max_length: int) -> Tensor:
        """Return the mean over `clusters` of -log p(target), marginalized at each token."""
        inputs, _, log_weights = zip(*self.retrieve_inputs(clusters, k), strict=True)
        targets = self.tokenizer(
            text_target=[cluster.target for cluster in clusters],
            truncation=True,
            max_length=max_length,
            split_special_tokens=True,
        )["input_ids"]
        target_rows = [target for target, rows in zip(targets, inputs, strict=True) for _ in rows]
        labels = pad_sequences(target_rows, _IGNORE_INDEX, self.device)
        start_id = self.generator.generation_config.decoder_start_token_id
        input_ids, mask = self.pad_inputs([row for rows in inputs for row in rows])
        logits = self.generator(
            input_ids=input_ids,
            attention_mask=mask,
            decoder_input_ids=self.pad_inputs([[start_id, *row[:-1]] for row in target_rows])[0],
            use_cache=False,
        ).logits
        token_losses = nn.functional.cross_entropy(
            logits.flatten(0, 1), labels.flatten(), ignore_index=_IGNORE_INDEX, reduction="none"
        )
        by_cluster = token_losses.view_as(labels).split(list(map(len, inputs)))
        log_likelihoods = [
            (weights[:, None] - losses[:, : len(target)]).logsumexp(0).sum()
            for weights, losses, target in zip(log_weights, by_cluster, targets, strict=True)
        ]
        return -torch.stack(log_likelihoods).mean()

    @torch.inference_mode()
    def summarize(self, cluster: DocumentCluster, k: int, **options: Any) -> Summary:
        """`options` are passed to transformers' `generate`, and need num_beams and max_length."""
        ((inputs, indices, log_weights),) = self.retrieve_inputs([cluster], k)
        tokens = generate_marginal(self.generator, *self.pad_inputs(inputs), log_weights, options)
        text = self.tokenizer.decode(tokens, skip_special_tokens=True).strip()
        weights = log_weights.exp().expand(len(indices)).tolist()
        ranking = sorted(zip(indices, weights, strict=True), key=lambda pair: -pair[1])
        return Summary(text, *zip(*ranking, strict=True))

    def encode_input(self, context: str, document: str) -> list[int]:
        """Return the generator's input ids, of which `context` takes at most half."""
        max_context_tokens = self.max_tokens // 2 if self.design.with_context else 0
        context_ids = self._encode_text(f" {context}")[:max_context_tokens]
        separator_ids = self.separator_ids if context_ids else []
        reserved = len(self.prefix_ids + context_ids + separator_ids + self.suffix_ids)
        document_ids = self._encode_text(f" {document}")[: self.max_tokens - reserved]
        if self.design.context_first:
            return self.prefix_ids + context_ids + separator_ids + document_ids + self.suffix_ids
        return self.prefix_ids + document_ids + separator_ids + context_ids + self.suffix_ids

    def retrieve_inputs(self, clusters: Sequence[DocumentCluster], k: int) -> list[_Retrieval]:
        if self.retriever is None:
            return list(map(self._join_documents, clusters))
        results, selections = [], self.retriever(clusters, k)
        for cluster, (indices, log_weights) in zip(clusters, selections, strict=True):
            documents = (cluster.documents[index] for index in indices)
            inputs = [self.encode_input(cluster.context, document) for document in documents]
            results.append((inputs, indices, log_weights))
        return results

    def pad_inputs(self, rows: list[list[int]]) -> tuple[Tensor, Tensor]:
        """Return the input ids and the attention mask."""
        mask = pad_sequences([[1] * len(row) for row in rows], 0, self.device)
        return pad_sequences(rows, self.tokenizer.pad_token_id, self.device), mask

    def _join_documents(self, cluster: DocumentCluster) -> _Retrieval:
        """Build the baseline's one input. The indices are of the documents that start within it."""
        token_count, indices = len(self.encode_input(cluster.context, "")), []
        for index, document in enumerate(cluster.documents):
            if token_count >= self.max_tokens:
                break
            indices.append(index)
            token_count += len(self._encode_text(f" {document}"))
        input_ids = self.encode_input(cluster.context, " ".join(cluster.documents))
        return [input_ids], indices or [0], torch.zeros(1, device=self.device)

    def _encode_text(self, text: str) -> list[int]:
        options = {"add_special_tokens": False, "split_special_tokens": True, "truncation": True}
        return list(self.tokenizer(text, max_length=self.max_tokens, **options)["input_ids"])

    def _find_special_tokens(self) -> tuple[list[int], list[int]]:
        """Return the ids that the tokenizer adds before and after a text."""
        input_ids, text_ids = self.tokenizer("a")["input_ids"], self._encode_text("a")
        start = input_ids.index(text_ids[0])
        return input_ids[:start], input_ids[start + len(text_ids) :]

    def _add_separator(self) -> int:
        """Initialize it to the end-of-text token, which the model already treats as a boundary."""
        self.tokenizer.add_tokens([SEPARATOR], special_tokens=True)
        separator_id = int(self.tokenizer.convert_tokens_to_ids(SEPARATOR))
        base_id = self.suffix_ids[-1] if self.suffix_ids else self.tokenizer.pad_token_id
        encoder = self.generator.get_encoder()
        embedding = _SeparatorEmbedding(encoder.get_input_embeddings(), separator_id, base_id)
        encoder.set_input_embeddings(embedding)
        return separator_id
