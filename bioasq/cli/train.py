from pathlib import Path

import click
from click.core import ParameterSource

from bioasq.api.running import train_selection
from bioasq.api.selection import RunSelection
from bioasq.api.summarization import train_summarizers
from bioasq.cli.batch_options import add_selection_options
from bioasq.cli.common import FILE_PATH, cluster_option, require_workspace


@click.command()
@add_selection_options
@click.option(
    "--summaries", type=FILE_PATH, help="Train RAMSES alone on this file, for `summarize`."
)
@cluster_option
def command(selection: RunSelection, summaries: Path | None) -> None:
    """Train now what `run` with the same options would otherwise train first."""
    if not summaries:
        train_selection(require_workspace(), selection)
        return
    if selection != RunSelection(selection.system):
        raise click.UsageError("--summaries goes with --system only.")
    source = click.get_current_context().get_parameter_source("system")
    systems = ("0",) if source is ParameterSource.DEFAULT else selection.system
    train_summarizers(require_workspace(), systems, summaries)
