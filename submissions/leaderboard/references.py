"""Published scores, read from a user's CSV file."""

import csv
import io
import re
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple, cast, get_args

from bioasq.core.errors import InputError, suggest_name
from bioasq.core.log import logger
from bioasq.core.records import Phase
from submissions.format import EVIDENCE_KEYS, Track, accepts_evidence
from submissions.leaderboard.entries import BoardKey
from submissions.scoring.measures import MEASURES
from submissions.text import read_text

_COLUMNS = ("system", "edition", "batch", "round", "phase", "source", *MEASURES)
_EMPTY_VALUES = ("", "-", "–", "—", "n/a", "na")


class PublishedResult(NamedTuple):
    system: str
    key: BoardKey
    scores: dict[str, float]
    source: str


def read_references(path: Path) -> list[PublishedResult]:
    header, rows = _read_table(path)
    for column in filter(None, header):
        if column not in _COLUMNS:
            hint = suggest_name(column, _COLUMNS)
            logger.warning(f"{path}: ignoring the column {column!r}. {hint}")
        elif header.count(column) > 1:
            raise InputError(f"{path}: has two columns named {column}. Remove one.")
    results = []
    for line_number, cells in rows:
        try:
            if any(cell and not column for column, cell in zip_longest(header, cells)):
                raise ValueError("a value is under no heading; quote values that contain a comma")
            results.append(_parse_row(dict(zip(header, cells, strict=False))))
        except ValueError as error:
            raise InputError(f"{path}: line {line_number}: {error}.") from None
    return results


def _read_table(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header and the numbered rows. The first row with a `system` cell sets the delimiter."""
    text = read_text(path)
    for delimiter in ",;\t|":
        lines = io.StringIO(text, newline="")
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [" ".join(cell.split()) for cell in row]) for row in reader]
        except csv.Error as error:
            raise InputError(f"{path}: line {reader.line_num}: is not CSV ({error}).") from None
        for index, (_, cells) in enumerate(rows):
            header = [re.sub(r"[-\s]+", "_", cell.lower()) for cell in cells]
            if "system" in header and header[1:]:
                return header, [row for row in rows[index + 1 :] if any(row[1]) and row[1] != cells]
    raise InputError(
        f"{path}: has no header row. Expected one such as: system,edition,batch,phase,documents_map"
    )


def _parse_row(cells: dict[str, str]) -> PublishedResult:
    cells = {column: cell for column, cell in cells.items() if cell.lower() not in _EMPTY_VALUES}
    scores = {key: _parse_score(key, cell) for key, cell in cells.items() if key in MEASURES}
    if "system" not in cells or not scores:
        raise ValueError("a row needs a system and at least one score")
    edition, batch, round = (_parse_integer(name, cells) for name in ("edition", "batch", "round"))
    if not round and not (edition and batch):
        raise ValueError("a row needs an edition and a batch, or a Synergy round")
    is_evidence = {MEASURES[key].family in EVIDENCE_KEYS for key in scores}
    default_phase = "A" if all(is_evidence) else ""
    track = "Synergy" if round else _parse_phase(cells.get("phase", default_phase))
    if track != "Synergy" and is_evidence != {accepts_evidence(track)}:
        raise ValueError(f"a score is not one of Phase {track}'s; give each phase a separate row")
    key = BoardKey(None, None, round, track) if round else BoardKey(edition, batch, None, track)
    return PublishedResult(cells["system"], key, scores, cells.get("source", ""))


def _parse_phase(cell: str) -> Track:
    phase = cell.upper().removeprefix("PHASE").strip()
    if phase not in get_args(Phase):
        raise ValueError(f"phase is {cell!r}; expected A, A+ or B")
    return cast(Phase, phase)


def _parse_integer(column: str, cells: dict[str, str]) -> int | None:
    if column not in cells:
        return None
    if match := re.fullmatch(r"(\d{1,3})(?:[bB]|[.,]0+)?", cells[column]):
        return int(match[1])
    raise ValueError(f"{column} is {cells[column]!r}; expected an integer")


def _parse_score(column: str, cell: str) -> float:
    # Scores are under 10, so a comma can only be a decimal separator. Snippet MAP can exceed 1.
    if re.fullmatch(r"(?:\d?[.,]\d+|\d)(?:[eE]-\d+|[eE]\+?0+)?", cell):
        value = float(cell.replace(",", "."))
        if value <= 1.00001 or column in ("snippets_map", "snippets_gmap"):
            return value
    raise ValueError(f"{column} is {cell!r}; expected a number from 0 to 1, such as 0.4246")
