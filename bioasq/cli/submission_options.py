"""Options and setup of the commands that read submissions."""

import atexit
import gc

import click

from bioasq.cli.common import FILE_PATH, PHASE_CHOICE, POSITIVE_INT

phase_option = click.option(
    "--phase", type=PHASE_CHOICE, metavar="A|A+|B", help="[default: found from the fields present]"
)
questions_option = click.option(
    "--questions", type=FILE_PATH, help="The test set.  [default: found in data/ by question ids]"
)
round_option = click.option(
    "--round", type=POSITIVE_INT, help="The Synergy round, if no file name gives it."
)
feedback_option = click.option(
    "--feedback",
    type=FILE_PATH,
    multiple=True,
    help="Synergy feedback up to this round.  [default: found beside the gold]",
)
submission_output_option = click.option(
    "--out", "output_path", required=True, type=FILE_PATH, help="The submission to write."
)


def pause_garbage_collection() -> None:
    """Until the command ends. Submissions decode to many objects and no reference cycles."""
    gc.disable()
    click.get_current_context().call_on_close(gc.enable)
    # Skips the collection at interpreter exit, a seventh of the run time of `score`.
    atexit.register(gc.freeze)
