"""Reading a submission file, and inferring its phase and round."""

import codecs
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self, get_args

from msgspec import Struct

from bioasq.core.errors import InputError
from bioasq.core.files import Source, get_single_member, parse_json, read_bytes, read_json
from bioasq.core.records import Phase
from submissions.format import ANSWER_KEYS, EVIDENCE_KEYS, Track
from submissions.validation.corpus import DocumentSource
from submissions.validation.entries import has_content, parse_entries
from submissions.validation.evaluation_set import EvaluationSet
from submissions.validation.evidence import parse_documents
from submissions.validation.findings import FindingLog, Severity, ValidationFinding
from submissions.validation.keys import JsonObject
from submissions.validation.validator import ValidationResult, validate_entries

RECORD_SUFFIX = ".record.json"
PHASE_PATTERN = re.compile(r"phase[-_ ]?(?:(a(?:\+|[-_ ]?plus))|(a)|b)(?![a-z])", re.IGNORECASE)
ROUND_PATTERN = re.compile(r"round[-_ ]?(\d+)", re.IGNORECASE)
# No retriever reaches this precision, so such documents were copied from a Phase B test set.
_MIN_COPIED_PRECISION = 0.8


class SubmissionFile(Struct, frozen=True):
    """`record` is the provenance record that `bioasq run` wrote next to the file, or empty."""

    source: Source
    entries: Mapping[str, JsonObject]
    findings: list[ValidationFinding]
    record: JsonObject

    @classmethod
    def read(cls, source: Source) -> Self:
        source = get_single_member(source)
        log = FindingLog([])
        content = read_bytes(source)
        entries = parse_entries(parse_json(content, source), str(source), log)
        # Valid JSON in UTF-8 has no null byte, and valid JSON in UTF-16 or UTF-32 always has.
        if b"\0" in content:
            cause = "the file is UTF-16 or UTF-32, not plain UTF-8"
            log.add(Severity.MISREAD, cause, "saved it as UTF-8")
        elif content.startswith(codecs.BOM_UTF8):
            log.add(Severity.WARNING, "the file starts with a byte order mark", "removed it")
        return cls(source, entries, log.findings, _read_record(source))

    @property
    def directory_name(self) -> str:
        return Path(str(self.source)).absolute().parent.name

    @property
    def round(self) -> int | None:
        """From the record or the path, since Synergy's rounds have the same question ids."""
        if isinstance(round := self.record.get("round"), int):
            return round
        return int(match[1]) if (match := self._search_path(ROUND_PATTERN)) else None

    @property
    def corpus_name(self) -> str | None:
        """The corpus that `bioasq run` searched."""
        corpus = self.record.get("corpus")
        return str(corpus["name"]) if isinstance(corpus, dict) and "name" in corpus else None

    def validate(
        self, evaluation_set: EvaluationSet, track: Track, corpus: DocumentSource | None = None
    ) -> ValidationResult:
        log = FindingLog(list(self.findings))
        return validate_entries(self.entries, log, evaluation_set, track, corpus)

    def infer_track(self, evaluation_set: EvaluationSet) -> Track:
        if evaluation_set.synergy:
            return "Synergy"
        has_evidence = any(has_content(entry, EVIDENCE_KEYS) for entry in self.entries.values())
        has_answers = any(has_content(entry, ANSWER_KEYS) for entry in self.entries.values())
        declared_phase = self._get_declared_phase()
        if has_evidence != has_answers:
            return "A" if has_evidence else "A+" if declared_phase in ("A", "A+") else "B"
        if has_evidence:
            # Phase B files often keep the test set's evidence, and Phase A files carry A+ answers.
            return declared_phase or ("B" if self._has_copied_evidence(evaluation_set) else "A")
        keys = {key for entry in self.entries.values() for key in entry}
        answer_keys_only = keys.isdisjoint(EVIDENCE_KEYS) and not keys.isdisjoint(ANSWER_KEYS)
        return declared_phase or ("B" if answer_keys_only else "A")

    def _get_declared_phase(self) -> Phase | None:
        if self.record.get("phase") in get_args(Phase):
            return self.record["phase"]
        match = self._search_path(PHASE_PATTERN)
        return None if not match else "A+" if match[1] else "A" if match[2] else "B"

    def _search_path(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.search(self.source.name) or pattern.search(self.directory_name)

    def _has_copied_evidence(self, evaluation_set: EvaluationSet) -> bool:
        questions = (*evaluation_set.gold, *evaluation_set.test_set)
        gold = {(question.id, doc_id) for question in questions for doc_id in question.documents}
        submitted = {
            (question_id, doc_id)
            for question_id, entry in self.entries.items()
            for doc_id in parse_documents(entry, evaluation_set, FindingLog([]))
        }
        return bool(submitted) and len(submitted & gold) >= _MIN_COPIED_PRECISION * len(submitted)


def get_record_path(submission: Path) -> Path:
    return submission.with_name(submission.name.removesuffix(".json") + RECORD_SUFFIX)


def _read_record(source: Source) -> dict[str, Any]:
    try:
        record = read_json(get_record_path(source)) if isinstance(source, Path) else {}
    except InputError:
        # Every value that is read from the record has a fallback.
        return {}
    return record if isinstance(record, dict) else {}
