"""The records table: for each id, the location of its newest text and its snapshot mask."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

# Bit 0 of a snapshot mask is for unlabeled files, and SQLite's 64-bit integers are signed.
UNLABELED_BIT = 1
MAX_SNAPSHOTS = 62


class RecordRow(NamedTuple):
    """The columns of `records`, in order."""

    id: str
    location: int
    fingerprint: bytes
    snapshot_mask: int
    entry_date: int
    version: int
    revision_date: int


def get_snapshot_bit(labels: Iterable[str], label: str | None) -> int:
    return UNLABELED_BIT if label is None else 2 << list(labels).index(label)


def create_tables(database: sqlite3.Connection) -> None:
    database.execute(
        "CREATE TABLE IF NOT EXISTS records (id TEXT PRIMARY KEY, place INTEGER, fingerprint BLOB,"
        " snapshots INTEGER, entered INTEGER, version INTEGER, revised INTEGER) WITHOUT ROWID"
    )
    database.execute(
        "CREATE TABLE IF NOT EXISTS deletions (snapshot INTEGER, id TEXT, version INTEGER,"
        " file INTEGER, PRIMARY KEY (snapshot, id, version, file)) WITHOUT ROWID"
    )


def read_rows(database: sqlite3.Connection, ids: Iterable[str]) -> dict[str, RecordRow]:
    query = "SELECT * FROM records WHERE id IN (SELECT value FROM json_each(?))"
    return {row[0]: RecordRow(*row) for row in database.execute(query, (json.dumps(list(ids)),))}


def read_locations(database: sqlite3.Connection, ids: Iterable[str]) -> set[int]:
    query = "SELECT place FROM records WHERE id IN (SELECT value FROM json_each(?))"
    return {location for (location,) in database.execute(query, (json.dumps(list(ids)),))}


def write_rows(
    database: sqlite3.Connection, rows: Iterable[RecordRow], deleted_ids: Iterable[str]
) -> None:
    database.executemany("DELETE FROM records WHERE id = ?", ((doc_id,) for doc_id in deleted_ids))
    database.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def count_by_mask_and_month(database: sqlite3.Connection) -> Counter[tuple[int, int]]:
    """The number of records for each snapshot mask and entry month (YYYYMM)."""
    # GROUP BY would sort every row in a temporary file.
    return Counter(database.execute("SELECT snapshots, entered / 100 FROM records"))
