"""Applying entries to the records table: each id keeps its newest text and all its snapshots."""

import json
import re
import sqlite3
from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b

from msgspec import Struct

from bioasq.core.files import get_natural_sort_key
from bioasq.corpus import table
from bioasq.corpus.cord19 import has_words
from bioasq.corpus.entries import Deletion, DroppedRecord, Entry, SourceRecord
from bioasq.corpus.table import UNLABELED_BIT, RecordRow
from bioasq.corpus.texts import DOCUMENTS_PER_BLOCK, TextWriter

MAX_ID_LENGTH = 256


class IngestCounts(Struct):
    """`read` is the sum of `kept`, `replaced`, `unchanged` and the counts in `dropped`."""

    read: int = 0
    kept: int = 0
    replaced: int = 0
    unchanged: int = 0
    deleted: int = 0
    without_abstract: int = 0
    dropped: dict[str, int] = {}
    not_deleted: dict[str, int] = {}

    def __post_init__(self) -> None:
        self.dropped, self.not_deleted = Counter(self.dropped), Counter(self.not_deleted)


class EntryMerger:
    """Applies the entries of snapshot `label` (None for unlabeled files) in file order.

    The ids whose previous text is replaced or deleted are added to the table `outdated`.
    """

    def __init__(
        self,
        database: sqlite3.Connection,
        writer: TextWriter,
        labels: Sequence[str],
        label: str | None,
        previous_text_bytes: int,
        counts: IngestCounts,
    ) -> None:
        self._database = database
        self._writer = writer
        self._counts = counts
        self._first_new_location = previous_text_bytes * DOCUMENTS_PER_BLOCK
        self._snapshot_bit = table.get_snapshot_bit(labels, label)
        self._later_snapshots_mask = sum(
            table.get_snapshot_bit(labels, other_label)
            for other_label in labels
            if label is not None and _is_later_label(other_label, label)
        )

    def apply_entries(self, entries: Sequence[Entry], release_order: int) -> None:
        """`release_order` is the position of their file among NLM's files, or 0."""
        if release_order:
            entries = self._apply_later_deletions(entries, release_order)
        for entry in entries:
            if isinstance(entry, DroppedRecord):
                self._counts.read += 1
                self._counts.dropped[entry.reason] += 1
        changes = [entry for entry in entries if not isinstance(entry, DroppedRecord)]
        old_rows = table.read_rows(self._database, (entry.id for entry in changes))
        new_rows = dict(old_rows)
        for entry in changes:
            row = new_rows.pop(entry.id, None)
            if isinstance(entry, Deletion):
                row = self._apply_deletion(entry, row)
            else:
                row = self._apply_record(entry, row)
            if row:
                new_rows[entry.id] = row
        changed_rows = (row for row in new_rows.values() if row != old_rows.get(row.id))
        table.write_rows(self._database, changed_rows, old_rows.keys() - new_rows.keys())
        outdated_ids = (
            (doc_id,)
            for doc_id, row in old_rows.items()
            if row.location < self._first_new_location
            and (doc_id not in new_rows or new_rows[doc_id].location != row.location)
        )
        self._database.executemany("INSERT INTO outdated VALUES (?)", outdated_ids)

    def _apply_later_deletions(self, entries: Sequence[Entry], release_order: int) -> list[Entry]:
        """A file that is indexed out of order must not restore records that later files deleted."""
        database, bit = self._database, self._snapshot_bit
        deletions = (entry for entry in entries if isinstance(entry, Deletion))
        rows = ((bit, deletion.id, deletion.version, release_order) for deletion in deletions)
        database.executemany("INSERT OR IGNORE INTO deletions VALUES (?, ?, ?, ?)", rows)
        if not database.execute("SELECT 1 FROM deletions LIMIT 1").fetchone():
            return list(entries)
        query = (
            "SELECT id, max(version) FROM deletions WHERE snapshot = ? AND file > ?"
            " AND id IN (SELECT value FROM json_each(?)) GROUP BY id"
        )
        doc_ids = [entry.id for entry in entries if isinstance(entry, SourceRecord)]
        versions = dict(database.execute(query, (bit, release_order, json.dumps(doc_ids))))
        return [
            DroppedRecord("a later file deletes it")
            if isinstance(entry, SourceRecord) and entry.version <= versions.get(entry.id, 0)
            else entry
            for entry in entries
        ]

    def _apply_record(self, record: SourceRecord, old_row: RecordRow | None) -> RecordRow | None:
        self._counts.read += 1
        if drop_reason := _get_drop_reason(record):
            self._counts.dropped[drop_reason] += 1
            return old_row
        text = f"{record.title}\0{record.abstract}".encode()
        # Salted, since the same text is indexed differently if it comes from CORD-19.
        fingerprint = blake2b(text, digest_size=8, salt=b"cord19" * record.is_cord19).digest()
        revision = (record.version, record.revision_date)
        if old_row is None:
            self._counts.kept += 1
            self._counts.without_abstract += not record.abstract
            location = self._writer.append_record(record)
            return RecordRow(
                record.id, location, fingerprint, self._snapshot_bit, record.entry_date, *revision
            )
        row = old_row._replace(
            snapshot_mask=old_row.snapshot_mask | self._snapshot_bit,
            entry_date=min(filter(None, (old_row.entry_date, record.entry_date)), default=0),
        )
        if fingerprint == old_row.fingerprint:
            self._counts.unchanged += 1
            revision = max(revision, (old_row.version, old_row.revision_date))
        elif self._is_older(record, old_row):
            self._counts.dropped["a newer text is stored"] += 1
            return row
        else:
            self._counts.replaced += 1
            row = row._replace(location=self._writer.append_record(record), fingerprint=fingerprint)
        return row._replace(version=revision[0], revision_date=revision[1])

    def _is_older(self, record: SourceRecord, row: RecordRow) -> bool:
        if record.version != row.version:
            return record.version < row.version
        if record.revision_date and row.revision_date and record.revision_date != row.revision_date:
            return record.revision_date < row.revision_date
        return bool(row.snapshot_mask & self._later_snapshots_mask)

    def _apply_deletion(self, deletion: Deletion, row: RecordRow | None) -> RecordRow | None:
        if row is None:
            self._counts.not_deleted["not in the corpus"] += 1
            return None
        if deletion.version < row.version:
            self._counts.not_deleted["a later version is stored"] += 1
            return row
        # The questions of another snapshot were written when this record existed.
        if remaining_mask := row.snapshot_mask & ~(self._snapshot_bit | UNLABELED_BIT):
            self._counts.not_deleted["another snapshot holds it"] += 1
            return row._replace(snapshot_mask=remaining_mask)
        self._counts.deleted += 1
        return None


def _get_drop_reason(record: SourceRecord) -> str | None:
    if not record.id:
        return "no id"
    if len(record.id) > MAX_ID_LENGTH or not record.id.isprintable():
        return f"id is unprintable or over {MAX_ID_LENGTH} characters"
    if not (has_words(record.title) or has_words(record.abstract)):
        return "no title or abstract"
    return None


def _is_later_label(label: str, reference_label: str) -> bool:
    """Labels are ordered only if they differ in their numbers alone, as 2022 and 2023 do."""
    is_comparable = re.sub(r"\d+", "0", label) == re.sub(r"\d+", "0", reference_label)
    return is_comparable and get_natural_sort_key(label) > get_natural_sort_key(reference_label)
