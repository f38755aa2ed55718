import json
from pathlib import Path

import click

from bioasq.api.running import TrainingConsent
from bioasq.api.summarization import summarize_file
from bioasq.cli.common import FILE_PATH, require_workspace, train_option


@click.command()
@click.argument("file", type=FILE_PATH)
@click.option("--trained-on", type=FILE_PATH, help="The file given to `train --summaries`.")
@click.option("--system", default="0", show_default=True, help="Whose RAMSES settings to use.")
@click.option("--out", type=FILE_PATH, help="Write the summaries here, and the scores to stdout.")
@train_option
def command(
    file: Path, trained_on: Path | None, system: str, out: Path | None, consent: TrainingConsent
) -> None:
    """Summarize each record of a JSON Lines file with RAMSES, and score those with a target.

    Without --trained-on, the model is the one trained on BioASQ's ideal answers.
    """
    json_lines, scores = summarize_file(require_workspace(), file, system, trained_on, out, consent)
    if not out:
        click.echo(json_lines, nl=False)
    if scores:
        click.echo(json.dumps(scores), err=not out)
