import os
import shlex
from typing import TYPE_CHECKING, Any

import click

from bioasq.cli import common
from bioasq.cli.common import ANY_PATH, POSITIVE_INT, complete_system_name, require_workspace

if TYPE_CHECKING:
    from bioasq.tuning.tuner import TuningResult

# With fewer questions, the bootstrap interval is far too narrow.
_MIN_HELD_OUT_COUNT = 10


@click.command()
@click.option("--task", type=click.Choice(["taskb", "synergy"]), help="[default: taskb]")
@click.option(
    "--system",
    shell_complete=complete_system_name,
    help="[default: rm3 for Phase A, 1 for Phase B, 4 for Synergy]",
)
@click.option(
    "--phase",
    type=click.Choice(["A", "B"], case_sensitive=False),
    default="A",
    metavar="A|B",
    help="B tunes the yes/no classifier, unless the system has a `tune` table.",
)
@click.option("--trials", type=POSITIVE_INT, help="The study's total, including earlier runs.")
@click.option("--fusion", is_flag=True, help="Learn only the fusion weights, without trials.")
@click.option("--jobs", type=POSITIVE_INT, default=1, show_default=True, help="Worker processes.")
@click.option("--storage", metavar="URL", help="Store the study in PostgreSQL, not in studies/.")
@click.option("--edition", type=POSITIVE_INT, help="Tune on this edition, not the training data.")
@click.option("--questions", type=ANY_PATH, multiple=True, help="Tune on this file. Repeatable.")
@click.option("--round", type=POSITIVE_INT, help="Read the feedback released up to this round.")
@common.run_feedback_option
@click.option(
    "--method",
    type=click.Choice(["replay", "hold-out"]),
    help="How Synergy's gold is derived.  [default: replay, given two rounds of feedback]",
)
@common.search_corpus_option
@click.option("--name", help="The tuned system's name.  [default: SYSTEM-tuned]")
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, help="The sampler's seed.")
@click.option("--exact", is_flag=True, help="Search Lucene in every trial. Much slower.")
def command(**options: Any) -> None:
    """Search for a system's best settings, and save them as a system that `run` accepts.

    A quarter of the questions is held out, to measure the gain. Repeat the command to resume.
    """
    from bioasq.api.tuning import tune_system

    # Optuna plots through pyplot, which would load a GUI or a parent notebook's backend.
    os.environ["MPLBACKEND"] = "agg"
    _print_result(tune_system(require_workspace(), **options))


def _print_result(result: TuningResult) -> None:
    tuned = result.tuned_system
    source = f"Trial {tuned.winner} of {tuned.trials}" if tuned.study else "The learned fusion"
    click.echo(f"{source} is saved as the system {result.name}.")
    width = max(map(len, tuned.values))
    for name, value in tuned.values.items():
        untuned_text = _format_value(result.untuned_values[name])
        click.echo(f"  {name:<{width}}  {untuned_text} -> {_format_value(value)}")
    for title, scores in {"Tuned on": tuned.tuning, "Held out": tuned.held_out}.items():
        click.echo(
            f"{title}: {len(scores.questions)} questions, {tuned.measure} "
            f"{scores.untuned:.4f} -> {scores.tuned:.4f}"
        )
    if tuned.tuning.tuned < tuned.tuning.untuned:
        click.echo("The untuned system scores higher on the tuning questions, so keep using it.")
    low, high = tuned.gain_interval
    if len(tuned.held_out.questions) < _MIN_HELD_OUT_COUNT:
        verdict = "too few questions to tell"
    elif low <= 0 <= high:
        verdict = "not significant"
    else:
        verdict = "better than untuned" if low > 0 else "worse than untuned"
    gain = tuned.held_out.tuned - tuned.held_out.untuned
    click.echo(f"Held-out gain: {gain:+.4f}, 95% interval {low:+.4f} to {high:+.4f} ({verdict})")
    for path in result.paths:
        click.echo(path)
    if result.storage_url:
        click.echo(f"Browse the trials: {shlex.join(['optuna-dashboard', result.storage_url])}")


def _format_value(value: object) -> str:
    if value is None:
        return "default"
    return f"{value:.3g}" if isinstance(value, float) else str(value)
