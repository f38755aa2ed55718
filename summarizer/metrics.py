"""The evaluation metrics of the RAMSES paper."""

from collections.abc import Sequence
from statistics import fmean, pvariance

from rouge_score.rouge_scorer import RougeScorer

_METRICS = ("rouge1", "rouge2", "rougeL")


def compute_rouge_scores(summaries: Sequence[str], targets: Sequence[str]) -> dict[str, float]:
    """Return each metric's mean F1, with stemming as is usual for summaries, and the aggregate."""
    scorer = RougeScorer(list(_METRICS), use_stemmer=True)
    scores = [scorer.score(*pair) for pair in zip(targets, summaries, strict=True)]
    means = {metric: fmean(score[metric].fmeasure for score in scores) for metric in _METRICS}
    return means | {"aggregate": aggregate_scores(list(means.values()))}


def aggregate_scores(scores: Sequence[float]) -> float:
    """`scores` are fractions, not percentages."""
    return fmean(scores) / (1 + pvariance(scores))
