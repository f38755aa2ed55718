"""Searches one question's candidates with array arithmetic instead of Lucene.

The arithmetic is BM25Similarity's, in single precision, so a candidate gets Lucene's score. A
ranking differs from Lucene's only where Lucene would return a document that no probe found.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from compression import zstd
from functools import lru_cache
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from bioasq.core.records import Ranking
from bioasq.search.passages import get_document_id
from bioasq.search.rm3 import ExpansionTerms
from bioasq.search.searcher import Searcher

_COUNT_DTYPE = np.dtype("<u2")
# Lucene rounds a length down to one of these (SmallFloat.byte4ToInt): 24 plus a number with four
# significant bits, or any smaller length. 0 is omitted, since an empty entry matches nothing.
_QUANTIZED_LENGTHS = np.array(
    [*range(1, 32), *(24 + (bits << shift) for shift in range(28) for bits in range(8, 16))],
    np.float32,
)


class CandidateIndex(Struct, frozen=True):
    """The documents or passages that the probes found, and every term that a query can contain.

    `packed_counts` has a row for each term and a column for each entry. `expansion_terms` covers
    the entries that can be pseudo-relevance feedback.
    """

    entry_ids: list[str]
    has_passages: bool
    entry_lengths: list[int]
    terms: list[str]
    document_frequencies: list[int]
    packed_counts: bytes
    expansion_terms: dict[str, dict[str, int]]
    index_size: int
    index_totals: tuple[int, int]


def pack_term_counts(terms: Sequence[str], entry_counts: Sequence[Mapping[str, int]]) -> bytes:
    term_rows = {term: row for row, term in enumerate(terms)}
    matrix = np.zeros((len(terms), len(entry_counts)), _COUNT_DTYPE)
    max_count = np.iinfo(_COUNT_DTYPE).max
    for column, counts in enumerate(entry_counts):
        common_terms = counts.keys() & term_rows.keys()
        clipped_counts = np.minimum([counts[term] for term in common_terms], max_count)
        matrix[[term_rows[term] for term in common_terms], column] = clipped_counts
    return zstd.compress(matrix.tobytes(), 1)


class ArraySearcher(Searcher):
    """Replaces both the `Searcher` that was probed and its Lucene index."""

    def __init__(self, candidates: CandidateIndex) -> None:
        self.index: Any = self
        self._entry_ids = candidates.entry_ids
        self._has_passages = candidates.has_passages
        self._index_size = candidates.index_size
        self._term_rows = {term: row for row, term in enumerate(candidates.terms)}
        self._frequencies = np.array(candidates.document_frequencies)
        counts = np.frombuffer(zstd.decompress(candidates.packed_counts), _COUNT_DTYPE)
        self._counts = counts.reshape(len(self._term_rows), len(self._entry_ids))
        self._expansion_terms = {
            entry_id: ExpansionTerms(terms)
            for entry_id, terms in candidates.expansion_terms.items()
        }
        nonempty_count, token_count = candidates.index_totals
        odds = (nonempty_count - self._frequencies + 0.5) / (self._frequencies + 0.5)
        self._idf = np.log(1 + odds).astype(np.float32)
        upper_codes = np.searchsorted(_QUANTIZED_LENGTHS, candidates.entry_lengths, "right")
        self._length_codes = upper_codes.clip(1) - 1
        self._mean_length = np.float32(token_count / max(1, nonempty_count))
        doc_ids = list(map(self.get_document_id, self._entry_ids))
        self._document_codes = np.unique(doc_ids, return_inverse=True)[1]

    def __len__(self) -> int:
        return self._index_size

    def get_document_frequency(self, term: str) -> int:
        return int(self._frequencies[self._term_rows[term]])

    def get_document_id(self, entry_id: str) -> str:
        return get_document_id(entry_id) if self._has_passages else entry_id

    def count_terms(self, entry_ids: Sequence[str]) -> list[Counter[str]]:
        return [self._expansion_terms.get(entry_id) or ExpansionTerms() for entry_id in entry_ids]

    def search_top(self, query: Mapping[str, float], k1: float, b: float, depth: int) -> Ranking:
        scores = self._compute_scores(query, k1, b)
        order = (-scores).argsort(kind="stable")[: np.count_nonzero(scores)]
        if self._has_passages:
            order = order[np.sort(np.unique(self._document_codes[order], return_index=True)[1])]
        top_indices = order[:depth]
        entry_ids = tuple(map(self._entry_ids.__getitem__, top_indices.tolist()))
        return Ranking(entry_ids, tuple(scores[top_indices].tolist()))

    def _compute_scores(
        self, query: Mapping[str, float], k1: float, b: float
    ) -> NDArray[np.float32]:
        rows = np.fromiter(map(self._term_rows.__getitem__, query), np.intp, len(query))
        boosts = np.fromiter(query.values(), np.float32, len(query))
        weights = (boosts * self._idf.take(rows))[:, None]
        counts = self._counts.take(rows, axis=0)
        if k1:
            inverse_norms = _compute_inverse_norms(k1, b, self._mean_length)
            term_scores = counts * inverse_norms.take(self._length_codes)
            term_scores += 1
            np.divide(weights, term_scores, out=term_scores)
            np.subtract(weights, term_scores, out=term_scores)
        else:
            term_scores = weights * (counts > 0)
        return np.add.reduce(term_scores, axis=0, dtype=np.float64).astype(np.float32)


@lru_cache(maxsize=64)
def _compute_inverse_norms(k1: float, b: float, mean_length: np.float32) -> NDArray[np.float32]:
    slope = np.float32(b)
    return 1 / (np.float32(k1) * ((1 - slope) + slope * _QUANTIZED_LENGTHS / mean_length))
