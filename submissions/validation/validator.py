"""One pass over a submission, which yields its findings and its parsed and repaired responses."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from bioasq.core.records import BaseQuestion
from submissions.format import (
    ANSWER_KEYS,
    EVIDENCE_KEYS,
    Response,
    Track,
    accepts_answers,
    accepts_evidence,
    format_track,
)
from submissions.validation.answers import parse_answer, repair_answer
from submissions.validation.corpus import DocumentSource, repair_against_corpus
from submissions.validation.entries import (
    drop_unscored_misspelled_keys,
    has_content,
    match_questions,
)
from submissions.validation.evaluation_set import EvaluationSet
from submissions.validation.evidence import parse_documents, parse_snippets, repair_evidence
from submissions.validation.findings import FindingLog, Severity, ValidationFinding
from submissions.validation.keys import JsonObject


class ValidationResult(Struct, frozen=True):
    """If there are no errors, `responses` is what the official evaluator reads."""

    evaluation_set: EvaluationSet
    track: Track
    responses: list[Response]
    repaired_responses: list[Response]
    findings: list[ValidationFinding]

    @property
    def errors(self) -> list[ValidationFinding]:
        return [finding for finding in self.findings if finding.is_error]

    @property
    def warnings(self) -> list[ValidationFinding]:
        return [finding for finding in self.findings if not finding.is_error]


def validate_entries(
    entries: Mapping[str, JsonObject],
    log: FindingLog,
    evaluation_set: EvaluationSet,
    track: Track,
    corpus: DocumentSource | None = None,
) -> ValidationResult:
    """`entries` is the result of `parse_entries`, and `log` holds its findings."""
    scored_keys = EVIDENCE_KEYS * accepts_evidence(track) + ANSWER_KEYS * accepts_answers(track)
    entries = drop_unscored_misspelled_keys(entries, log, scored_keys)
    responses, repaired_responses = [], []
    for question, entry in match_questions(entries, evaluation_set, log):
        response = repaired = Response(question)
        if entry is not None:
            question_log = log.bind_question(question.id)
            response = _parse_response(entry, question, evaluation_set, track, question_log)
            repaired = response
            if accepts_evidence(track):
                if corpus is not None:
                    repaired = repair_against_corpus(repaired, corpus, question_log)
                repaired = repair_evidence(repaired, evaluation_set, question_log)
            if _expects_answer(question, track) and (track != "Synergy" or response.is_answered):
                repaired = repair_answer(repaired, question_log)
            elif _expects_answer(question, track):
                question_log.warn("the question is ready to answer but has no answer")
        responses.append(response)
        repaired_responses.append(repaired)
    return ValidationResult(evaluation_set, track, responses, repaired_responses, log.findings)


def _expects_answer(question: BaseQuestion, track: Track) -> bool:
    return accepts_answers(track) and question.answer_ready is not False


def _parse_response(
    entry: JsonObject,
    question: BaseQuestion,
    evaluation_set: EvaluationSet,
    track: Track,
    log: FindingLog,
) -> Response:
    expects_evidence, expects_answer = accepts_evidence(track), _expects_answer(question, track)
    required_keys = EVIDENCE_KEYS if expects_evidence else ANSWER_KEYS
    if (expects_evidence or expects_answer) and entry.keys().isdisjoint(required_keys):
        cause = f"there is neither {' nor '.join(required_keys)}"
        log.add(Severity.REJECTED, cause, "added empty ones")
    # The evaluator parses every field in every phase, so an unscored field can still crash it.
    unscored_log = FindingLog([], question.id)
    evidence_log = log if expects_evidence else unscored_log
    response = Response(
        question,
        parse_documents(entry, evaluation_set, evidence_log),
        parse_snippets(entry, evaluation_set, evidence_log),
        parse_answer(entry, question, log if expects_answer else unscored_log),
    )
    log.findings += [
        replace(finding, repair="removed the field, which does not count")
        for finding in unscored_log.findings
        if finding.severity is Severity.CRASH
    ]
    if not expects_evidence and has_content(entry, EVIDENCE_KEYS):
        log.warn(f"documents and snippets do not count in {format_track(track)}", "removed them")
        response = replace(response, documents=(), snippets=())
    if not expects_answer and has_content(entry, ANSWER_KEYS):
        condition = "before the question is ready" if accepts_answers(track) else "in Phase A"
        log.warn(f"answers do not count {condition}", "removed them")
    return response if expects_answer else replace(response, answer=None)
