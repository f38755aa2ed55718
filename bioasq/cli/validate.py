from pathlib import Path
from typing import Any

import click

from bioasq.api.evaluation import validate_submission
from bioasq.cli.common import FILE_PATH, find_workspace
from bioasq.cli.submission_options import phase_option, questions_option, round_option
from bioasq.core.log import logger
from submissions.format import format_track
from submissions.text import escape_control_characters, format_count
from submissions.validation.findings import format_by_cause, format_by_question
from submissions.validation.validator import ValidationResult


@click.command()
@click.argument("file", type=FILE_PATH)
@questions_option
@phase_option
@round_option
@click.option("--corpus", help="Check against this corpus.  [default: the workspace's, if built]")
@click.option("--no-corpus", is_flag=True, help="Do not check against a corpus.")
@click.option("--fix", is_flag=True, help="Write a repaired copy to --out.")
@click.option("--out", "output_path", type=FILE_PATH, help="Where --fix writes.")
def command(
    file: Path, no_corpus: bool, fix: bool, output_path: Path | None, **options: Any
) -> None:
    """Check a submission against the rules, its test set and the corpus, or repair it."""
    if fix != bool(output_path):
        raise click.UsageError("Give --fix and --out FILE together.")
    if options["corpus"] and no_corpus:
        raise click.UsageError("Give --corpus or --no-corpus, not both.")
    result, repair_command = validate_submission(
        find_workspace(), file, check_corpus=not no_corpus, repaired_path=output_path, **options
    )
    if output_path:
        _print_repairs(output_path, result)
        return
    _print_findings(file, result)
    if any(error.repair for error in result.errors):
        logger.info(f"Repair a copy with: {repair_command}")
    elif result.errors:
        logger.info("If the corpus is not the one that the file was made from, add --no-corpus.")
    if result.errors:
        raise SystemExit(1)


def _print_findings(path: Path, result: ValidationResult) -> None:
    evaluation_set = result.evaluation_set
    batch = f" for {evaluation_set.name}" if evaluation_set.batch or evaluation_set.round else ""
    summary = (
        f"{escape_control_characters(path)}: {'not a valid' if result.errors else 'a valid'} "
        f"{format_track(result.track)} submission{batch}: "
        f"{format_count(len(result.errors), 'fault')}, "
        f"{format_count(len(result.warnings), 'warning')}."
    )
    click.echo("\n".join([*format_by_question(result.findings), summary]))


def _print_repairs(path: Path, result: ValidationResult) -> None:
    repaired = [finding for finding in result.findings if finding.repair]
    unrepaired = [finding for finding in result.findings if not finding.repair]
    lines = [
        *format_by_cause(repaired, lambda finding: f"changed: {finding.message}: {finding.repair}"),
        *format_by_cause(unrepaired, lambda finding: f"left as it was: {finding.message}"),
        f"{escape_control_characters(path)}: written as a {format_track(result.track)} "
        f"submission, with {format_count(len(repaired), 'change')}.",
    ]
    click.echo("\n".join(lines))
