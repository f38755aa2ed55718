"""The options by which `run`, `train` and `doctor` select systems and a batch."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from bioasq.api.selection import RunSelection
from bioasq.cli import common
from bioasq.cli.common import ANY_PATH, PHASE_CHOICE, POSITIVE_INT, complete_system_name

_OPTIONS = [
    click.option(
        "--system",
        multiple=True,
        default=["best"],
        shell_complete=complete_system_name,
        help="May be repeated; 'all' is systems 0 to 4.  [default: best]",
    ),
    click.option("--batch", type=POSITIVE_INT, help="A Task B batch in data/."),
    click.option("--edition", type=POSITIVE_INT, help="[default: the newest in data/]"),
    click.option(
        "--phase", type=PHASE_CHOICE, metavar="A|A+|B", help="[default: each with a test set]"
    ),
    click.option("--round", type=POSITIVE_INT, help="A Synergy round in data/."),
    click.option("--questions", type=ANY_PATH, help="Any question file."),
    common.run_feedback_option,
    common.search_corpus_option,
]


def add_selection_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and pass them to `command` as one `RunSelection`."""

    @wraps(command)
    def wrapper(**options: Any) -> None:
        command(RunSelection(*(options.pop(name) for name in RunSelection._fields)), **options)

    for option in reversed(_OPTIONS):
        wrapper = option(wrapper)
    return wrapper
