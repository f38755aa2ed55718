"""Writing a submission. A file with validation errors is never written."""

from collections.abc import Sequence
from pathlib import Path

from bioasq.core.errors import InputError
from bioasq.core.files import encode_json, write_atomically
from bioasq.core.log import logger
from submissions.format import Response, Track, serialize_responses
from submissions.history import archive_submission
from submissions.validation.corpus import DocumentSource
from submissions.validation.entries import parse_entries
from submissions.validation.evaluation_set import EvaluationSet
from submissions.validation.findings import FindingLog, ValidationFinding, format_by_cause
from submissions.validation.validator import validate_entries


def write_submission(
    path: Path,
    responses: Sequence[Response],
    phase: Track,
    corpus: DocumentSource | None = None,
    synergy: bool = False,
) -> None:
    """Write the fields of `phase`, or with `synergy` both evidence and answers; log warnings."""
    warnings = write_responses(path, responses, "Synergy" if synergy else phase, synergy, corpus)
    for line in format_by_cause(warnings):
        logger.warning(f"{path.name}: {line}")


def write_responses(
    path: Path,
    responses: Sequence[Response],
    track: Track,
    synergy: bool,
    corpus: DocumentSource | None = None,
) -> list[ValidationFinding]:
    """Return the warnings. Validation errors raise InputError and leave `path` unchanged."""
    content = serialize_responses(responses, track, synergy)
    test_set = tuple(response.question for response in responses)
    log = FindingLog([])
    entries = parse_entries(content, str(path), log)
    result = validate_entries(entries, log, EvaluationSet(test_set, synergy=synergy), track, corpus)
    if result.errors:
        heading = f"{path}: not written, because it would not be a valid submission."
        raise InputError("\n  ".join([heading, *format_by_cause(result.errors)]))
    encoded = encode_json(content)
    archive_submission(path, encoded)
    write_atomically(path, encoded)
    return result.warnings
