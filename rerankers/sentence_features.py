"""Features of the sentences of one document, for predicting which are in gold snippets."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, get_args

import numpy as np

from bioasq.core.lucene import count_terms
from bioasq.core.records import BaseQuestion, QuestionType, Snippet

_CUE_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"^(BACKGROUND|INTRODUCTION|CONTEXT|IMPORTANCE)",
        r"^(OBJECTIVE|AIM|PURPOSE)|\b(aim|objective|purpose)s? (of|was)\b",
        r"^(METHOD|MATERIAL|PATIENTS|DESIGN|SETTING)",
        r"^(CONCLUSION|INTERPRETATION)|\b(conclu|suggest|indicat|demonstrat)",
        r"\b[Ww]e\b",
        r"\b(is|are) (an?|the|characteri[sz]ed|caused|defined)\b",
    )
]


def compute_sentence_features(
    question: BaseQuestion,
    sentences: Sequence[Snippet],
    scores: Sequence[float],
    term_weights: Mapping[str, float],
) -> np.ndarray:
    """One row per sentence. The first column is `scores`, which are a cross-encoder's."""
    texts = [sentence.text for sentence in sentences]
    total_weight = sum(term_weights.values()) or 1.0
    matched_weights = [
        sum(term_weights.get(term, 0) for term in count_terms(text)) for text in texts
    ]
    positions = np.arange(len(sentences))
    columns: list[Any] = [
        *_compute_relative_features(np.array(scores)),
        *_compute_relative_features(np.array(matched_weights) / total_weight),
        positions,
        positions[::-1],
        [sentence.section == "title" for sentence in sentences],
        [len(text) for text in texts],
        [sum(map(str.isdigit, text)) / len(text) for text in texts],
        [text.count(",") for text in texts],
        np.full(len(sentences), get_args(QuestionType).index(question.type)),
        *([bool(pattern.search(text)) for text in texts] for pattern in _CUE_PATTERNS),
    ]
    return np.column_stack(columns).astype(np.float32)


def _compute_relative_features(values: np.ndarray) -> list[np.ndarray]:
    """Each value, its distance to the maximum and the mean, its rank, and the adjacent values."""
    padded = np.pad(values.astype(float), 1, constant_values=np.nan)
    ranks = (values[:, None] < values).sum(1)
    return [values, values - values.max(), values - values.mean(), ranks, padded[:-2], padded[2:]]
