"""Indexing texts in shards, which worker processes build and commit independently."""

import math
import shutil
import sqlite3
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from bioasq.core import lucene
from bioasq.core.progress import track_progress
from bioasq.core.workers import count_cores, map_in_processes
from bioasq.corpus.manifest import RECORDS_FILE
from bioasq.corpus.texts import TextReader

SHARDS_DIRECTORY = "shards"
# Of compressed text, which is about 200,000 records.
_SHARD_BYTES = 80 * 2**20
# Below this, warming up several JVMs takes longer than indexing.
_MIN_PARALLEL_BYTES = 32 * 2**20
# Each worker takes about 0.5 GB. Additional cores are used as threads within the workers.
_MAX_WORKERS = 4


class _ShardTask(NamedTuple):
    generation_directory: Path
    start_offset: int
    end_offset: int
    thread_count: int

    @property
    def directory(self) -> Path:
        name = f"{self.start_offset}-{self.end_offset}"
        return self.generation_directory / SHARDS_DIRECTORY / name


def build_shards(generation_directory: Path, start_offset: int, end_offset: int) -> list[Path]:
    """Index the current texts between two offsets. Existing shards are reused."""
    byte_count = end_offset - start_offset
    worker_count = min(count_cores(), _MAX_WORKERS) if byte_count >= _MIN_PARALLEL_BYTES else 1
    shard_count = worker_count * math.ceil(byte_count / (worker_count * _SHARD_BYTES))
    reader = TextReader(generation_directory.parent)
    tasks = [
        _ShardTask(generation_directory, *offsets, count_cores() // worker_count)
        for offsets in pairwise(reader.split_range(start_offset, end_offset, shard_count))
    ]
    for task in tasks:
        discard_legacy_index(task.directory)
    pending_tasks = [task for task in tasks if not task.directory.exists()]
    process_count = worker_count if worker_count > 1 else 0
    with track_progress("Indexing", len(pending_tasks)) as advance:
        for _ in map_in_processes(_build_shard, pending_tasks, process_count, tasks_per_worker=1):
            advance(1)
    return [task.directory for task in tasks]


def discard_legacy_index(index_directory: Path) -> None:
    """Delete `index_directory` if an older Lucene major version created it."""
    if lucene.needs_migration(index_directory):
        # Renamed first, since a resumed build would treat a partly deleted index as complete.
        partial_directory = index_directory.with_suffix(".part")
        shutil.rmtree(partial_directory, ignore_errors=True)
        index_directory.rename(partial_directory)
        shutil.rmtree(partial_directory)


def _build_shard(task: _ShardTask) -> None:
    partial_directory = task.directory.with_suffix(".part")
    shutil.rmtree(partial_directory, ignore_errors=True)
    reader = TextReader(task.generation_directory.parent)
    with closing(sqlite3.connect(task.generation_directory / RECORDS_FILE)) as database:
        batches = reader.iter_batches(database, task.start_offset, task.end_offset)
        documents = (list(batch.documents.values()) for batch in batches)
        lucene.create_index(partial_directory, documents, task.thread_count)
    partial_directory.rename(task.directory)
