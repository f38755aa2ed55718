"""The training split, which excludes the questions under test."""

import re
from collections.abc import Collection
from datetime import UTC, datetime

from msgspec.structs import replace

from bioasq.core.records import YEAR_OF_EDITION_ZERO, GoldQuestion
from bioasq.core.workspace import WorkspaceDirectory


def load_training_questions(
    workspace: WorkspaceDirectory, edition: int | None, excluded_ids: Collection[str] = ()
) -> list[GoldQuestion]:
    """The questions of `train_editions`, or else of the editions before `edition`, by id."""
    train_editions = workspace.config.train_editions
    return [
        question
        for question in load_gold_questions(workspace)
        if question.id not in excluded_ids
        and question.edition is not None
        and (
            question.edition in train_editions
            if train_editions is not None
            else edition is None or question.edition < edition
        )
    ]


def load_gold_questions(workspace: WorkspaceDirectory) -> list[GoldQuestion]:
    """Every Task B question with gold in the workspace, once, with its edition.

    A training file's version of a question takes precedence, since it has the corrections.
    """
    catalog = workspace.catalog
    batches = {
        (file.edition or 0, file.batch) for file in catalog.select(kind="golden", round=None)
    }
    questions: dict[str, GoldQuestion] = {}
    for edition, batch in sorted(batches):
        if golden := catalog.find_unique(kind="golden", edition=edition, batch=batch):
            questions |= {question.id: question for question in golden.read_questions()}
    for edition in sorted({file.edition or 0 for file in catalog.select(kind="training")}):
        training = catalog.find_unique(kind="training", edition=edition)
        for question in training.read_questions() if training else ():
            previous = questions.get(question.id)
            origin = previous.edition if previous else _infer_edition(question.id, edition - 1)
            questions[question.id] = replace(question, edition=origin)
    return [questions[question_id] for question_id in sorted(questions)]


def _infer_edition(question_id: str, latest_edition: int) -> int:
    """Official ids begin with their creation timestamp, and an edition's batches end in June."""
    if not re.fullmatch(r"[0-9a-f]{24}", question_id):
        return latest_edition
    created = datetime.fromtimestamp(int(question_id[:8], 16), UTC)
    edition = created.year + (created.month > 6) - YEAR_OF_EDITION_ZERO
    return max(1, min(edition, latest_edition))
