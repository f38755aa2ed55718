"""The top level of a submission: exactly one entry for each question of the test set."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, get_args

from msgspec.structs import replace

from bioasq.core.errors import InputError
from bioasq.core.records import BaseQuestion, Question, QuestionType
from submissions.format import ANSWER_KEYS, EVIDENCE_KEYS
from submissions.validation.answers import infer_yesno
from submissions.validation.evaluation_set import EvaluationSet
from submissions.validation.findings import FindingLog, Severity
from submissions.validation.keys import JsonObject, ObjectSchema, is_text, is_text_list

# The evaluator scores none of these fields, but parses them and crashes on any other shape.
_UNSCORED_FIELD_CHECKS: dict[str, Callable[[Any], bool]] = {
    "body": is_text,
    "type": is_text,
    "concepts": is_text_list,
    "triples": lambda value: isinstance(value, list) and set(map(type, value)) <= {dict},
}
# Over ten times all editions together. It bounds the number of findings and the output.
MAX_QUESTIONS = 100_000
_READY_KEYS = ("answer_ready", "answerReady")
_FILE_SCHEMA = ObjectSchema("the file", ["questions"], Severity.WARNING)
_ENTRY_SCHEMA = ObjectSchema(
    "a question",
    ["id", *_UNSCORED_FIELD_CHECKS, *_READY_KEYS, *EVIDENCE_KEYS, *ANSWER_KEYS],
    Severity.WARNING,
    questionid="id",
    qid="id",
    answerready="answer_ready",
)


def parse_entries(content: Any, origin: str, log: FindingLog) -> dict[str, JsonObject]:
    """Each question's fields under their official keys, by question id."""
    raw_entries = content
    if isinstance(content, list):
        log.add(Severity.CRASH, 'the list is not inside {"questions": ...}', "wrapped it")
    elif isinstance(content, dict):
        raw_entries = _FILE_SCHEMA.normalize_keys(content, log).get("questions")
    if not isinstance(raw_entries, list):
        raise InputError(f'{origin}: has no list of questions. Expected {{"questions": [...]}}.')
    if len(raw_entries) > MAX_QUESTIONS:
        raise InputError(
            f"{origin}: has over {MAX_QUESTIONS:,} questions, the limit. Is it a submission?"
        )
    entries: dict[str, JsonObject] = {}
    for position, fields in enumerate(raw_entries, 1):
        # The question id is unknown until the keys are normalized.
        key_log = FindingLog([])
        entry = _ENTRY_SCHEMA.normalize_keys(fields, key_log) if isinstance(fields, dict) else {}
        if type(entry.get("id")) not in (str, int):
            log.add(Severity.CRASH, f"entry {position} has no question id", "removed it", fields)
            continue
        question_id = str(entry["id"])
        question_log = log.bind_question(question_id)
        if question_id in entries:
            question_log.add(Severity.REJECTED, "the question is repeated", "kept the first")
            continue
        log.findings += [replace(finding, question_id=question_id) for finding in key_log.findings]
        for key, is_valid in _UNSCORED_FIELD_CHECKS.items():
            if key in fields and not is_valid(fields[key]):
                cause = f"{key} has the wrong shape"
                question_log.add(Severity.CRASH, cause, "removed it", entry[key])
        entries[question_id] = entry
    return entries


def drop_unscored_misspelled_keys(
    entries: Mapping[str, JsonObject], log: FindingLog, scored_keys: Collection[str]
) -> Mapping[str, JsonObject]:
    """The evaluator skips unknown keys, so only a misspelling of `scored_keys` stays an error."""
    entries = dict(entries)
    for index, finding in enumerate(log.findings):
        question_id, dropped_key = finding.question_id, finding.official_key
        if question_id is not None and dropped_key and dropped_key not in ("id", *scored_keys):
            log.findings[index] = replace(finding, severity=Severity.WARNING, repair="ignored it")
            fields = entries[question_id].items()
            entries[question_id] = {key: value for key, value in fields if key != dropped_key}
    return entries


def match_questions(
    entries: Mapping[str, JsonObject], evaluation_set: EvaluationSet, log: FindingLog
) -> list[tuple[BaseQuestion, JsonObject | None]]:
    """Each entry with its question, in file order; then each missing question with None."""
    expected = {question.id: question for question in evaluation_set.questions}
    missing = {key.lower(): question for key, question in expected.items() if key not in entries}
    pairs: list[tuple[BaseQuestion, JsonObject | None]] = []
    for question_id, entry in entries.items():
        question_log = log.bind_question(question_id)
        if question_id in expected:
            pairs.append((expected[question_id], entry))
        elif question := missing.pop(question_id.strip().lower(), None):
            cause = "the question id is misspelt"
            question_log.add(Severity.REJECTED, cause, "corrected it", question_id)
            pairs.append((question, entry))
        elif evaluation_set.test_set:
            question_log.add(Severity.REJECTED, "the question is not in the test set", "removed it")
        else:
            if evaluation_set.gold:
                cause = "not in the gold, so not scored: the organisers drop a few questions"
                question_log.warn(cause)
            pairs.append((_infer_question(question_id, entry), entry))
    scored_ids = {question.id for question in evaluation_set.gold or evaluation_set.questions}
    for question in missing.values():
        severity, cause = Severity.REJECTED, "the question is missing"
        if question.id not in scored_ids:
            severity, cause = Severity.WARNING, "a question that the organisers dropped is missing"
        log.bind_question(question.id).add(severity, cause, "added it, with nothing returned")
        pairs.append((question, None))
    return pairs


def has_content(entry: JsonObject, keys: tuple[str, ...]) -> bool:
    """True if the value of any of `keys` is more than a placeholder."""
    return any(entry.get(key) not in (None, "", [], [""], [[]], [[""]]) for key in keys)


def get_answer_ready(entry: JsonObject) -> bool | None:
    return next((entry[key] for key in _READY_KEYS if isinstance(entry.get(key), bool)), None)


def _infer_question(question_id: str, entry: JsonObject) -> Question:
    """For an id outside the test set and gold. A missing type is inferred from the exact answer."""
    question_type: Any = entry.get("type")
    body, exact = entry.get("body"), entry.get("exact_answer")
    if question_type not in get_args(QuestionType):
        # [["NO"]] is nitric oxide, and "list" accepts any answer other than yes or no.
        is_nested = isinstance(exact, list) and any(isinstance(item, list) for item in exact)
        is_yesno = infer_yesno(exact) and not is_nested
        question_type = "yesno" if is_yesno else "list" if exact else "summary"
        # Without a body, the inferred type is never serialized.
        body = ""
    body = body if isinstance(body, str) else ""
    return Question(question_id, body, question_type, answer_ready=get_answer_ready(entry))
