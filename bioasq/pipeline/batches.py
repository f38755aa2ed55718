"""Finding the questions that a run is to answer."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Self, get_args

from msgspec import Struct
from msgspec.structs import replace

from bioasq.core.catalog import DataFile, identify_file
from bioasq.core.errors import InputError
from bioasq.core.files import Source, get_single_member, parse_json, read_bytes
from bioasq.core.log import logger
from bioasq.core.questions import parse_questions
from bioasq.core.records import Feedback, GoldQuestion, Phase
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.pipeline.tables import EVIDENCE_SLOTS
from bioasq.stages.context import Context
from synergy.feedback import attach_feedback, find_feedback_files, require_feedback, sort_by_round


class InputFile(Struct, frozen=True):
    """A question file as it was read. `sha256` is of the decompressed content."""

    source: Source
    sha256: str
    questions: list[GoldQuestion]

    @classmethod
    def read(cls, source: Source) -> Self:
        content = read_bytes(source)
        questions = parse_questions(parse_json(content, source), str(source))
        return cls(source, hashlib.sha256(content).hexdigest(), questions)


class Batch(Struct, frozen=True):
    """`name` is also the directory of its submissions. A Synergy round runs like Phase A+."""

    name: str
    file: DataFile
    questions: list[GoldQuestion]
    input: InputFile
    phase: Phase
    synergy: bool = False
    feedback: tuple[InputFile, ...] = ()

    @property
    def needs_retrieval(self) -> bool:
        return self.phase != "B"

    @property
    def answerable_questions(self) -> list[GoldQuestion]:
        questions = self.questions if self.phase != "A" else []
        return [question for question in questions if question.answer_ready is not False]

    @property
    def slots(self) -> set[str]:
        """The slots of a system that this batch needs."""
        slots = {slot for item in self.answerable_questions for slot in (item.type, "ideal")}
        return slots.union(EVIDENCE_SLOTS if self.needs_retrieval else ())


def create_context(
    workspace: WorkspaceDirectory,
    batches: Sequence[Batch],
    corpus: str | None = None,
    edition: int | None = None,
) -> Context:
    """Without `batches`, the context is that of `edition`, or else of the newest edition."""
    if batches:
        questions = [question for batch in batches for question in batch.questions]
        return Context(workspace, corpus, batches[0].file.edition, questions)
    # Training files count, since one is released before its edition's first batch.
    newest_edition = max((file.edition or 0 for file in workspace.catalog.files), default=0)
    return Context(workspace, corpus, edition or newest_edition or None)


def load_official_batches(
    workspace: WorkspaceDirectory, edition: int | None, number: int, phase: Phase | None
) -> list[Batch]:
    """`phase`, or else each phase that has a test set. With only a golden file, that is Phase A."""
    edition = edition or max(workspace.catalog.list_editions(), default=None)
    if not edition:
        raise InputError(
            f"{workspace.data} holds no test set or golden batch. Put the files there under their "
            "official names, such as BioASQ-task13bPhaseA-testset3, or use --questions FILE."
        )
    test_sets = workspace.catalog.select(kind="testset", edition=edition, batch=number)
    released = [name for name in get_args(Phase) if any(file.phase == name for file in test_sets)]
    phases = [phase] if phase else released or ["A"]
    return [_load_official_batch(workspace, edition, number, name) for name in phases]


def _load_official_batch(
    workspace: WorkspaceDirectory, edition: int, number: int, phase: Phase
) -> Batch:
    """Phases A and A+ have the same questions. Without a test set, the golden file is used."""
    catalog, criteria = workspace.catalog, {"edition": edition, "batch": number}
    phases = ["B"] if phase == "B" else [phase, "A", "A+"]
    test_sets = (catalog.find_unique(kind="testset", phase=name, **criteria) for name in phases)
    file = next(filter(None, test_sets), None) or catalog.find_unique(kind="golden", **criteria)
    if file:
        if phase == "B" and file.kind == "golden":
            logger.warning("Rehearsing on the golden file: it holds more snippets than a test set.")
        name = f"{edition}b-batch{number}-phase{phase}"
        return _create_batch(name, file, InputFile.read(file.source), phase)
    numbers = sorted({file.batch for file in catalog.select(edition=edition) if file.batch})
    listing = ", ".join(map(str, numbers))
    available = f"batches {listing} of it" if numbers else "nothing of that edition"
    if number in numbers:
        available = "only another phase's test set"
    raise InputError(
        f"{workspace.data} has no Phase {phase} questions for batch {number} of edition {edition}; "
        f"it has {available}. Put BioASQ-task{edition}bPhase{phase[0]}-testset{number} there."
    )


def load_official_round(
    workspace: WorkspaceDirectory, number: int, feedback: Sequence[Path], phase: Phase | None = None
) -> Batch:
    """A Synergy round's test set or, without one, its golden file."""
    find_file = partial(workspace.catalog.find_unique, round=number)
    if not (file := find_file(kind="testset") or find_file(kind="golden")):
        raise InputError(
            f"{workspace.data} has no questions for Synergy round {number}. Put "
            f"testset_{number}.json there, or use --questions FILE --feedback FILE."
        )
    name = f"synergy-round{number}"
    batch = _create_batch(name, file, InputFile.read(file.source), phase or "A+")
    return _add_feedback(batch, workspace, feedback)


