"""Validating, scoring and comparing submissions."""

from collections.abc import Sequence
from math import fsum
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from bioasq.api.outputs import refuse_overwriting_inputs
from bioasq.core.errors import InputError
from bioasq.core.files import write_atomically
from bioasq.core.log import logger
from bioasq.core.measures.ranx_metrics import check_metric
from bioasq.core.records import Phase
from bioasq.core.settings import PositiveInt
from bioasq.core.workspace import WorkspaceDirectory
from submissions.format import Track, accepts_evidence, format_track
from submissions.reader import SubmissionFile
from submissions.scoring.checks import format_repair_command, require_gold, require_valid_submission
from submissions.scoring.lookup import GoldLookup
from submissions.scoring.scorer import compute_ranx_rows, compute_scorecard
from submissions.text import escape_control_characters, format_count
from submissions.validation.corpus import DocumentSource
from submissions.validation.findings import ValidationFinding, format_by_cause
from submissions.validation.validator import ValidationResult
from submissions.writer import write_responses

if TYPE_CHECKING:
    from submissions.leaderboard.boards import Leaderboard


class SubmissionScores(Struct, frozen=True):
    """`measures` holds the official measures, then the requested ranx metrics.

    `question_counts` is the number of scored questions in each family, such as "documents".
    """

    track: Track
    gold_file: str
    measures: dict[str, float]
    question_counts: dict[str, int]
    warnings: list[ValidationFinding]


def validate_submission(
    workspace: WorkspaceDirectory | None,
    path: Path,
    *,
    questions: Path | None = None,
    phase: Phase | None = None,
    round: int | None = None,
    corpus: str | None = None,
    check_corpus: bool = True,
    repaired_path: Path | None = None,
) -> tuple[ValidationResult, str]:
    """Return the result, and the command that repairs `path`. Write a copy to `repaired_path`."""
    lookup = GoldLookup(workspace, questions=questions, round=round)
    file = SubmissionFile.read(path)
    evaluation_set = lookup.find_for_file(file)
    track = phase or file.infer_track(evaluation_set)
    if not evaluation_set.questions:
        logger.warning(
            "No test set was found, so the question ids are not checked. Give --questions FILE."
        )
    check_corpus = check_corpus and accepts_evidence(track)
    documents = _open_corpus(workspace, corpus, file) if check_corpus else None
    result = file.validate(evaluation_set, track, documents)
    if repaired_path:
        input_paths = [path, *lookup.explicit_paths, Path(evaluation_set.gold_file)]
        refuse_overwriting_inputs(workspace, repaired_path, input_paths)
        write_responses(repaired_path, result.repaired_responses, track, evaluation_set.synergy)
    return result, format_repair_command(path, result, lookup)


def score_submission(
    workspace: WorkspaceDirectory | None,
    path: Path,
    *,
    gold: Path | None = None,
    questions: Path | None = None,
    phase: Phase | None = None,
    round: PositiveInt | None = None,
    feedback: Sequence[Path] = (),
    metrics: Sequence[str] = (),
) -> SubmissionScores:
    """Raise InputError if `path` has validation errors. `metrics` are ranx metric names."""
    for metric in metrics:
        check_metric(metric)
    lookup = GoldLookup(workspace, gold, questions, round, feedback)
    validation = require_valid_submission(SubmissionFile.read(path), lookup, phase)
    require_gold(path, validation.evaluation_set)
    scorecard = compute_scorecard(validation)
    if metrics and "documents" not in scorecard.rows:
        raise InputError(f"{path}: --metric scores documents, and none count here. Omit it.")
    track, gold_file = validation.track, validation.evaluation_set.gold_file
    logger.info(escape_control_characters(f"Scored as {format_track(track)} against {gold_file}"))
    warnings = validation.warnings + scorecard.warnings
    for line in format_by_cause(warnings):
        logger.warning(line)
    measures = scorecard.compute_measures()
    for metric in metrics:
        [rows] = compute_ranx_rows(metric, [scorecard])
        measures[metric] = fsum(value for (value,) in rows.values()) / len(rows)
    question_counts = {family: len(rows) for family, rows in scorecard.rows.items()}
    return SubmissionScores(track, gold_file, measures, question_counts, warnings)


def build_leaderboard(
    workspace: WorkspaceDirectory,
    *,
    edition: int | None = None,
    batch: int | None = None,
    round: int | None = None,
    phase: Phase | None = None,
    overall: bool = False,
    references: Path | None = None,
    html: Path | None = None,
) -> Leaderboard:
    """Score the submissions that match the filters. `overall` pools each edition's batches."""
    # These import numpy and rich, which validating and scoring do not need.
    from submissions.leaderboard import boards, page
    from submissions.leaderboard.entries import BoardKey, score_workspace_submissions
    from submissions.leaderboard.references import read_references

    if html and html.suffix.lower() not in (".html", ".htm") and html.exists():
        raise InputError(f"{html}: exists and is not a page. Choose a name that ends in .html.")
    filters = (edition, batch, round, phase)

    def is_selected(key: BoardKey) -> bool:
        return all(expected in (None, value) for expected, value in zip(filters, key, strict=True))

    references_path = references or workspace.root / "references.csv"
    published = read_references(references_path) if references or references_path.exists() else []
    entries, rejected_files = score_workspace_submissions(workspace, is_selected)
    if not entries and not rejected_files:
        qualifier = " that the options select" if any(filters) else ""
        raise InputError(
            f"{workspace.submissions} holds no submission{qualifier}. "
            "Write one with `bioasq run`, or copy one there."
        )
    entries = boards.disambiguate_names(entries)
    if overall:
        entries, incomplete_systems = boards.pool_batches(entries)
        if names := ", ".join(sorted(map(escape_control_characters, incomplete_systems))):
            logger.warning(f"Left out where they lack a batch: {names}")
        if incomplete_systems and not entries:
            raise InputError("No system has a submission for every batch. Omit --overall.")
    board_keys = {entry.key for entry in entries}
    if unused_count := sum(is_selected(row.key) and row.key not in board_keys for row in published):
        row_count = format_count(unused_count, "row")
        logger.warning(f"{references_path}: {row_count} not shown, because no table matches.")
    leaderboard = boards.Leaderboard(boards.build_boards(entries, published), rejected_files)
    if html:
        write_atomically(html, page.format_html(leaderboard, entries).encode())
    return leaderboard


def _open_corpus(
    workspace: WorkspaceDirectory | None, name: str | None, file: SubmissionFile
) -> DocumentSource | None:
    """Without `name`, a corpus that cannot be opened is skipped."""
    if name and not workspace:
        raise InputError(f"corpus is {name!r}, but there is no workspace. Give `bioasq -C DIR`.")
    if not workspace or not (name or workspace.corpora.exists()):
        return None
    from bioasq.corpus.corpus import Corpus

    try:
        return Corpus.open(workspace, name or file.corpus_name or workspace.config.corpus)
    except InputError as error:
        if name:
            raise
        logger.warning(f"Not checked against a corpus. {error}")
        return None
