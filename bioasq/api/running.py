"""Training systems, checking that they would run, and running them."""

from collections.abc import Callable, Iterator
from pathlib import Path

from bioasq.api.outputs import UsageError, refuse_overwriting_inputs
from bioasq.api.selection import RunSelection
from bioasq.core.errors import InputError
from bioasq.core.log import logger
from bioasq.core.progress import format_duration
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.pipeline.batches import create_context
from bioasq.pipeline.deadline import UNLIMITED, TimeBudget
from bioasq.pipeline.doctor import CheckResult, run_checks
from bioasq.pipeline.runner import run_batch
from bioasq.pipeline.training import MAX_UNCONFIRMED_SECONDS, train_systems
from submissions.text import format_count

# Whether long training may start: a constant, or a function that asks the user.
type TrainingConsent = bool | Callable[[], bool]


def run_systems(
    workspace: WorkspaceDirectory,
    selection: RunSelection,
    output_path: Path | None = None,
    consent: TrainingConsent = False,
    budget: TimeBudget = UNLIMITED,
) -> Iterator[Path]:
    """Train what is missing, and yield each submission's path as soon as it is written."""
    if consent is True and budget.is_limited:
        raise UsageError("Give --train or --deadline, not both.")
    if not (batches := selection.load_batches(workspace)):
        raise UsageError("Give --batch, --round or --questions.")
    systems = selection.load_systems(workspace, batches)
    if output_path:
        if len(systems) > 1:
            raise UsageError("--out takes one system.")
        if len(batches) > 1:
            raise UsageError("--out takes one phase, and the batch has several. Give --phase.")
        if output_path.is_dir():
            raise UsageError(f"--out is the directory {output_path}; expected a file.")
        input_paths = [selection.questions, *selection.feedback]
        refuse_overwriting_inputs(workspace, output_path, input_paths)
    context = create_context(workspace, batches, selection.corpus)
    if batches[0].needs_retrieval:
        # This also reports a missing index before any training.
        context.corpus.log_scope(context.corpus.get_scope(batches[0].questions[0]))
    remaining_files = len(batches) * len(systems)
    for batch in batches:
        batch_systems = [system.select_slots(batch.slots) for system in systems]
        alternative = 1 if batch.synergy else "pretrained" if batch.answerable_questions else "rm3"
        hint = f" `--system {alternative}` needs no training."
        command = selection.format_train_command(workspace)
        train_systems(batch_systems, context, create_approver(consent, command, hint, budget))
        for system in batch_systems:
            file_budget = budget.allocate(1 / remaining_files)
            yield run_batch(system, batch, context, output_path, file_budget)
            remaining_files -= 1


def train_selection(workspace: WorkspaceDirectory, selection: RunSelection) -> None:
    batches = selection.load_batches(workspace)
    context = create_context(workspace, batches, selection.corpus, selection.edition)
    if not train_systems(selection.load_systems(workspace, batches), context):
        logger.info("Nothing is left to train.")


def check_selection(
    workspace: WorkspaceDirectory, selection: RunSelection
) -> Iterator[CheckResult]:
    batches, load_error = [], None
    try:
        batches = selection.load_batches(workspace)
    except UsageError:
        raise
    except InputError as error:
        load_error = error  # Reported as one failed check among the others.

    def describe_questions() -> str:
        if load_error:
            raise load_error
        if batches:
            return ", ".join(f"{len(batch.questions)} in {batch.file.source}" for batch in batches)
        if not (files := workspace.catalog.files):
            raise InputError(f"{workspace.data} holds no file with an official name.")
        question_count = sum(len(file.read_questions()) for file in files)
        return f"{question_count:,} in {format_count(len(files), 'file')}"

    return run_checks(
        selection.load_systems(workspace, batches),
        create_context(workspace, batches, selection.corpus, selection.edition),
        batches[0].file.round if batches else None,
        describe_questions,
        selection.format_train_command(workspace),
    )


def create_approver(
    consent: TrainingConsent, train_command: str, hint: str = "", budget: TimeBudget = UNLIMITED
) -> Callable[[float], None]:
    """A function that raises InputError if training of the given seconds must not start."""

    def approve(seconds: float) -> None:
        estimate = f"Training would take about {format_duration(seconds)}"
        if seconds > budget.remaining_seconds / 2:
            raise InputError(f"{estimate}, over half of the time left. Allow more time.{hint}")
        if budget.is_limited or seconds <= MAX_UNCONFIRMED_SECONDS:
            return
        if not (consent() if callable(consent) else consent):
            raise InputError(
                f"{estimate}, so it was not started. Run `{train_command}`, or add --train.{hint}"
            )

    return approve
