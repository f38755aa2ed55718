"""Merging the rows of a CORD-19 release into one record per `cord_uid`, in any row order."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import batched, groupby, starmap
from pathlib import Path

from msgspec.structs import astuple

from bioasq.corpus.cord19 import classify_row, has_words
from bioasq.corpus.entries import (
    Cord19Row,
    DroppedRecord,
    EndOfRelease,
    Entry,
    ParsedItem,
    SourceRecord,
)

_BATCH_SIZE = 2000


def merge_release_rows(
    batches: Iterable[Sequence[ParsedItem]], temporary_path: Path
) -> Iterator[Sequence[Entry]]:
    """Buffer CORD-19 rows in `temporary_path` until their release ends; pass entries through."""
    temporary_path.unlink(missing_ok=True)
    with closing(sqlite3.connect(temporary_path)) as database:
        database.executescript(
            "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            "PRAGMA cache_size = -65536; CREATE TABLE papers (id, title, abstract, has_identifier,"
            " drop_reason); CREATE INDEX by_id ON papers (id)"
        )
        for batch in batches:
            values = (astuple(item) for item in batch if isinstance(item, Cord19Row))
            database.executemany("INSERT INTO papers VALUES (?, ?, ?, ?, ?)", values)
            yield [item for item in batch if isinstance(item, Entry)]
            if batch and isinstance(batch[-1], EndOfRelease):
                rows = starmap(Cord19Row, database.execute("SELECT * FROM papers ORDER BY id"))
                yield from batched(_merge_duplicates(rows), _BATCH_SIZE, strict=False)
                database.execute("DELETE FROM papers")
    temporary_path.unlink()


def _merge_duplicates(sorted_rows: Iterable[Cord19Row]) -> Iterator[Entry]:
    for doc_id, group in groupby(sorted_rows, lambda row: row.id):
        if not doc_id:
            yield from (DroppedRecord("no id") for _ in group)
            continue
        rows = list(group)
        yield from [DroppedRecord("merged with another row of its cord_uid")] * (len(rows) - 1)
        row = _select_best_row(rows) if len(rows) > 1 else rows[0]
        if row.drop_reason:
            yield DroppedRecord(row.drop_reason)
        else:
            yield SourceRecord(doc_id, row.title, row.abstract, is_cord19=True)


def _select_best_row(rows: list[Cord19Row]) -> Cord19Row:
    """Prefer a row that is usable by itself; otherwise fill in its title and identifier."""
    if all(row.drop_reason for row in rows):
        titles = [row.title for row in rows if has_words(row.title)]
        longest_title = max(titles, key=lambda title: (len(title), title), default="")
        has_identifier = any(row.has_identifier for row in rows)
        rows = [
            classify_row(
                row.id,
                row.title if has_words(row.title) else longest_title,
                row.abstract,
                has_identifier,
            )
            for row in rows
        ]
    # The texts break ties, so the result does not depend on the order of the rows.
    return max(
        rows, key=lambda row: (not row.drop_reason, len(row.abstract), row.abstract, row.title)
    )
