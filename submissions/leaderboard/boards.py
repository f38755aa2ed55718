"""One table per batch and track: scores, confidence intervals, and tests against the leader.

The field names of the structs in this module are the keys of `leaderboard --json`.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from msgspec import Struct
from msgspec.structs import replace

from bioasq.core.measures.statistics import (
    apply_holm_correction,
    compute_bootstrap_interval,
    compute_paired_p_value,
)
from submissions.format import Track, format_track
from submissions.leaderboard.entries import BoardKey, LeaderboardEntry, RejectedFile
from submissions.leaderboard.references import PublishedResult
from submissions.scoring.measures import EXACT_MEASURES, LEADERBOARD_MEASURES, Measure, ScoreRow
from submissions.scoring.scorer import Scorecard


class LeaderComparison(Struct, frozen=True):
    """A 95% interval, and the paired test against the leader, which itself has no p-value."""

    low: float
    high: float
    leader: bool
    p: float | None = None
    p_holm: float | None = None


class BoardRow(Struct, frozen=True):
    """A `reference` row is a published result: without per-question scores or `comparisons`."""

    system: str
    file: str
    scores: dict[str, float]
    comparisons: dict[str, LeaderComparison] = {}
    reference: bool = False


class Board(Struct, frozen=True):
    task: str
    edition: int | None
    batch: int | None
    round: int | None
    phase: Track
    gold: str
    measures: list[str]
    rows: list[BoardRow]

    @property
    def series_label(self) -> str:
        return f"{self.edition}b {format_track(self.phase)}" if self.task == "B" else self.task

    @property
    def batch_label(self) -> str:
        if self.task == "Synergy":
            return f"round {self.round}" if self.round else "all rounds"
        return f"batch {self.batch}" if self.batch else "all batches"

    @property
    def title(self) -> str:
        return f"{self.series_label}, {self.batch_label}"


class Leaderboard(Struct, frozen=True):
    boards: list[Board]
    refused: list[RejectedFile]


def build_boards(
    entries: Sequence[LeaderboardEntry], published: Sequence[PublishedResult]
) -> list[Board]:
    """Newest edition first. A key with only published results gets no board."""
    groups = defaultdict(list)
    # Among equal scores, the first by name leads.
    for entry in sorted(entries, key=lambda entry: entry.system):
        groups[entry.key].append(entry)
    keys = sorted(
        groups, key=lambda key: (-(key.edition or 0), key.track, key.batch or key.round or 0)
    )
    return [_build_board(key, groups[key], published) for key in keys]


def disambiguate_names(entries: Sequence[LeaderboardEntry]) -> list[LeaderboardEntry]:
    """Rename systems that have the same name on one board to their file paths."""
    counts = Counter((entry.key, entry.system) for entry in entries)
    return [
        replace(entry, system=entry.file) if counts[entry.key, entry.system] > 1 else entry
        for entry in entries
    ]


def pool_batches(entries: Sequence[LeaderboardEntry]) -> tuple[list[LeaderboardEntry], set[str]]:
    """Merge each system's batches of an edition. Also return the systems that lack a batch."""
    batch_keys = defaultdict(set)
    groups = defaultdict(list)
    for entry in entries:
        key = entry.key._replace(batch=None, round=None)
        batch_keys[key].add(entry.key)
        groups[key, entry.system].append(entry)
    pooled_entries, incomplete_systems = [], set()
    for (key, system), group in groups.items():
        if len(group) < len(batch_keys[key]):
            incomplete_systems.add(system)
            continue
        # A batch may have no question of some type, whereas a Synergy file may omit its answers.
        merge_families = set.intersection if key.track == "Synergy" else set.union
        rows: dict[str, dict[str, ScoreRow]] = {
            family: {
                f"{entry.evaluation_set.name} {question_id}": row
                for entry in group
                for question_id, row in entry.scorecard.rows.get(family, {}).items()
            }
            for family in merge_families(*(set(entry.scorecard.rows) for entry in group))
        }
        files = ", ".join(entry.file for entry in group)
        gold_names = sorted(Path(entry.evaluation_set.gold_file).name for entry in group)
        evaluation_set = replace(group[0].evaluation_set, gold_file=", ".join(gold_names))
        scorecard = Scorecard([], rows, [])
        pooled_entries.append(LeaderboardEntry(system, files, key, evaluation_set, scorecard))
    return pooled_entries, incomplete_systems


def _build_board(
    key: BoardKey, entries: list[LeaderboardEntry], published: Sequence[PublishedResult]
) -> Board:
    rows = [
        BoardRow(entry.system, entry.file, entry.scorecard.compute_measures()) for entry in entries
    ]
    families = {family for entry in entries for family in entry.scorecard.rows}
    columns = [name for name, measure in LEADERBOARD_MEASURES.items() if measure.family in families]
    for name in columns:
        _add_comparisons(LEADERBOARD_MEASURES[name], rows, entries)
    rows += [
        BoardRow(result.system, result.source, result.scores, reference=True)
        for result in published
        if result.key == key
    ]
    # Phase B has no single ranking measure, so it is sorted by the mean of the exact-answer ones.
    exact_keys = [name for name in EXACT_MEASURES if name in columns]
    sort_keys = exact_keys if exact_keys and columns[0] in exact_keys else columns[:1]
    rows.sort(key=lambda row: (-fmean(row.scores.get(name, 0) for name in sort_keys), row.system))
    task = "Synergy" if key.track == "Synergy" or key.round else "B"
    return Board(task, *key, Path(entries[0].evaluation_set.gold_file).name, columns, rows)


def _add_comparisons(
    measure: Measure, rows: list[BoardRow], entries: list[LeaderboardEntry]
) -> None:
    """Add `measure` to the row of each entry that has scores of its family."""
    values = {}
    for index, entry in enumerate(entries):
        if scores := entry.scorecard.rows.get(measure.family):
            rows[index].scores[measure.key] = measure.compute(scores.values())
            values[index] = [measure.select_columns(row) for _, row in sorted(scores.items())]
    leader = max(values, key=lambda index: rows[index].scores[measure.key])
    others = [index for index in values if index != leader]
    p_values = [
        compute_paired_p_value(values[index], values[leader], measure.aggregate) for index in others
    ]
    p_value_pairs = zip(p_values, apply_holm_correction(p_values), strict=True)
    tests = dict(zip(others, p_value_pairs, strict=True))
    for index in values:
        interval = compute_bootstrap_interval(values[index], measure.aggregate)
        comparison = LeaderComparison(*interval, index == leader, *tests.get(index, ()))
        rows[index].comparisons[measure.key] = comparison
