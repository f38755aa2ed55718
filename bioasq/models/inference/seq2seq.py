"""An instruction-tuned sequence-to-sequence model that classifies, scores options or generates."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import AutoModelForSeq2SeqLM
from transformers.activations import NewGELUActivation

from bioasq.core.errors import InputError
from bioasq.models.batching import iter_padded_batches, pad_sequences
from bioasq.models.hub import PretrainedModel
from bioasq.models.loading import cast_parameters, load_network, load_tokenizer
from bioasq.models.runtime import ModelRuntime
from bioasq.models.training.loop import get_top_layers, restore_parameters

_MAX_PROMPT_TOKENS = 512
_MAX_REPLY_TOKENS = 32
_MIN_NEW_TOKENS = 4
_IGNORED_LABEL = -100


def load_seq2seq(model: PretrainedModel, runtime: ModelRuntime) -> Seq2Seq:
    return runtime.get_or_load((Seq2Seq, model), lambda: Seq2Seq(model, runtime))


class Seq2Seq:
    """A model of the T5 family. `score_options` depends on its relative positions."""

    def __init__(self, model: PretrainedModel, runtime: ModelRuntime) -> None:
        self.tokenizer, self._runtime = load_tokenizer(model), runtime
        self.network = load_network(AutoModelForSeq2SeqLM, model, runtime.dtype)
        if not hasattr(self.network.config, "relative_attention_num_buckets"):
            raise InputError(
                f"The model {model.name} is not of the T5 family: its model_type is "
                f"{self.network.config.model_type!r}. Name a model such as google/flan-t5-base."
            )
        self.network.to(runtime.device).requires_grad_(False)
        self._start_token_id = self.network.generation_config.decoder_start_token_id
        # The same function in one pass over memory instead of eight.
        for module in list(self.network.modules()):
            if isinstance(getattr(module, "act", None), NewGELUActivation):
                module.act = nn.GELU("tanh")

    def copy_for_training(self, layers: int) -> Self:
        """Return a copy whose top decoder `layers` are trainable. It shares the other weights."""
        trainable = set(get_top_layers(self.network.get_decoder(), layers).parameters())
        shared = {
            id(parameter): parameter
            for parameter in self.network.parameters()
            if parameter not in trainable
        }
        clone = copy.copy(self)
        clone.network = copy.deepcopy(self.network, shared)
        get_top_layers(clone.network.get_decoder(), layers).float().requires_grad_(True)
        return clone

    def restore_parameters(self, parameters: Mapping[str, Tensor]) -> Self:
        """Load the trained `parameters`, and cast them for inference."""
        restore_parameters(self.network, parameters)
        cast_parameters(self.network, self._runtime.dtype)
        return self

    def compute_loss(self, prompts: Sequence[str], replies: Sequence[str]) -> Tensor:
        """Return the negative log-probability of a reply, averaged over `replies`."""
        targets = self._tokenize(replies, _MAX_REPLY_TOKENS)
        batch_losses = []
        for batch, inputs in self._iter_batches(prompts):
            labels = self._pad_rows([targets[index] for index in batch])
            token_loss = self.network(**inputs, labels=labels, use_cache=False).loss
            batch_losses.append(token_loss * (labels >= 0).sum())
        return torch.stack(batch_losses).sum() / len(prompts)

    def compute_log_odds(self, prompts: Sequence[str], positive: str, negative: str) -> Tensor:
        """Return the log-odds that each prompt's reply starts with `positive`, not `negative`."""
        words = self._tokenize([positive, negative], 2, add_special_tokens=False)
        token_ids = [word[0] for word in words]
        log_odds: dict[int, Tensor] = {}
        for batch, inputs in self._iter_batches(prompts):
            start_ids = self._pad_rows([[self._start_token_id]] * len(batch))
            output = self.network(**inputs, decoder_input_ids=start_ids, use_cache=False)
            logits = output.logits[:, 0, token_ids].float()
            log_odds |= zip(batch, logits[:, 0] - logits[:, 1], strict=True)
        return torch.stack([log_odds[index] for index in range(len(prompts))])

    @torch.inference_mode()
    def score_options(self, prompt: str, options: Sequence[str]) -> list[float]:
        """Return the log-probability of each option as the complete reply.

        The options are packed into one row under a block-diagonal causal mask, so the prompt is
        encoded once and nothing is padded.
        """
        rows = self._tokenize(options, _MAX_REPLY_TOKENS)
        option_ids = self._pad_rows([[index for index, row in enumerate(rows) for _ in row]])
        is_masked = ~(option_ids == option_ids.T).tril()
        mask = torch.zeros_like(is_masked, dtype=self._runtime.dtype)
        shifted_ids = [token for row in rows for token in [self._start_token_id, *row[:-1]]]
        ((_, inputs),) = self._iter_batches([prompt])
        logits = self.network(
            **inputs,
            decoder_input_ids=self._pad_rows([shifted_ids]),
            decoder_attention_mask=mask.masked_fill(is_masked, -torch.inf)[None, None],
            use_cache=False,
        ).logits[0]
        labels = self._pad_rows([[token for row in rows for token in row]])[0]
        token_losses = nn.functional.cross_entropy(logits.float(), labels, reduction="none")
        return [-losses.sum().item() for losses in token_losses.split(list(map(len, rows)))]

    @torch.inference_mode()
    def generate(self, prompts: Sequence[str], length_ratio: float, **options: Any) -> list[str]:
        """Return a reply to each prompt, of up to `length_ratio` times its token count."""
        replies: dict[int, str] = {}
        for batch, inputs in self._iter_batches(prompts):
            max_tokens = max(_MIN_NEW_TOKENS, round(length_ratio * inputs["input_ids"].shape[1]))
            output_ids = self.network.generate(**inputs, max_new_tokens=max_tokens, **options)
            texts = self.tokenizer.batch_decode(output_ids, skip_special_tokens=True)
            replies |= zip(batch, texts, strict=True)
        return [replies[index].strip() for index in range(len(prompts))]

    def _tokenize(self, texts: Sequence[str], max_tokens: int, **options: Any) -> list[list[int]]:
        options |= {"max_length": max_tokens, "truncation": True, "split_special_tokens": True}
        return self.tokenizer(list(texts), **options)["input_ids"]

    def _iter_batches(
        self, prompts: Sequence[str]
    ) -> Iterator[tuple[list[int], dict[str, Tensor]]]:
        rows = self._tokenize(prompts, _MAX_PROMPT_TOKENS)
        sequences = [{"input_ids": row, "attention_mask": [1] * len(row)} for row in rows]
        return iter_padded_batches(sequences, self.tokenizer.pad_token_id, self._runtime)

    def _pad_rows(self, rows: list[list[int]]) -> Tensor:
        return pad_sequences(rows, _IGNORED_LABEL, self._runtime.device)
