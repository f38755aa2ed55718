"""Running one system on one batch, through to a validated submission and its record."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from bioasq.core.log import logger
from bioasq.core.records import Question
from bioasq.core.text.evidence import extract_passages
from bioasq.pipeline.batches import Batch
from bioasq.pipeline.deadline import UNLIMITED, TimeBudget
from bioasq.pipeline.phase_a import Evidence, find_evidence
from bioasq.pipeline.phase_b import AnswerResult, answer_questions
from bioasq.pipeline.provenance import DeadlineReport, count_tokens, write_record
from bioasq.pipeline.systems import System
from bioasq.stages.context import Context
from submissions.format import Response
from submissions.writer import write_submission

# Of the time budget of a file that needs both evidence and answers.
_EVIDENCE_TIME_FRACTION = 0.6


def run_batch(
    system: System,
    batch: Batch,
    context: Context,
    path: Path | None = None,
    budget: TimeBudget = UNLIMITED,
) -> Path:
    """Write the submission and its record, and return the submission's path."""
    path = path or context.workspace.submissions / batch.name / f"{system.name}.json"
    evidence: dict[str, Evidence] = {}
    if batch.needs_retrieval:
        questions = {question.id: question.to_question() for question in batch.questions}
        fraction = _EVIDENCE_TIME_FRACTION if batch.answerable_questions else 1
        results = find_evidence(system, [*questions.values()], context, budget.allocate(fraction))
        evidence = dict(zip(questions, results, strict=True))
    else:
        questions = {question.id: question.to_phase_b_question() for question in batch.questions}
    answerable = {
        question.id: _attach_evidence(questions[question.id], evidence.get(question.id))
        for question in batch.answerable_questions
    }
    answer_results = answer_questions(system, [*answerable.values()], context, budget.allocate(1))
    answers = dict(zip(answerable, answer_results, strict=True))

    responses = []
    for question_id, question in questions.items():
        documents, snippets, _ = evidence.get(question_id, Evidence((), (), 0))
        answer = answers[question_id].answer if question_id in answers else None
        responses.append(Response(question, documents, snippets, answer))
    corpus = context.corpus if batch.needs_retrieval else None
    write_submission(path, responses, batch.phase, corpus, batch.synergy)
    deadline_report = _report_deadline(evidence, answers) if budget.is_limited else None
    write_record(path, system, batch, answers, deadline_report, context)

    if ids := [question_id for question_id, item in evidence.items() if not item.documents]:
        logger.warning(f"No document matches {len(ids)} of the questions, such as {ids[0]}.")
    if ids := [item.id for item in answerable.values() if not extract_passages(item, 1)]:
        logger.warning(f"{len(ids)} of the answers are guesses from no snippet, such as {ids[0]}.")
    _log_stage_failures(answers)
    _warn_of_tuning_overlap(system, batch)
    return path


def _attach_evidence(question: Question, evidence: Evidence | None) -> Question:
    """What Synergy's experts have approved comes first, although it is not submitted again."""
    if evidence is None:
        return question
    return replace(
        question,
        documents=question.feedback.relevant_documents + evidence.documents,
        snippets=question.feedback.relevant_snippets + evidence.snippets,
    )


def _report_deadline(
    evidence: Mapping[str, Evidence], answers: Mapping[str, AnswerResult]
) -> DeadlineReport:
    depths = {question_id: item.depth for question_id, item in evidence.items() if item.documents}
    late_ids = [
        question_id
        for question_id, result in answers.items()
        if any(item.timed_out for item in result.slot_results.values())
    ]
    if reranked := sorted(filter(None, depths.values())):
        median = reranked[len(reranked) // 2]
        logger.info(f"The depth was {reranked[0]} to {reranked[-1]}, with a median of {median}.")
    if unranked_count := len(depths) - len(reranked):
        logger.warning(f"{unranked_count} of the questions were ranked without a model.")
    if late_ids:
        logger.warning(f"{len(late_ids)} of the answers were made with fewer models, or none.")
    return DeadlineReport(depths, late_ids)


def _log_stage_failures(answers: Mapping[str, AnswerResult]) -> None:
    failures = defaultdict(list)
    for question_id, result in answers.items():
        for slot_result in result.slot_results.values():
            substitutes = ", ".join(step.label for step in slot_result.steps) or "no other stage"
            for step, reply in slot_result.attempts:
                if reply.error_message:
                    summary = f"{step.slot}.{step.key} failed, and {substitutes} answered instead"
                    failures[summary].append(f"{question_id}: {reply.error_message}")
    for summary, cases in failures.items():
        logger.warning(f"{summary}, on {len(cases)} of the questions, such as {cases[0]}")
    prompt_count, reply_count = count_tokens(answers).values()
    if prompt_count or reply_count:
        logger.info(f"The answers took {prompt_count:,} prompt and {reply_count:,} reply tokens.")


def _warn_of_tuning_overlap(system: System, batch: Batch) -> None:
    tuned_on = system.settings.tuned_on
    count = sum(question.id in tuned_on.questions for question in batch.questions)
    # Synergy repeats its questions, so only a round whose gold was used is affected.
    if count and not (batch.file.round and batch.file.round > tuned_on.round):
        logger.warning(
            f"{system.name} was tuned on {count} of these questions, so its score is optimistic."
        )
