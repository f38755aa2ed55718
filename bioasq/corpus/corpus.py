"""Read access to a built corpus. Only its `index` needs Java."""

import math
import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from bioasq.core.errors import InputError
from bioasq.core.log import logger
from bioasq.core.lucene import LuceneError, LuceneIndex
from bioasq.core.progress import track_progress
from bioasq.core.records import BaseQuestion, Document
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.corpus import table
from bioasq.corpus.editions import Scope, resolve_scope
from bioasq.corpus.manifest import (
    INDEX_DIRECTORY,
    MANIFEST_FILE,
    RECORDS_FILE,
    TEXTS_FILE,
    Manifest,
    create_corruption_error,
    get_corpus_directory,
    get_generation_directory,
    read_manifest,
)
from bioasq.corpus.texts import DocumentBatch, TextReader, filter_current


class Corpus:
    """`version` changes whenever the documents or snapshots do."""

    def __init__(self, workspace: WorkspaceDirectory, directory: Path, manifest: Manifest) -> None:
        self.name = directory.name
        self.directory = directory
        self.generation_directory = get_generation_directory(directory, manifest.generation)
        self.version = manifest.version
        self.snapshots = manifest.snapshots
        self.text_bytes = manifest.text_bytes
        self.missing_files_warning = manifest.format_missing_files()
        self._workspace = workspace
        self._manifest = manifest
        self._reader = TextReader(directory)
        self._indexes: dict[Path, LuceneIndex] = {}
        try:
            if (directory / TEXTS_FILE).stat().st_size < manifest.text_bytes:
                raise create_corruption_error(directory, f"{TEXTS_FILE} is truncated")
            records_path = (self.generation_directory / RECORDS_FILE).resolve()
            uri = f"{records_path.as_uri()}?mode=ro&immutable=1"
            self._database = sqlite3.connect(uri, uri=True, check_same_thread=False)
        except (FileNotFoundError, sqlite3.Error) as error:
            raise create_corruption_error(directory, error) from None
        weakref.finalize(self, self._database.close)

    @classmethod
    def open(cls, workspace: WorkspaceDirectory, name: str) -> Self:
        directory = get_corpus_directory(workspace, name)
        if manifest := read_manifest(directory):
            return cls(workspace, directory, manifest)
        state = "is unfinished" if directory.exists() else "does not exist"
        option = "" if name == workspace.config.corpus else f" --corpus {name}"
        names = sorted(path.parent.name for path in workspace.corpora.glob(f"*/{MANIFEST_FILE}"))
        raise InputError(
            f"The corpus {name!r} {state} in {workspace.corpora}. Build it with "
            f"`bioasq index SOURCE...{option}`."
            + (f" Finished corpora: {', '.join(names)}." if names else "")
        )

    def __len__(self) -> int:
        return self._manifest.documents

    def documents(self, ids: Iterable[str]) -> dict[str, Document]:
        """The documents by id, in the order of `ids`. Unknown ids are omitted."""
        ids = list(ids)
        rows = self._read_rows(ids)
        documents = self._reader.read_documents(row.location for row in rows.values())
        # By the stored id, so that a corrupt location never yields another document's text.
        documents_by_id = {document.id: document for document in documents.values()}
        return {doc_id: documents_by_id[doc_id] for doc_id in ids if doc_id in documents_by_id}

    def get_scope(self, question: BaseQuestion) -> Scope | None:
        """The documents that are visible to `question`; None if all of them are."""
        scope = resolve_scope(question, self.snapshots, self._workspace)
        return scope if self.count_hidden(scope) else None

    def count_hidden(self, scope: Scope | None) -> int:
        """The number of documents outside `scope`."""
        if scope and scope.snapshot:
            return len(self) - self.snapshots[scope.snapshot]
        count_by_month, cutoff_month = self._manifest.entered_by_month, _get_cutoff_month(scope)
        return sum(count for month, count in count_by_month.items() if month >= cutoff_month)

    def log_scope(self, scope: Scope | None) -> None:
        """Report missing files and hidden documents, so that none are excluded silently."""
        if self.missing_files_warning:
            logger.warning(self.missing_files_warning)
        if scope:
            visible_count = len(self) - self.count_hidden(scope)
            logger.info(f"Searching {scope}: {visible_count:,} of {len(self):,} documents.")

    def filter_visible(self, ids: Iterable[str], scope: Scope | None) -> set[str]:
        """The `ids` that are in the corpus and in `scope`."""
        rows = self._read_rows(ids).values()
        if scope and scope.snapshot:
            bit = table.get_snapshot_bit(self.snapshots, scope.snapshot)
            return {row.id for row in rows if row.snapshot_mask & bit}
        cutoff_month = _get_cutoff_month(scope)
        return {row.id for row in rows if row.entry_date // 100 < cutoff_month}

    def iter_batches(self, description: str) -> Iterator[list[Document]]:
        """Yield all documents in batches, and report progress under `description`."""
        start_offset = 0
        with track_progress(description, self.text_bytes) as advance:
            for documents, end_offset in self.iter_blocks(0):
                yield list(documents.values())
                advance(end_offset - start_offset)
                start_offset = end_offset

    def iter_blocks(self, start_offset: int) -> Iterator[DocumentBatch]:
        """Yield the current documents that are stored from `start_offset` on."""
        return self._reader.iter_batches(self._database, start_offset, self.text_bytes)

    def get_ids_by_location(self, locations: Iterable[int]) -> dict[int, str]:
        """The document id by location, omitting texts that have been replaced or deleted."""
        documents = filter_current(self._database, self._reader.read_documents(locations))
        return {location: document.id for location, document in documents.items()}

    @property
    def index(self) -> LuceneIndex:
        return self.open_index(self.generation_directory / INDEX_DIRECTORY)

    def open_index(self, index_directory: Path) -> LuceneIndex:
        try:
            if index_directory not in self._indexes:
                self._indexes[index_directory] = LuceneIndex(index_directory)
            return self._indexes[index_directory]
        except LuceneError as error:
            self.check_unchanged()
            raise create_corruption_error(self.directory, error) from None

    def check_unchanged(self) -> None:
        """Raise if `bioasq index` has replaced this generation, which explains a read failure."""
        if read_manifest(self.directory) != self._manifest:
            raise InputError(
                f"{self.directory}: `bioasq index` changed the corpus while it was being read. "
                "Run the command again."
            ) from None

    def _read_rows(self, ids: Iterable[str]) -> dict[str, table.RecordRow]:
        try:
            return table.read_rows(self._database, ids)
        except sqlite3.DatabaseError as error:
            raise create_corruption_error(self.directory, error) from None


def _get_cutoff_month(scope: Scope | None) -> float:
    """The first month outside `scope`, as YYYYMM."""
    cutoff_date = scope.entered_before if scope else None
    return cutoff_date.year * 100 + cutoff_date.month if cutoff_date else math.inf
