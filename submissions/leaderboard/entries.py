"""Finding and scoring the workspace's submissions."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from bioasq.core.cache import Cache, compute_digest
from bioasq.core.errors import InputError
from bioasq.core.files import Source, list_members, walk_files
from bioasq.core.workspace import WorkspaceDirectory
from submissions.format import Track
from submissions.reader import PHASE_PATTERN, RECORD_SUFFIX, ROUND_PATTERN, SubmissionFile
from submissions.scoring.checks import require_gold, require_valid_submission
from submissions.scoring.lookup import GoldLookup
from submissions.scoring.measures import RANX_MAP, ScoreRow
from submissions.scoring.scorer import Scorecard, compute_ranx_rows, compute_scorecard
from submissions.validation.evaluation_set import EvaluationSet

# Provenance records, and the usual suffixes of this program's exports.
_IGNORED_SUFFIXES = (RECORD_SUFFIX, ".csv", ".html", ".md", ".qrels", ".tex", ".trec")
_BATCH_PATTERN = re.compile(
    rf"(?<![a-z\d])(?:(?:task)?\d+b\d?|batch[-_ ]?\d+|{PHASE_PATTERN.pattern}|"
    rf"{ROUND_PATTERN.pattern})(?:[-_ ]+|$)",
    re.IGNORECASE,
)


class BoardKey(NamedTuple):
    """Identifies one table. Without `batch` or `round`, it covers all batches of `edition`."""

    edition: int | None
    batch: int | None
    round: int | None
    track: Track


class LeaderboardEntry(Struct, frozen=True):
    system: str
    file: str
    key: BoardKey
    evaluation_set: EvaluationSet
    scorecard: Scorecard


class RejectedFile(Struct, frozen=True):
    file: str
    cause: str


def score_workspace_submissions(
    workspace: WorkspaceDirectory, is_selected: Callable[[BoardKey], bool]
) -> tuple[list[LeaderboardEntry], list[RejectedFile]]:
    """Scores are recomputed on every call, so that they follow changes to the gold."""
    directory, lookup = workspace.submissions, GoldLookup(workspace)
    entries, rejected_files = [], []

    def get_relative_path(source: Source) -> str:
        return Path(str(source)).relative_to(directory).as_posix()

    @contextmanager
    def reject_on_error(source: Source) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            cause = str(error).removeprefix(f"{source}: ")
            rejected_files.append(RejectedFile(get_relative_path(source), cause))

    def score_file(source: Source) -> None:
        file = SubmissionFile.read(source)
        gold_set = lookup.find_for_file(file)
        key = BoardKey(gold_set.edition, gold_set.batch, gold_set.round, file.infer_track(gold_set))
        if is_selected(key):
            validation = require_valid_submission(file, lookup, key.track)
            require_gold(source, gold_set)
            system, scorecard = _infer_system_name(file), compute_scorecard(validation)
            entries.append(
                LeaderboardEntry(system, get_relative_path(source), key, gold_set, scorecard)
            )

    for path in walk_files(directory) if directory.is_dir() else ():
        with reject_on_error(path):
            for source in list_members(path):
                if not source.name.lower().endswith(_IGNORED_SUFFIXES):
                    with reject_on_error(source):
                        score_file(source)
    _add_ranx_map([entry.scorecard for entry in entries], workspace.cache)
    return entries, rejected_files


def _infer_system_name(file: SubmissionFile) -> str:
    """The name in the record, or else the file name without its batch, phase and round."""
    if isinstance(system := file.record.get("system"), str):
        return system
    stem = re.sub(r"(\.json)?(\.gz|\.zip)?$", "", file.source.name, flags=re.IGNORECASE)
    return _BATCH_PATTERN.sub("", stem).rstrip("-_ ") or file.directory_name


def _add_ranx_map(scorecards: Sequence[Scorecard], cache: Cache) -> None:
    """Cached by the rankings and the gold, so that later calls do not import ranx."""
    scorecards = [scorecard for scorecard in scorecards if "documents" in scorecard.rows]
    keys = [
        compute_digest(
            RANX_MAP,
            [(gold.id, gold.documents, response.documents) for gold, response in scorecard.pairs],
        )
        for scorecard in scorecards
    ]

    def compute_rows(indexes: list[int]) -> list[dict[str, ScoreRow]]:
        return compute_ranx_rows(RANX_MAP, [scorecards[index] for index in indexes])

    all_rows = cache.get_or_compute("ranx", keys, dict[str, tuple[float]], compute_rows)
    for scorecard, rows in zip(scorecards, all_rows, strict=True):
        scorecard.rows[RANX_MAP] = rows
