"""Loads the gold questions to tune on: from training data, an edition, files or feedback."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bioasq.core.catalog import identify_file
from bioasq.core.errors import InputError
from bioasq.core.files import Source
from bioasq.core.records import Feedback, GoldQuestion
from bioasq.core.splits import load_gold_questions
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.pipeline.batches import Batch
from bioasq.pipeline.systems import System
from bioasq.stages.context import Context
from bioasq.stages.protocols import Trainable
from bioasq.tuning.metrics import MAP, TuningMetric
from synergy.feedback import attach_feedback, find_feedback_files, read_feedback, sort_by_round
from synergy.replay import assign_unjudged_gold, hold_out_feedback, replay_rounds

GoldMethod = Literal["replay", "hold-out"]

# More would slow down every trial, and the oldest questions are the least representative.
MAX_QUESTION_COUNT = 400
# Just over half, so that a question's only relevant document is hidden and can be scored.
_HIDDEN_FRACTION = 0.51
# Synergy has few questions, so each is used with several random splits of its feedback.
_SPLIT_COUNT = 3


class TuningDataset(Struct, frozen=True):
    """Trials train their models on the editions before `edition`, excluding `questions`.

    `round` is the last Synergy round whose gold the questions contain.
    """

    questions: list[GoldQuestion]
    description: str
    edition: int | None = None
    round: int = 0


def load_from_training(
    context: Context, system: System, metric: TuningMetric = MAP
) -> TuningDataset:
    """The newest training questions, excluding the test sets of `context.edition`."""
    test_sets = context.workspace.catalog.select(kind="testset", edition=context.edition)
    test_ids = {question.id for file in test_sets for question in file.read_questions()}
    scorable_questions = filter(metric.has_gold, context.training)
    questions = [question for question in scorable_questions if question.id not in test_ids]
    questions.sort(key=lambda question: (question.edition, question.id), reverse=True)
    count = MAX_QUESTION_COUNT
    # Regardless of `weight`, which a trial may raise above 0.
    steps = [step for step in system.steps if step.slot in metric.slots and step.slot != "retrieve"]
    if any(isinstance(step.stage, Trainable) for step in steps):
        # The remaining questions are the training data.
        count = min(count, len(questions) // (2 if metric.needs_corpus else 3))
    return TuningDataset(questions[:count], "the training data", context.edition)


def load_from_edition(workspace: WorkspaceDirectory, edition: int) -> TuningDataset:
    questions = [item for item in load_gold_questions(workspace) if item.edition == edition]
    return TuningDataset(questions, f"edition {edition}", edition)


def load_from_batches(batches: Sequence[Batch]) -> TuningDataset:
    questions = {
        (question.id, question.round): assign_unjudged_gold(
            question, Feedback(question.documents, (), question.snippets)
        )
        for batch in batches
        for question in batch.questions
    }
    edition = min((batch.file.edition for batch in batches if batch.file.edition), default=None)
    file_names = ", ".join(batch.file.source.name for batch in batches)
    last_round = max(batch.file.round or 0 for batch in batches)
    return TuningDataset(list(questions.values()), file_names, edition, last_round)


def load_from_feedback(
    workspace: WorkspaceDirectory,
    round: int | None,
    feedback_paths: Sequence[Path],
    method: GoldMethod | None,
    test_questions: Sequence[GoldQuestion] = (),
) -> TuningDataset:
    """Derive gold from the feedback released up to `round`, for `test_questions` or else all."""
    sources = _find_feedback_sources(workspace, round, feedback_paths)
    files = {number: read_feedback(source) for number, source in sources.items()}
    last_round = max(files)
    round = round or last_round
    if method == "replay" and len(files) < 2:
        raise InputError(
            f"--method replay needs the feedback of two rounds, but up to round {round} there is "
            f"only {sources[last_round]}. Use --method hold-out."
        )
    if method == "hold-out" or len(files) < 2:
        entries = {entry.id: entry for file in files.values() for entry in file}
        judged_questions = [
            replace(question, round=round)
            for question in attach_feedback(test_questions or entries.values(), [*files.values()])
        ]
        questions = [
            question
            for seed in range(_SPLIT_COUNT)
            for question in hold_out_feedback(judged_questions, _HIDDEN_FRACTION, seed)
        ]
        description = f"the feedback up to round {last_round}, half of it hidden"
    else:
        test_ids = {question.id for question in test_questions}
        questions = [item for item in replay_rounds(files) if not test_ids or item.id in test_ids]
        description = f"the rounds before round {last_round}, replayed"
    return TuningDataset(questions, description, None, last_round - 1)


def _find_feedback_sources(
    workspace: WorkspaceDirectory, round: int | None, paths: Sequence[Path]
) -> dict[int, Source]:
    """By ascending round. Unless every name has a round, `paths` are numbered to end at `round`."""
    if not paths:
        last_round = max((file.round or 0 for file in workspace.catalog.files), default=0)
        if files := find_feedback_files(workspace.catalog, round or last_round):
            return {file.round or 0: file.source for file in files}
        limit = f" up to round {round}" if round else ""
        raise InputError(
            f"{workspace.data} contains no Synergy feedback{limit}. "
            "Add feedback_accompanying_round_1.json, or pass a file with --feedback."
        )
    sources = sort_by_round(paths, round)
    by_round = {
        file.round: path for path in sources if (file := identify_file(path)) and file.round
    }
    if len(by_round) == len(sources):
        return by_round
    return dict(enumerate(sources, (round or len(sources)) - len(sources) + 1))


def filter_scorable(dataset: TuningDataset, metric: TuningMetric) -> TuningDataset:
    if questions := list(filter(metric.has_gold, dataset.questions)):
        return replace(dataset, questions=questions)
    raise InputError(
        f"No question of {dataset.description} has {metric.gold_label} to tune on. Add golden "
        "batches or a training file to data/, or select others with --edition or --questions."
    )
