"""Packs a question and its snippets into reader inputs, and marks the valid answer spans."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

MAX_SPAN_TOKENS = 24


class ReaderWindow(NamedTuple):
    """`span_mask[start, end_offset]` is whether tokens start..start + end_offset are valid."""

    text: str
    inputs: dict[str, list[int]]
    offsets: np.ndarray
    span_mask: np.ndarray

    def get_span_text(self, start: int, end_offset: int) -> str:
        return self.text[self.offsets[start, 0] : self.offsets[start + end_offset, 1]].strip()

    def match_synonyms(self, synonyms: Sequence[str]) -> np.ndarray:
        """Return the mask of the valid spans that equal one of `synonyms`, ignoring case."""
        mask = np.zeros_like(self.span_mask)
        for synonym in filter(None, (" ".join(text.split()).rstrip(".") for text in synonyms)):
            for match in re.finditer(re.escape(synonym), self.text, re.IGNORECASE):
                starts = np.flatnonzero(self.offsets[:, 0] == match.start())
                ends = np.flatnonzero(self.offsets[:, 1] == match.end())
                if len(starts) and len(ends) and 0 <= ends[-1] - starts[0] < MAX_SPAN_TOKENS:
                    mask[starts[0], ends[-1] - starts[0]] = True
        return mask & self.span_mask


def build_windows(
    question: str, snippets: list[str], tokenizer: Any, max_tokens: int
) -> list[ReaderWindow]:
    """Pack `snippets` in order, without splitting any. One that exceeds a window is truncated."""
    if not snippets:
        return []
    options = {"add_special_tokens": False, "split_special_tokens": True, "truncation": True}
    offsets = tokenizer(
        question, max_length=max_tokens // 4, return_offsets_mapping=True, **options
    )["offset_mapping"]
    question = question[: offsets[-1][1]] if offsets else "?"
    capacity = max_tokens - len(offsets) - tokenizer.num_special_tokens_to_add(pair=True)
    groups: list[list[str]] = []
    token_budget = 0
    lengths = map(len, tokenizer(snippets, max_length=max_tokens, **options)["input_ids"])
    for snippet, length in zip(snippets, lengths, strict=True):
        # A word can take one more token after a space than at the start of a text.
        if length + 1 > token_budget:
            groups.append([])
            token_budget = capacity
        groups[-1].append(snippet)
        token_budget -= length + 1
    return [_encode_window(question, group, tokenizer, max_tokens) for group in groups]


def _encode_window(
    question: str, snippets: list[str], tokenizer: Any, max_tokens: int
) -> ReaderWindow:
    text = " ".join(snippets)
    encoding = tokenizer(
        question,
        text,
        truncation="only_second",
        max_length=max_tokens,
        return_offsets_mapping=True,
        split_special_tokens=True,
    )
    snippet_ends = list(accumulate(len(snippet) + 1 for snippet in snippets))
    length = len(encoding["input_ids"])
    offsets = np.full((length, 2), -1)
    snippet_ids = np.full(length + MAX_SPAN_TOKENS, -1)
    can_start, can_end = np.zeros(length, bool), np.zeros(length + MAX_SPAN_TOKENS, bool)
    for index, sequence_id in enumerate(encoding.sequence_ids()):
        begin, end = encoding["offset_mapping"][index]
        # Some tokenizers include the preceding space in a token's offsets.
        begin += text[begin : begin + 1] == " "
        if sequence_id == 1 and begin < end:
            offsets[index] = begin, end
            snippet_ids[index] = bisect_right(snippet_ends, begin)
            can_start[index] = not _is_inside_word(text, begin)
            can_end[index] = not _is_inside_word(text, end)
    ends = np.arange(length)[:, None] + np.arange(MAX_SPAN_TOKENS)
    is_same_snippet = snippet_ids[:length, None] == snippet_ids[ends]
    inputs = {name: encoding[name] for name in tokenizer.model_input_names if name in encoding}
    return ReaderWindow(text, inputs, offsets, can_start[:, None] & can_end[ends] & is_same_snippet)


def _is_inside_word(text: str, offset: int) -> bool:
    return 0 < offset < len(text) and text[offset - 1 : offset + 1].isalnum()
