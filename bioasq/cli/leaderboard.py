import sys
from pathlib import Path
from typing import Any

import click

from bioasq.api.evaluation import build_leaderboard
from bioasq.cli.common import FILE_PATH, PHASE_CHOICE, POSITIVE_INT, require_workspace
from bioasq.cli.submission_options import pause_garbage_collection
from bioasq.core.errors import InputError
from bioasq.core.log import logger

_FORMAT_CHOICE = click.Choice(("table", "json", "csv", "markdown", "latex"), case_sensitive=False)
_UNLIMITED_WIDTH = 10_000


@click.command()
@click.option("--format", "format_name", type=_FORMAT_CHOICE, default="table", show_default=True)
@click.option("--json", "as_json", is_flag=True, help="Short for --format json.")
@click.option("--html", type=FILE_PATH, help="Also write a self-contained page.")
@click.option("--edition", type=POSITIVE_INT, help="Only this Task B edition.")
@click.option("--batch", type=POSITIVE_INT, help="Only this Task B batch.")
@click.option("--round", type=POSITIVE_INT, help="Only this Synergy round.")
@click.option("--phase", type=PHASE_CHOICE, metavar="A|A+|B", help="Only this phase.")
@click.option("--overall", is_flag=True, help="Pool each system's batches of an edition.")
@click.option("--references", type=FILE_PATH, help="Published scores.  [default: references.csv]")
def command(format_name: str, as_json: bool, html: Path | None, **options: Any) -> None:
    """Compare every submission in the workspace, with intervals and paired tests."""
    from rich.console import Console

    from submissions.leaderboard import tables

    if as_json and format_name not in ("table", "json"):
        raise click.UsageError(f"Give --json or --format {format_name}, not both.")
    pause_garbage_collection()
    leaderboard = build_leaderboard(require_workspace(), html=html, **options)
    rejections = tables.format_rejected_files(leaderboard.refused)
    if as_json or format_name == "json":
        click.echo(tables.format_json(leaderboard), nl=False)
    elif format_name == "table":
        # A terminal wraps cells to fit; a pipe gets one line per system.
        console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH)
        for renderable in tables.iter_rich_renderables(leaderboard.boards):
            console.print(renderable)
        click.echo(rejections, nl=False)
    else:
        formatters = {
            "csv": tables.format_csv,
            "markdown": tables.format_markdown,
            "latex": tables.format_latex,
        }
        click.echo(formatters[format_name](leaderboard.boards), nl=False)
        click.echo(rejections, nl=False, err=True)
    if html:
        logger.info(f"Wrote {html}")
    if not leaderboard.boards:
        raise InputError("No submission could be scored. Repair the refused files, or add gold.")
