"""The metric that a study maximizes: the official measure of the last slot in its search space."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from bioasq.core.errors import InputError
from bioasq.core.measures.documents import compute_average_precision
from bioasq.core.measures.snippets import score_snippets
from bioasq.core.records import MAX_DOCUMENTS, Answer, GoldQuestion, Ranking
from bioasq.pipeline.phase_a import find_evidence, rank_documents
from bioasq.pipeline.phase_b import answer_exactly, answer_questions
from bioasq.pipeline.systems import System
from bioasq.pipeline.tables import ANSWER_SLOTS, EVIDENCE_SLOTS, EXACT_SLOTS
from bioasq.stages.context import Context
from bioasq.tuning.space import SearchSpace
from submissions.format import Response
from submissions.scoring.measures import MEASURES, ScoreRow
from submissions.scoring.scorer import compute_answer_rows


class TuningMetric(NamedTuple):
    """`compute_rows` scores each question, and `aggregate` maps the column means to the metric.

    Only `slots` are trained and run. `gold_label` says in errors what `has_gold` looks for.
    """

    name: str
    slots: tuple[str, ...]
    compute_rows: Callable[[System, Sequence[GoldQuestion], Context], list[ScoreRow]]
    gold_label: str = "gold documents"
    has_gold: Callable[[GoldQuestion], bool] = lambda question: bool(question.documents)
    aggregate: Callable[..., Any] = lambda mean: mean

    @property
    def needs_corpus(self) -> bool:
        return "retrieve" in self.slots

    def aggregate_rows(self, rows: Sequence[ScoreRow]) -> float:
        return float(self.aggregate(*np.mean(rows, axis=0)))


def score_rankings(
    questions: Sequence[GoldQuestion], rankings: Sequence[Ranking]
) -> list[ScoreRow]:
    return [
        (compute_average_precision(ranking.ids[:MAX_DOCUMENTS], question.documents),)
        for question, ranking in zip(questions, rankings, strict=True)
    ]


def _compute_document_rows(
    system: System, questions: Sequence[GoldQuestion], context: Context
) -> list[ScoreRow]:
    inputs = [question.to_question() for question in questions]
    return score_rankings(questions, rank_documents(system, inputs, context))


def _compute_snippet_rows(
    system: System, questions: Sequence[GoldQuestion], context: Context
) -> list[ScoreRow]:
    responses = find_evidence(system, [question.to_question() for question in questions], context)
    return [
        (score_snippets(response.snippets, question.snippets).f1,)
        for question, response in zip(questions, responses, strict=True)
    ]


def _create_answer_metric(measure_key: str, slot: str) -> TuningMetric:
    """The system answers from the gold snippets, as in Phase B."""
    measure = MEASURES[measure_key]

    def score_answer(question: GoldQuestion, answer: Answer | None) -> dict[str, ScoreRow]:
        return dict(compute_answer_rows(question, Response(question.to_question(), answer=answer)))

    def has_gold(question: GoldQuestion) -> bool:
        return measure.family in score_answer(question, None) and bool(question.snippets)

    def compute_rows(
        system: System, questions: Sequence[GoldQuestion], context: Context
    ) -> list[ScoreRow]:
        inputs = [question.to_phase_b_question() for question in questions]
        if slot == "ideal":
            answers = [result.answer for result in answer_questions(system, inputs, context)]
        else:
            results = answer_exactly(system, inputs, context)
            answers = [Answer(results[index].reply.exact) for index in range(len(inputs))]
        return [
            measure.select_columns(score_answer(question, answer)[measure.family])
            for question, answer in zip(questions, answers, strict=True)
        ]

    slots = ANSWER_SLOTS if slot == "ideal" else (slot,)
    gold_label = f"snippets and a gold {slot} answer"
    return TuningMetric(measure.title, slots, compute_rows, gold_label, has_gold, measure.aggregate)


MAP = TuningMetric("MAP", ("retrieve", "rerank"), _compute_document_rows)
_METRICS_BY_SLOT = {
    "ideal": _create_answer_metric("rouge2_f1", "ideal"),
    "yesno": _create_answer_metric("yesno_macro_f1", "yesno"),
    "factoid": _create_answer_metric("factoid_mrr", "factoid"),
    "list": _create_answer_metric("list_f1", "list"),
    "snippets": TuningMetric("snippet F1", EVIDENCE_SLOTS, _compute_snippet_rows),
}


def select_metric(space: SearchSpace) -> TuningMetric:
    slots = {parameter.path[0] for parameter in space}
    metric = next((metric for slot, metric in _METRICS_BY_SLOT.items() if slot in slots), MAP)
    if not metric.needs_corpus and (ignored_slots := sorted(slots - set(metric.slots))):
        raise InputError(
            f"{metric.name} does not depend on {ignored_slots[0]}, which also has a `tune` range. "
            f"Tune the evidence and each of {', '.join(EXACT_SLOTS)} in separate studies."
        )
    return metric
