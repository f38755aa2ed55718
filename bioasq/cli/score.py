import json
from pathlib import Path
from typing import Any

import click

from bioasq.api.evaluation import score_submission
from bioasq.cli import submission_options
from bioasq.cli.common import FILE_PATH, find_workspace
from submissions.scoring.measures import FAMILY_TITLES, MEASURES
from submissions.text import format_count


@click.command()
@click.argument("file", type=FILE_PATH)
@click.option("--gold", type=FILE_PATH, help="[default: found in data/ by question ids]")
@submission_options.questions_option
@submission_options.phase_option
@submission_options.round_option
@submission_options.feedback_option
@click.option("--metric", "metrics", multiple=True, help="Add a ranx metric, such as ndcg@10.")
@click.option("--json", "as_json", is_flag=True, help="Print one flat JSON object.")
def command(file: Path, metrics: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Compute a submission's official measures.

    A file that the organisers would reject, crash on or silently misread is refused.
    """
    submission_options.pause_garbage_collection()
    scores = score_submission(find_workspace(), file, metrics=metrics, **options)
    if as_json:
        click.echo(json.dumps(scores.measures, indent=2))
        return
    for family, title in FAMILY_TITLES.items():
        if question_count := scores.question_counts.get(family):
            keys = [key for key, measure in MEASURES.items() if measure.family == family]
            values = {MEASURES[key].label: scores.measures[key] for key in keys}
            _print_row(title, question_count, values)
            if family == "documents" and metrics:
                _print_row("ranx", question_count, {key: scores.measures[key] for key in metrics})


def _print_row(title: str, question_count: int, values: dict[str, float]) -> None:
    cells = "  ".join(f"{label} {value:.4f}" for label, value in values.items())
    click.echo(f"{title:<10}{format_count(question_count, 'question'):>14}  {cells}")
