"""The exact-answer measures. Strings match if equal in lower case; whitespace is not stripped."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from bioasq.core.measures.overlap import OverlapScores, compute_overlap_scores

# Each entity is a list of synonyms.
type GoldEntities = Sequence[Sequence[str]]


class FactoidScores(NamedTuple):
    strict: float
    lenient: float
    reciprocal_rank: float


class YesNoScores(NamedTuple):
    """One-hot, so that the means over questions give the confusion matrix."""

    correct_yes: float
    correct_no: float
    incorrect: float


def score_yesno(answer: str | None, gold: str) -> YesNoScores:
    """An `answer` of None counts as the opposite of `gold`."""
    is_correct = answer == gold
    return YesNoScores(is_correct and gold == "yes", is_correct and gold != "yes", not is_correct)


def compute_class_f1(correct: Any, incorrect: Any) -> Any:
    """2 TP / (2 TP + FP + FN), for numbers or arrays; 0 for a class that never occurs.

    With two classes, `incorrect` equals FP + FN of either class.
    """
    denominator = 2 * correct + incorrect
    return 2 * correct / (denominator + (denominator == 0))


def compute_macro_f1(correct_yes: Any, correct_no: Any, incorrect: Any) -> Any:
    """Always averages both classes, so perfect answers to all-yes gold score 0.5."""
    return (compute_class_f1(correct_yes, incorrect) + compute_class_f1(correct_no, incorrect)) / 2


def score_factoid(candidates: Sequence[str], gold: GoldEntities) -> FactoidScores:
    synonyms = {synonym.lower() for entity in gold for synonym in entity}
    for rank, candidate in enumerate(candidates, 1):
        if candidate.lower() in synonyms:
            return FactoidScores(float(rank == 1), 1.0, 1 / rank)
    return FactoidScores(0.0, 0.0, 0.0)


def match_entities(entries: Sequence[str], gold: GoldEntities) -> list[int | None]:
    """For each entry in order, the index of the first unmatched gold entity with that synonym."""
    unmatched = {index: set(map(str.lower, entity)) for index, entity in enumerate(gold)}
    matches = []
    for entry in map(str.lower, entries):
        match = next((index for index, synonyms in unmatched.items() if entry in synonyms), None)
        if match is not None:
            del unmatched[match]
        matches.append(match)
    return matches


def score_list(entries: Sequence[str], gold: GoldEntities) -> OverlapScores:
    """Duplicates and second synonyms of an entity are false positives."""
    matched = set(match_entities(entries, gold)) - {None}
    # Gold entities can share a synonym. Each entry then also cancels one false negative.
    unused_entries = [entry.lower() for entry in entries]
    false_negatives = 0
    for index, entity in enumerate(gold):
        if entity and index not in matched:
            synonyms = set(map(str.lower, entity))
            synonym = next((entry for entry in unused_entries if entry in synonyms), None)
            if synonym is None:
                false_negatives += 1
            else:
                unused_entries.remove(synonym)
    return compute_overlap_scores(len(matched), len(entries), len(matched) + false_negatives)
