"""RAMSES's bi-encoder, which selects and weights the top k documents of a cluster."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from bioasq.models.batching import iter_padded_batches
from bioasq.models.hub import PretrainedModel
from bioasq.models.loading import EncoderNetwork, load_tokenizer
from bioasq.models.runtime import ModelRuntime
from summarizer.clusters import DocumentCluster
from summarizer.design import RamsesDesign


class RamsesRetriever(nn.Module):
    """It has no dropout, so the selected documents get the same scores when encoded again."""

    def __init__(
        self, model: PretrainedModel, design: RamsesDesign, max_tokens: int, runtime: ModelRuntime
    ) -> None:
        super().__init__()
        self.design, self.runtime, self.tokenizer = design, runtime, load_tokenizer(model)
        self.max_tokens = min(max_tokens, self.tokenizer.model_max_length)
        self.context_encoder = EncoderNetwork(model)
        is_shared = design.shared_encoder
        self.document_encoder = self.context_encoder if is_shared else EncoderNetwork(model)
        self.document_encoder.requires_grad_(design.train_retriever is True)
        self.context_encoder.requires_grad_(bool(design.train_retriever))

    def forward(
        self, clusters: Sequence[DocumentCluster], k: int
    ) -> list[tuple[list[int], Tensor]]:
        """Return, for each cluster, the indices of its top `k` documents and their log weights."""
        context_texts = [cluster.context for cluster in clusters]
        contexts = self._embed_texts(self.context_encoder, context_texts)
        selections, texts = [], []
        for cluster, context in zip(clusters, contexts, strict=True):
            selections.append(self._select_top_k(cluster.documents, context, k))
            texts += [cluster.documents[index] for index in selections[-1]]
        # Only these are encoded with gradients, so memory grows with k, not with the cluster size.
        vectors = self._embed_texts(self.document_encoder, texts).split(list(map(len, selections)))
        return [
            (indices, self._score_documents(context, documents).log_softmax(0))
            for indices, context, documents in zip(selections, contexts, vectors, strict=True)
        ]

    @torch.no_grad()
    def _select_top_k(self, documents: Sequence[str], context: Tensor, k: int) -> list[int]:
        # Sorted by text, so that neither ties nor rounding depend on the input order.
        indices = sorted(range(len(documents)), key=documents.__getitem__)
        if len(indices) <= k:
            return indices
        # Weights cast here have no gradient, so autocast must not cache them for the next pass.
        is_autocast = torch.is_autocast_enabled(self.runtime.device)
        with torch.autocast(self.runtime.device, torch.bfloat16, is_autocast, cache_enabled=False):
            vectors = self._embed_texts(self.document_encoder, sorted(documents))
        ranking = self._score_documents(context, vectors).argsort(descending=True, stable=True)
        return [indices[position] for position in ranking[:k].tolist()]

    def _score_documents(self, context: Tensor, documents: Tensor) -> Tensor:
        if self.design.similarity == "cosine":
            return torch.cosine_similarity(documents, context[None]) * self.design.temperature
        return (documents * context).sum(1) / self.design.temperature

    def _embed_texts(self, encoder: EncoderNetwork, texts: list[str]) -> Tensor:
        """Return the mean-pooled vector of each text."""
        rows = self.tokenizer(
            texts, truncation=True, max_length=self.max_tokens, split_special_tokens=True
        )["input_ids"]
        sequences = [{"input_ids": row, "attention_mask": [1] * len(row)} for row in rows]
        vectors: dict[int, Tensor] = {}
        batches = iter_padded_batches(sequences, self.tokenizer.pad_token_id, self.runtime)
        for batch, inputs in batches:
            (states, _), mask = encoder(**inputs), inputs["attention_mask"]
            means = (states.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
            vectors |= zip(batch, means, strict=True)
        return torch.stack([vectors[index] for index in range(len(texts))])
