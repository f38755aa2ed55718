"""Precision, recall and F1 from counts."""

from typing import NamedTuple


class OverlapScores(NamedTuple):
    precision: float
    recall: float
    f1: float


def compute_overlap_scores(hit_count: int, predicted_count: int, gold_count: int) -> OverlapScores:
    """A zero denominator gives 0, as in the official evaluator."""
    precision = hit_count / predicted_count if predicted_count else 0.0
    recall = hit_count / gold_count if gold_count else 0.0
    total = precision + recall
    return OverlapScores(precision, recall, 2 * precision * recall / total if total else 0.0)
