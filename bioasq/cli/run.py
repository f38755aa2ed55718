import re
from pathlib import Path

import click

from bioasq.api.running import TrainingConsent, run_systems
from bioasq.api.selection import RunSelection
from bioasq.cli.batch_options import add_selection_options
from bioasq.cli.common import cluster_option, require_workspace, train_option
from bioasq.pipeline.deadline import UNLIMITED, TimeBudget

_DURATION = r"\s*(\d{1,6}(?:\.\d+)?)\s*(h|m|s)(?:ours?|in(?:utes?)?|ec(?:onds?)?)?\s*"
_UNIT_SECONDS = {"h": 3600, "m": 60, "s": 1}


def _parse_output_path(_context: object, _option: object, value: str | None) -> Path | None:
    if value and value.endswith(("/", "\\")):
        raise click.BadParameter(f"{value!r} is a directory; expected a file.")
    return Path(value) if value else None


def _parse_deadline(_context: object, _option: object, value: str | None) -> TimeBudget:
    if value is None:
        return UNLIMITED
    if not re.fullmatch(f"({_DURATION})+", value.lower()):
        raise click.BadParameter(f"got {value!r}; expected a time such as 90s, 30m or 1h30m.")
    parts = re.findall(_DURATION, value.lower())
    return TimeBudget.from_seconds(sum(float(count) * _UNIT_SECONDS[unit] for count, unit in parts))


@click.command()
@add_selection_options
@click.option(
    "--out", type=click.Path(dir_okay=False), callback=_parse_output_path, help="Where to write."
)
@train_option
@click.option(
    "--deadline",
    metavar="TIME",
    callback=_parse_deadline,
    # The clock starts before a cluster is connected to.
    is_eager=True,
    help="End within this time, such as 30m, by reranking fewer documents.",
)
@cluster_option
def command(
    selection: RunSelection, out: Path | None, consent: TrainingConsent, deadline: TimeBudget
) -> None:
    """Write a validated submission for each phase, and print its path.

    With only a golden file, the batch is rehearsed with its answers hidden.
    """
    for path in run_systems(require_workspace(), selection, out, consent, deadline):
        click.echo(path)
