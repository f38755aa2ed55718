"""The next generation of a corpus, while it is built. It resumes after the last complete file."""

import os
import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from itertools import takewhile
from pathlib import Path

import msgspec
from msgspec import Struct

from bioasq.core import lucene
from bioasq.core.files import Source
from bioasq.core.log import logger
from bioasq.corpus import table
from bioasq.corpus.entries import EndOfSource
from bioasq.corpus.manifest import (
    INDEX_DIRECTORY,
    RECORDS_FILE,
    TEXTS_FILE,
    Manifest,
    get_generation_directory,
)
from bioasq.corpus.merging import EntryMerger, IngestCounts
from bioasq.corpus.nlm_files import get_release_order
from bioasq.corpus.reading import read_sources
from bioasq.corpus.releases import merge_release_rows
from bioasq.corpus.shards import SHARDS_DIRECTORY, build_shards, discard_legacy_index
from bioasq.corpus.texts import TextWriter

type NewFiles = Sequence[tuple[Source, str]]  # Each file with its checksum.


class IngestCheckpoint(Struct):
    """Committed in the same transaction as a file's records, so that the two are consistent."""

    generation: int
    label: str | None
    text_bytes: int
    checksums: list[str] = []
    tally: IngestCounts = msgspec.field(default_factory=IngestCounts)


class StagingArea:
    def __init__(
        self, corpus_directory: Path, previous: Manifest, label: str | None, checksums: list[str]
    ) -> None:
        """Resume from the stored checkpoint if its checksums are a prefix of `checksums`."""
        generation = previous.generation + 1
        self.directory = get_generation_directory(corpus_directory, generation)
        self._previous = previous
        self._previous_directory = get_generation_directory(corpus_directory, previous.generation)
        self._texts_path = corpus_directory / TEXTS_FILE
        checkpoint = self._load_checkpoint()
        if (
            checkpoint
            and (checkpoint.generation, checkpoint.label) == (generation, label)
            and checkpoint.checksums == checksums[: (ingested_count := len(checkpoint.checksums))]
        ):
            logger.info(f"Resuming after {ingested_count:,} of {len(checksums):,} files.")
            self.checkpoint = checkpoint
        else:
            self.checkpoint = IngestCheckpoint(generation, label, previous.text_bytes)
            self._reset_directory()
        with self._texts_path.open("ab") as stream:
            stream.truncate(self.checkpoint.text_bytes)
        self.database = sqlite3.connect(self.directory / RECORDS_FILE)
        self.database.execute("PRAGMA cache_size = -262144")
        if len(self.checkpoint.checksums) < len(checksums):
            # An existing index would have been built from fewer files.
            self._delete_index()

    def ingest_files(self, files: NewFiles, labels: list[str]) -> None:
        """Store the records of `files`, and commit a checkpoint after each file."""
        checkpoint, rows_path = self.checkpoint, self.directory / "waiting.sqlite"
        batches = read_sources([source for source, _ in files])
        with self._texts_path.open("ab") as stream, closing(batches):
            writer, start_offset = TextWriter(stream), self._previous.text_bytes
            merger = EntryMerger(
                self.database, writer, labels, checkpoint.label, start_offset, checkpoint.tally
            )
            for source, checksum in files:
                file_batches = takewhile(lambda batch: batch != [EndOfSource()], batches)
                for entries in merge_release_rows(file_batches, rows_path):
                    merger.apply_entries(entries, get_release_order(source.name))
                writer.sync()
                checkpoint.text_bytes = writer.byte_count
                checkpoint.checksums.append(checksum)
                self.commit()

    def commit(self) -> None:
        content = msgspec.json.encode(self.checkpoint)
        self.database.execute("DELETE FROM draft")
        self.database.execute("INSERT INTO draft VALUES (?)", [content])
        self.database.commit()

    def close(self) -> None:
        self.database.close()

    def build_index(self, expected_count: int) -> None:
        """Build this generation's Lucene index, and check it has `expected_count` documents."""
        index_directory = self.directory / INDEX_DIRECTORY
        partial_directory = index_directory.with_suffix(".part")
        try:
            discard_legacy_index(index_directory)
            if not index_directory.exists():
                self._write_index(partial_directory)
                if (document_count := lucene.count_documents(partial_directory)) != expected_count:
                    raise lucene.CorruptIndexError(
                        f"the index holds {document_count:,} of {expected_count:,} documents"
                    )
                partial_directory.rename(index_directory)
        except lucene.CorruptIndexError:
            self._delete_index()
            raise
        finally:
            shutil.rmtree(partial_directory, ignore_errors=True)
        shutil.rmtree(self.directory / SHARDS_DIRECTORY, ignore_errors=True)

    def _write_index(self, output_directory: Path) -> None:
        """The previous index, without the outdated documents and with the new ones."""
        shutil.rmtree(output_directory, ignore_errors=True)
        output_directory.mkdir()
        previous_index = self._previous_directory / INDEX_DIRECTORY
        if lucene.needs_migration(previous_index):
            logger.info("Migrating the index from an older Lucene version: reindexing all texts.")
            shards = build_shards(self.directory, 0, self.checkpoint.text_bytes)
            lucene.update_index(output_directory, (), shards)
            return
        shards = build_shards(self.directory, self._previous.text_bytes, self.checkpoint.text_bytes)
        # Lucene's files are immutable, so generations can share them through hard links.
        for path in previous_index.iterdir() if self._previous.generation else ():
            if path.name != "write.lock":
                try:
                    os.link(path, output_directory / path.name)
                except OSError:
                    shutil.copyfile(path, output_directory / path.name)
        outdated_ids = (doc_id for (doc_id,) in self.database.execute("SELECT id FROM outdated"))
        lucene.update_index(output_directory, outdated_ids, shards)

    def _delete_index(self) -> None:
        for name in (INDEX_DIRECTORY, SHARDS_DIRECTORY):
            shutil.rmtree(self.directory / name, ignore_errors=True)

    def _load_checkpoint(self) -> IngestCheckpoint | None:
        if not (self.directory / RECORDS_FILE).exists():
            return None
        try:
            with closing(sqlite3.connect(self.directory / RECORDS_FILE)) as database:
                (content,) = database.execute("SELECT progress FROM draft").fetchone()
            checkpoint = msgspec.json.decode(content, type=IngestCheckpoint)
            stored_bytes = self._texts_path.stat().st_size
        except sqlite3.Error, TypeError, msgspec.DecodeError, FileNotFoundError:
            return None
        return checkpoint if checkpoint.text_bytes <= stored_bytes else None

    def _reset_directory(self) -> None:
        shutil.rmtree(self.directory, ignore_errors=True)
        self.directory.mkdir()
        if self._previous.generation:
            shutil.copyfile(self._previous_directory / RECORDS_FILE, self.directory / RECORDS_FILE)
        with closing(sqlite3.connect(self.directory / RECORDS_FILE)) as database:
            table.create_tables(database)
            database.executescript(
                "DROP TABLE IF EXISTS draft; CREATE TABLE draft (progress BLOB);"
                "DROP TABLE IF EXISTS outdated; CREATE TABLE outdated (id TEXT)"
            )
