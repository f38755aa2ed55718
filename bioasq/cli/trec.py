from pathlib import Path
from typing import Any

import click

from bioasq.api import exchange
from bioasq.api.outputs import refuse_overwriting_inputs
from bioasq.cli import submission_options
from bioasq.cli.common import FILE_PATH, find_workspace
from bioasq.core.files import write_atomically
from submissions.scoring.lookup import GoldLookup
from submissions.text import format_count

_text_output_option = click.option("--out", type=FILE_PATH, help="[default: standard output]")


@click.group()
def command() -> None:
    """Export runs and judgements to, and import runs from, TREC format."""


@command.command("export")
@click.argument("file", type=FILE_PATH)
@_text_output_option
@click.option("--tag", help="The run's name, in the last column.  [default: the file's]")
@submission_options.questions_option
@submission_options.round_option
def export_run(file: Path, out: Path | None, tag: str | None, **options: Any) -> None:
    """Write a submission's documents as a TREC run."""
    lookup = GoldLookup(find_workspace(), **options)
    _write_text(exchange.export_trec_run(lookup, file, tag), out, [file, *lookup.explicit_paths])


@command.command("qrels")
@click.argument("gold", nargs=-1, required=True, type=FILE_PATH)
@_text_output_option
@submission_options.round_option
@submission_options.feedback_option
def export_qrels(gold: tuple[Path, ...], out: Path | None, **options: Any) -> None:
    """Write the gold documents of golden files as TREC judgements."""
    text = "".join(exchange.export_qrels(find_workspace(), path, **options) for path in gold)
    _write_text(text, out, [*gold, *options["feedback"]])


@command.command("import")
@click.argument("file", type=FILE_PATH)
@submission_options.submission_output_option
@submission_options.questions_option
@submission_options.round_option
def import_run(file: Path, output_path: Path, **options: Any) -> None:
    """Write the top ten of a TREC run as a Phase A submission, without snippets."""
    responses = exchange.import_trec_run(GoldLookup(find_workspace(), **options), file, output_path)
    click.echo(f"{output_path}: {format_count(len(responses), 'question')}.")


def _write_text(text: str, output_path: Path | None, input_paths: list[Path]) -> None:
    if output_path:
        refuse_overwriting_inputs(find_workspace(), output_path, input_paths)
        write_atomically(output_path, text.encode())
    else:
        click.echo(text, nl=False)