def load_batch_file(
    workspace: WorkspaceDirectory,
    path: Path,
    edition: int | None,
    round: int | None,
    feedback: Sequence[Path],
    phase: Phase | None = None,
) -> Batch:
    """Any question file. `edition`, `round` and `phase` default to those in its official name.

    The batch is named after the file, so that running an excerpt cannot replace the upload.
    """
    input_file = InputFile.read(get_single_member(path))
    source, questions = input_file.source, input_file.questions
    file = identify_file(source) or DataFile(source, "testset")
    stem = path.name.partition(".json")[0].removesuffix(".gz").removesuffix(".zip").lstrip(".")
    if round or feedback or any(question.answer_ready is not None for question in questions):
        file = DataFile(source, file.kind, round=round or file.round)
        name = f"{stem}-round{file.round}" if file.round else f"{stem}-synergy"
        batch = _create_batch(name, file, input_file, phase or "A+")
        return _add_feedback(batch, workspace, feedback)
    phase = phase or file.phase or "A"
    if phase == "B" and not any(question.snippets for question in questions):
        logger.warning(f"{path} holds no snippets for Phase B. --phase A+ would find some.")
    if not file.batch or edition not in (None, file.edition):
        file = DataFile(source, "testset", edition)
    return _create_batch(f"{stem}-phase{phase}", file, input_file, phase)


def _create_batch(name: str, file: DataFile, input_file: InputFile, phase: Phase) -> Batch:
    question_id, count = Counter(question.id for question in input_file.questions).most_common(1)[0]
    if count > 1:
        raise InputError(f"{file.source}: question {question_id} occurs {count} times. Rename one.")
    return Batch(name, file, file.assign_origin(input_file.questions), input_file, phase)


def _add_feedback(batch: Batch, workspace: WorkspaceDirectory, paths: Sequence[Path]) -> Batch:
    """Without `paths`, the feedback released up to the batch's round is used."""
    if batch.phase == "B":
        raise InputError("Synergy has no Phase B. Leave --phase out, or give A for no answers.")
    round = batch.file.round
    sources = sort_by_round([get_single_member(path) for path in paths], round)
    if round and not paths:
        sources = [file.source for file in find_feedback_files(workspace.catalog, round)]
    input_files = tuple(map(InputFile.read, sources))
    releases = [require_feedback(file.questions, file.source) for file in input_files]
    if round:
        _require_round_feedback(sources, round)
    questions = attach_feedback(batch.questions, releases)
    judged_count = sum(question.feedback != Feedback() for question in questions)
    has_judgments = any(entry.feedback != Feedback() for release in releases for entry in release)
    if has_judgments and not judged_count:
        raise InputError(
            f"{sources[-1]}: judges none of the questions in {batch.file.source}. Use the "
            "feedback that was released with them."
        )
    logger.info(f"There is feedback for {judged_count} of {len(questions)} questions.")
    # A file without answers must not replace the upload.
    name = f"{batch.name}-phaseA" if batch.phase == "A" else batch.name
    return replace(batch, name=name, questions=questions, synergy=True, feedback=input_files)


def _require_round_feedback(sources: Sequence[Source], round: int) -> None:
    """Without the feedback released with `round`, judged items would be submitted again."""
    rounds = [file.round if (file := identify_file(source)) else None for source in sources]
    # Round 1 may have no feedback, and a file with an unofficial name may be the right one.
    if round > 1 and round not in rounds and None not in rounds:
        raise InputError(
            f"The run lacks the feedback released with round {round}. Put "
            f"feedback_accompanying_round_{round}.json into data/, or name it with --feedback."
        )
