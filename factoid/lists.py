"""Selects the entries of a list answer from its candidates."""

import re
from collections.abc import Sequence
from statistics import fmean

from bioasq.core.measures.answers import score_list
from bioasq.core.records import MAX_ENTRIES, BaseQuestion, GoldQuestion
from factoid.candidates import AnswerCandidate, is_enumeration, is_same_entity

DEFAULT_CUT_OFF = 0.15
_CUT_OFF_GRID = [step / 40 for step in range(1, 25)]
_NUMBER_WORDS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_REQUESTED_COUNT = re.compile(
    rf"^(?:please )?(?:list|name|give|(?:what|which)(?: are)?)(?: the)? "
    rf"({'|'.join(_NUMBER_WORDS)}|[2-9]) ",
    re.IGNORECASE,
)
_MAX_CANDIDATES = 150


def rank_entities(candidates: Sequence[AnswerCandidate]) -> list[AnswerCandidate]:
    """Return the best candidate of each entity, highest score first."""
    items = [item for item in candidates[:_MAX_CANDIDATES] if not is_enumeration(item.text)]
    entities: list[AnswerCandidate] = []
    for candidate in sorted(items or candidates[:1], key=lambda item: -item.score):
        if not any(is_same_entity(candidate, entity) for entity in entities):
            entities.append(candidate)
    return entities


def select_entries(
    question: BaseQuestion, entities: Sequence[AnswerCandidate], cut_off: float
) -> list[str]:
    """Take as many as `question` requests, or else those with `cut_off` times the top score."""
    if match := _REQUESTED_COUNT.match(question.body.strip()):
        number = match[1].lower()
        count = int(number) if number.isdigit() else _NUMBER_WORDS.index(number) + 2
        return [entity.text for entity in entities[:count]]
    entries = [entity.text for entity in entities if entity.score >= cut_off * entities[0].score]
    return entries[: MAX_ENTRIES["list"]]


def tune_cut_off(
    examples: Sequence[tuple[GoldQuestion, Sequence[AnswerCandidate]]],
) -> tuple[float, float]:
    """Return the cut-off with the highest mean F1, and that F1."""

    def compute_mean_f1(cut_off: float) -> float:
        return fmean(
            score_list(select_entries(question, entities, cut_off), question.answer.exact or ()).f1
            for question, entities in examples
        )

    best_cut_off = max(_CUT_OFF_GRID, key=compute_mean_f1)
    return best_cut_off, compute_mean_f1(best_cut_off)
