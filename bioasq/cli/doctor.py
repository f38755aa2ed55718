import click

from bioasq.api.running import check_selection
from bioasq.api.selection import RunSelection
from bioasq.cli.batch_options import add_selection_options
from bioasq.cli.common import require_workspace

_COLORS = {"ok": "green", "warn": "yellow", "fail": "red"}


@click.command()
@add_selection_options
def command(selection: RunSelection) -> None:
    """Check Java, models, index, disk and gold coverage. Exits 1 if a run would fail.

    Java and models are downloaded if they are missing.
    """
    has_failure = False
    for status, subject, detail in check_selection(require_workspace(), selection):
        click.echo(f"{click.style(f'{status:<4}', fg=_COLORS[status])}  {subject:<9}  {detail}")
        has_failure |= status == "fail"
    if has_failure:
        raise SystemExit(1)
