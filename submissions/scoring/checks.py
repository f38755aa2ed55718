"""Preconditions of scoring: the submission is valid, and its gold exists."""

from pathlib import Path

from bioasq.core.errors import InputError
from bioasq.core.files import Source
from bioasq.core.workspace import format_command
from submissions.format import Track, format_track
from submissions.reader import SubmissionFile
from submissions.scoring.lookup import GoldLookup
from submissions.text import escape_control_characters
from submissions.validation.evaluation_set import EvaluationSet
from submissions.validation.findings import format_by_cause
from submissions.validation.validator import ValidationResult


def require_valid_submission(
    file: SubmissionFile, lookup: GoldLookup, track: Track | None = None
) -> ValidationResult:
    """Raise InputError, with a repair command, if `file` has validation errors."""
    evaluation_set = lookup.find_for_file(file)
    result = file.validate(evaluation_set, track or file.infer_track(evaluation_set))
    if not result.errors:
        return result
    hint = "Unpack it, and repair it with `bioasq validate --fix`."
    if isinstance(file.source, Path):
        hint = f"Repair a copy with: {format_repair_command(file.source, result, lookup)}"
    heading = f"{file.source}: is not a valid {format_track(result.track)} submission."
    lines = [f"  {line}" for line in format_by_cause(result.errors)]
    raise InputError("\n".join([escape_control_characters(heading), *lines, hint]))


def require_gold(source: Source, evaluation_set: EvaluationSet) -> None:
    if not evaluation_set.gold:
        raise InputError(
            f"{escape_control_characters(source)}: found no golden file for "
            f"{evaluation_set.name or 'its questions'}. Put it in a workspace's data directory "
            "under its official name, or name it with `bioasq score --gold FILE`."
        )


def format_repair_command(path: Path, result: ValidationResult, lookup: GoldLookup) -> str:
    arguments: list[object] = ["validate", path]
    if lookup.explicit_paths:
        arguments += ["--questions", lookup.explicit_paths[-1]]
    if result.evaluation_set.round:
        arguments += ["--round", result.evaluation_set.round]
    if result.track != "Synergy":
        arguments += ["--phase", result.track]
    arguments += ["--fix", "--out", path.with_name(f"{path.name.partition('.json')[0]}.fixed.json")]
    return escape_control_characters(format_command(lookup.workspace, *arguments))
