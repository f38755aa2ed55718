"""Turns per-snippet probabilities of "yes" into a question's answer."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Literal

from bioasq.core.measures.answers import compute_macro_f1
from bioasq.core.records import Reply, Snippet

Voting = Literal["majority", "confidence"]


def aggregate_votes(probabilities: Sequence[float], voting: Voting) -> float:
    """Return the fraction of "yes" votes, or the most confident probability, which breaks ties."""
    yes_fraction = fmean(probability >= 0.5 for probability in probabilities)
    if voting == "majority" and yes_fraction != 0.5:
        return yes_fraction
    return max(probabilities, key=lambda probability: (abs(probability - 0.5), probability))


def build_reply(probability: float, sources: Iterable[Snippet], threshold: float = 0.5) -> Reply:
    is_yes = probability >= threshold
    confidence = round(probability if is_yes else 1 - probability, 4)
    return Reply("yes" if is_yes else "no", sources=tuple(sources), confidence=confidence)


def score_predictions(predictions: Sequence[bool], labels: Sequence[bool]) -> float:
    """Return the macro-F1. True stands for "yes"."""
    outcomes = Counter(zip(predictions, labels, strict=True))
    true_yes, true_no = outcomes[True, True], outcomes[False, False]
    return float(compute_macro_f1(true_yes, true_no, len(labels) - true_yes - true_no))
