"""The int8 embeddings of a corpus, in shards that follow its append-only text store.

A shard is stored under the byte offset at which its texts start, and holds the next shard's offset.
Encoding can therefore resume at any shard, and a corpus update only appends shards.
"""

from collections.abc import Callable, Iterator

import numpy as np
from msgspec import Struct, field

from bioasq.core.cache import Cache
from bioasq.core.progress import track_progress
from bioasq.core.records import Document
from bioasq.corpus.corpus import Corpus
from bioasq.corpus.manifest import VECTORS_DIRECTORY

_ENCODED_OFFSET_KEY = "reached"


class _Shard(Struct, frozen=True):
    """`locations` are those of the documents in the text store, as int64."""

    end: int
    locations: bytes = field(name="places")
    vectors: bytes


class VectorIndex:
    def __init__(
        self, corpus: Corpus, key: str, embed: Callable[[list[Document]], np.ndarray]
    ) -> None:
        """`key` identifies the model and settings that `embed` uses."""
        self._corpus, self._key, self._embed = corpus, key, embed
        # Encoding can take days, so a corrupt file is never deleted automatically.
        self._store = Cache(corpus.directory / VECTORS_DIRECTORY, disposable=False)

    def get_missing_fraction(self) -> float:
        return max(0.0, 1 - self._read_encoded_offset() / self._corpus.text_bytes)

    def encode_missing(self) -> None:
        for shard in self._iter_shards(self._read_encoded_offset(), "Encoding documents"):
            self._store.put(self._key, {_ENCODED_OFFSET_KEY: shard.end})

    def search_nearest(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The locations and cosines of each query's `count` nearest texts, outdated ones included.

        The search is exact: one scan serves a batch, so an approximate index would save little.
        """
        from usearch.index import MetricKind, search

        locations: np.ndarray = np.empty((len(queries), 0), np.int64)
        cosines: np.ndarray = np.empty((len(queries), 0))
        for shard in self._iter_shards(0, "Searching vectors"):
            shard_locations = np.frombuffer(shard.locations, "<i8")
            if not (row_count := len(shard_locations)):
                continue
            vectors = np.frombuffer(shard.vectors, np.int8).reshape(row_count, -1)
            hits = search(vectors, queries, min(count, row_count), MetricKind.Cos, exact=True)
            locations = np.hstack([locations, shard_locations[np.atleast_2d(hits.keys)]])
            cosines = np.hstack([cosines, 1 - np.atleast_2d(hits.distances)])
            top_columns = np.argsort(-cosines, axis=1, kind="stable")[:, :count]
            locations = np.take_along_axis(locations, top_columns, 1)
            cosines = np.take_along_axis(cosines, top_columns, 1)
        return locations, cosines

    def _iter_shards(self, offset: int, description: str) -> Iterator[_Shard]:
        with track_progress(description, self._corpus.text_bytes - offset) as advance:
            while offset < self._corpus.text_bytes:
                shard = self._get_or_encode_shard(offset)
                yield shard
                advance(shard.end - offset)
                offset = shard.end

    def _get_or_encode_shard(self, offset: int) -> _Shard:
        def encode_shard(_: list[int]) -> list[_Shard]:
            documents, end = next(self._corpus.iter_blocks(offset))
            vectors = self._embed(list(documents.values())).tobytes() if documents else b""
            return [_Shard(end, np.array(list(documents), "<i8").tobytes(), vectors)]

        return self._store.get_or_compute(self._key, [str(offset)], _Shard, encode_shard)[0]

    def _read_encoded_offset(self) -> int:
        if not self._store.get_path(self._key).exists():
            return 0
        entries = self._store.get(self._key, [_ENCODED_OFFSET_KEY], int)
        return int(entries.get(_ENCODED_OFFSET_KEY, 0))
