"""Tokenizing texts, or pairs of a question and a text, for a reranker or an embedder."""

from collections.abc import Sequence
from typing import Any

from transformers import BatchEncoding

from bioasq.core.errors import InputError
from bioasq.models.batching import TokenSequence
from bioasq.models.hub import PretrainedModel
from bioasq.models.layout import read_config, read_default_prompt
from bioasq.models.loading import load_tokenizer

EXAMPLE_PAIR = ("Which protein carries oxygen?", "Haemoglobin in red blood cells carries oxygen.")


class Tokenizer:
    """A special token's string in a text, such as [SEP], is tokenized as ordinary text."""

    def __init__(self, model: PretrainedModel) -> None:
        self.model, self._tokenizer = model, load_tokenizer(model)
        self.max_tokens: int = self._tokenizer.model_max_length
        self.example: TokenSequence = self._tokenizer(*EXAMPLE_PAIR)
        self._question_prefix = read_default_prompt(model.get_directory(), "CrossEncoder")
        # The config's id has priority: a decoder finds its last token by it.
        config_id = read_config(model.get_directory()).get("pad_token_id", -1)
        is_valid = isinstance(config_id, int) and config_id >= 0
        self.pad_token_id: int | None = config_id if is_valid else self._tokenizer.pad_token_id

    def encode_texts(self, texts: Sequence[str], max_tokens: int) -> BatchEncoding:
        return self._encode(max_tokens, list(texts), truncation=True)

    def encode_pairs(self, question: str, texts: Sequence[str], max_tokens: int) -> BatchEncoding:
        """`question` gets at most half of `max_tokens`, and the same tokens in every pair."""
        question = self._question_prefix + question
        options = {"add_special_tokens": False, "return_offsets_mapping": True, "truncation": True}
        offsets = self._encode(max_tokens, question, **options)["offset_mapping"][: max_tokens // 2]
        questions = [question[: offsets[-1][1]] if offsets else question] * len(texts)
        return self._encode(max_tokens, questions, list(texts), truncation="only_second")

    def _encode(self, max_tokens: int, *texts: str | list[str], **options: Any) -> BatchEncoding:
        if max_tokens > self.max_tokens:
            raise InputError(
                f"max_tokens is {max_tokens}, but the model {self.model.name} reads "
                f"{self.max_tokens} tokens at most. Lower max_tokens."
            )
        return self._tokenizer(*texts, max_length=max_tokens, split_special_tokens=True, **options)


def split_encoding(batch: BatchEncoding) -> list[TokenSequence]:
    return [dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True)]
