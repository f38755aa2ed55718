"""Holds out questions, so that the gain is measured on data that no trial has seen."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from bioasq.core.cache import compute_digest
from bioasq.core.errors import InputError
from bioasq.core.measures.statistics import Aggregator, Interval, compute_paired_interval
from bioasq.core.records import GoldQuestion

_HELD_OUT_FRACTION = 0.25


def split_questions(
    questions: Sequence[GoldQuestion],
) -> tuple[list[GoldQuestion], list[GoldQuestion]]:
    """Return the tuning and the held-out questions. Equal ids or bodies are in the same part."""
    group_by_id: dict[str, str] = {}
    for question in questions:
        group_by_id.setdefault(question.id, compute_digest(question.normalized_body.split()))
    groups = sorted(set(group_by_id.values()))
    if len(groups) < 2:
        raise InputError(
            "Only one question has gold; expected at least 2, so that one can be held out. Add "
            "judged questions to data/, or pass them with --questions."
        )
    held_out_groups = set(groups[: max(1, round(_HELD_OUT_FRACTION * len(groups)))])
    return (
        [question for question in questions if group_by_id[question.id] not in held_out_groups],
        [question for question in questions if group_by_id[question.id] in held_out_groups],
    )


def list_question_ids(questions: Sequence[GoldQuestion]) -> tuple[str, ...]:
    """Without duplicates: a Synergy question occurs once for each round or split."""
    return tuple(dict.fromkeys(question.id for question in questions))


def compute_gain_interval(
    questions: Sequence[GoldQuestion],
    tuned_rows: Sequence[ArrayLike],
    untuned_rows: Sequence[ArrayLike],
    combine: Aggregator = lambda mean: mean,
) -> Interval:
    """A cluster bootstrap: rows of one question id are dependent, so are resampled together."""

    def sum_by_id(rows: Sequence[ArrayLike]) -> list[np.ndarray]:
        """Each id's row count, followed by its column sums."""
        totals: dict[str, np.ndarray] = {}
        for question, row in zip(questions, rows, strict=True):
            totals[question.id] = totals.get(question.id, 0) + np.append(1, row)
        return list(totals.values())

    def compute_metric(row_count: np.ndarray, *column_sums: np.ndarray) -> np.ndarray:
        return np.asarray(combine(*(total / row_count for total in column_sums)))

    return compute_paired_interval(sum_by_id(tuned_rows), sum_by_id(untuned_rows), compute_metric)
