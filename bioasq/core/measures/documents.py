"""The document measures of one question."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from bioasq.core.measures.overlap import compute_overlap_scores
from bioasq.core.records import MAX_DOCUMENTS


class RankingScores(NamedTuple):
    precision: float
    recall: float
    f1: float
    average_precision: float


def compute_average_precision(ranking: Sequence[str], gold: Collection[str]) -> float:
    """The sum of the precision at each hit, divided by min(10, gold count); 0 without gold.

    Like the official evaluator, this drops duplicates and does not truncate `ranking`.
    """
    gold_ids = set(gold)
    hit_count, precision_sum = 0, 0.0
    for rank, doc_id in enumerate(dict.fromkeys(ranking), 1):
        if doc_id in gold_ids:
            hit_count += 1
            precision_sum += hit_count / rank
    return precision_sum / min(MAX_DOCUMENTS, len(gold_ids)) if hit_count else 0.0


def score_documents(ranking: Sequence[str], gold: Collection[str]) -> RankingScores:
    doc_ids, gold_ids = set(ranking), set(gold)
    overlap = compute_overlap_scores(len(doc_ids & gold_ids), len(doc_ids), len(gold_ids))
    return RankingScores(*overlap, compute_average_precision(ranking, gold_ids))
