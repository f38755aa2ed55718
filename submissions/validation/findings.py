"""Validation errors and warnings, and their formatting."""

import reprlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import Enum

from msgspec import Struct

from submissions.text import escape_control_characters, format_count

_MAX_LISTED_QUESTIONS = 3
_NO_EXAMPLE = object()
_SHORT_REPR = reprlib.Repr(maxstring=70)


class Severity(Enum):
    """Every member but WARNING is an error, and its value states the consequence."""

    CRASH = "the official evaluator crashes on this"
    REJECTED = "the rules forbid this"
    MISREAD = "the official evaluator silently misreads this"
    CORPUS = "the corpus disagrees"
    WARNING = ""


class ValidationFinding(Struct, frozen=True):
    """`question_id` is None for a file-level finding; `repair` is None if --fix changes nothing.

    `official_key` is the correct form of a misspelled key.
    """

    question_id: str | None
    severity: Severity
    cause: str
    repair: str | None
    example: str = ""
    official_key: str = ""

    @property
    def is_error(self) -> bool:
        return self.severity is not Severity.WARNING

    @property
    def message(self) -> str:
        return f"{self.cause} ({self.example})" if self.example else self.cause

    def __str__(self) -> str:
        # "fault" is the documented label of an error.
        if self.is_error:
            return f"fault: {self.message}; {self.severity.value}"
        return f"warning: {self.message}"


class FindingLog(Struct):
    """Appends to `findings`, under `question_id` or else for the whole file."""

    findings: list[ValidationFinding]
    question_id: str | None = None

    def bind_question(self, question_id: str) -> FindingLog:
        return FindingLog(self.findings, question_id)

    def add(
        self,
        severity: Severity,
        cause: str,
        repair: str | None,
        example: object = _NO_EXAMPLE,
        official_key: str = "",
    ) -> None:
        example_text = "" if example is _NO_EXAMPLE else _SHORT_REPR.repr(example)
        self.findings.append(
            ValidationFinding(self.question_id, severity, cause, repair, example_text, official_key)
        )

    def warn(self, cause: str, repair: str | None = None, example: object = _NO_EXAMPLE) -> None:
        self.add(Severity.WARNING, cause, repair, example)

    def remove_duplicates[T](
        self, items: Iterable[T], noun: str, get_key: Callable[[T], Hashable]
    ) -> list[T]:
        unique_items: dict[Hashable, T] = {}
        for item in items:
            if (key := get_key(item)) in unique_items:
                self.warn(f"{noun} is repeated", "kept the first", key)
            unique_items.setdefault(key, item)
        return list(unique_items.values())

    def check_count(self, count: int, limit: int, noun: str) -> None:
        if count > limit:
            repair = f"kept the first {limit}"
            self.add(Severity.REJECTED, f"more than {limit} {noun}", repair, count)


def format_by_question(findings: Sequence[ValidationFinding]) -> list[str]:
    """A heading per question, then a line per cause with its count, errors first."""
    by_question = defaultdict(list)
    for finding in findings:
        by_question[finding.question_id].append(finding)
    lines = []
    for question_id, question_findings in by_question.items():
        heading = "The file" if question_id is None else f"Question {question_id}"
        lines.append(escape_control_characters(heading))
        for group in _group_by_cause(question_findings):
            lines.append(f"  {group[0]}" + (f" [{len(group)} times]" if group[1:] else ""))
    return lines


def format_by_cause(
    findings: Sequence[ValidationFinding], format_finding: Callable[[ValidationFinding], str] = str
) -> list[str]:
    """A line per cause, errors first, with the first few question ids that it affects."""
    lines = []
    for group in _group_by_cause(findings):
        all_ids = dict.fromkeys(finding.question_id for finding in group)
        question_ids = [question_id for question_id in all_ids if question_id is not None]
        id_list = escape_control_characters(", ".join(question_ids[:_MAX_LISTED_QUESTIONS]))
        if len(question_ids) > _MAX_LISTED_QUESTIONS:
            id_list += ", ..."
        suffix = f" [{format_count(len(question_ids), 'question')}: {id_list}]"
        lines.append(format_finding(group[0]) + (suffix if question_ids else ""))
    return lines


def _group_by_cause(findings: Sequence[ValidationFinding]) -> list[list[ValidationFinding]]:
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.cause, finding.severity, finding.repair].append(finding)
    return sorted(groups.values(), key=lambda group: not group[0].is_error)
