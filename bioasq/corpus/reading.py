"""Parsing source files in worker processes or on a cluster, with the results in file order."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from pathlib import Path

from bioasq.core.cluster import get_cluster
from bioasq.core.files import Source
from bioasq.core.progress import Advance, track_progress
from bioasq.core.workers import count_cores, map_in_processes
from bioasq.corpus.chunking import SourceChunk, split_source
from bioasq.corpus.entries import ParsedItem
from bioasq.corpus.sources import get_size

type ParsedBatch = Sequence[ParsedItem]

# Below this, starting processes takes longer than parsing.
_MIN_PARALLEL_BYTES = 4 * 2**20
# A single process stores all results, and cannot keep up with more workers.
_MAX_WORKERS = 4
# For a file that one worker parses entirely, both on disk and trimmed. NLM's files are smaller.
_MAX_WORKER_FILE_BYTES = 128 * 2**20
_BATCH_SIZE = 1000


def read_sources(files: Sequence[Source]) -> Generator[ParsedBatch]:
    """Yield batches of parsed items, and the batch `[EndOfSource()]` after each file."""
    sizes = list(map(get_size, files))
    is_parallel = count_cores() > 1 and sum(sizes) >= _MIN_PARALLEL_BYTES
    worker_count = min(count_cores(), _MAX_WORKERS) if is_parallel else 0
    parse_locally = partial(map_in_processes, SourceChunk.try_parse, worker_count=worker_count)
    has_small_files_only = max(sizes, default=0) <= _MAX_WORKER_FILE_BYTES and all(
        isinstance(file, Path) for file in files
    )
    with track_progress("Reading", sum(sizes)) as advance:
        if cluster := get_cluster():
            yield from _parse_in_chunks(files, partial(cluster.map, SourceChunk.try_parse), advance)
        elif len(files) > worker_count > 0 and has_small_files_only:
            # Each worker decompresses its file, which avoids sending XML between processes.
            results = map_in_processes(_parse_file, files, worker_count, tasks_per_worker=2)
            for file, size, batches in zip(files, sizes, results, strict=True):
                yield from batches or _parse_in_chunks([file], parse_locally, lambda _: None)
                advance(size)
        else:
            yield from _parse_in_chunks(files, parse_locally, advance)


def _parse_file(file: Source) -> Sequence[ParsedBatch] | None:
    """None if `file` is malformed, or exceeds `_MAX_WORKER_FILE_BYTES` once trimmed."""
    batches: list[list[ParsedItem]] = []
    remaining_bytes, follows_marker = _MAX_WORKER_FILE_BYTES, True
    for chunk, _ in split_source(file):
        chunk = chunk.trim()
        remaining_bytes -= len(chunk.content)
        if remaining_bytes < 0 or (batch := chunk.try_parse()) is None:
            return None
        # Larger batches are faster to store, but an end marker must be a separate batch.
        if chunk.content and not follows_marker and len(batches[-1]) < _BATCH_SIZE:
            batches[-1] += batch
        else:
            batches.append(list(batch))
        follows_marker = not chunk.content
    return batches


def _parse_in_chunks(
    files: Sequence[Source],
    parse_chunks: Callable[[Iterator[SourceChunk]], Iterator[ParsedBatch | None]],
    advance: Advance,
) -> Iterator[ParsedBatch]:
    untrimmed_chunks: deque[SourceChunk] = deque()

    def iter_trimmed_chunks() -> Iterator[SourceChunk]:
        for file in files:
            previous_offset = 0
            for chunk, offset in split_source(file):
                untrimmed_chunks.append(chunk)
                yield chunk.trim()
                advance(offset - previous_offset)
                previous_offset = offset

    for batch in parse_chunks(iter_trimmed_chunks()):
        chunk = untrimmed_chunks.popleft()
        # Only the untrimmed chunk shows whether the file is malformed, and at which line.
        yield chunk.parse() if batch is None else batch
