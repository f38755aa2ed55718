from pathlib import Path
from typing import Any

import click

from bioasq.api.exchange import fuse_runs
from bioasq.cli.common import FILE_PATH, find_workspace
from bioasq.cli.submission_options import questions_option, round_option, submission_output_option
from submissions.scoring.lookup import GoldLookup
from submissions.text import format_count


@click.command()
@click.argument("files", nargs=-1, required=True, type=FILE_PATH)
@submission_output_option
@click.option("--k", type=click.IntRange(min=0), default=60, show_default=True, help="RRF's k.")
@click.option("--weight", "weights", type=float, multiple=True, help="One per file.  [default: 1]")
@questions_option
@round_option
def command(
    files: tuple[Path, ...], output_path: Path, k: int, weights: tuple[float, ...], **options: Any
) -> None:
    """Merge submissions or TREC runs into one Phase A submission, by reciprocal rank fusion."""
    responses = fuse_runs(GoldLookup(find_workspace(), **options), files, output_path, k, weights)
    click.echo(f"{output_path}: {format_count(len(responses), 'question')} from {len(files)} runs.")
