"""RM3 query expansion (Abdul-Jaleel and others, 2004), with Anserini's choice of terms.

This module is independent of Lucene and of the source of the feedback.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice

_VALID_TERM = re.compile(r"[a-z0-9]{2,20}")
# A term in a larger fraction of the documents is treated as a stop word.
_MAX_DOCUMENT_FRACTION = 0.1


class ExpansionTerms(Counter[str]):
    """The precomputed output of `iter_expansion_terms`, in order, for a frequently used text."""


def iter_expansion_terms(
    counts: Mapping[str, int], document_frequency: Callable[[str], int], corpus_size: int
) -> Iterator[tuple[str, int]]:
    """The terms that RM3 may add, by descending count. Lazy, since `document_frequency` is slow."""
    if isinstance(counts, ExpansionTerms):
        return iter(counts.items())
    return (
        (term, counts[term])
        for term in _sort_by_weight(counts)
        if _VALID_TERM.fullmatch(term)
        and document_frequency(term) / corpus_size <= _MAX_DOCUMENT_FRACTION
    )


def expand_query(
    query: Mapping[str, float],
    feedback: Iterable[tuple[Mapping[str, int], float]],
    document_frequency: Callable[[str], int],
    corpus_size: int,
    fb_terms: int,
    original_query_weight: float,
) -> dict[str, float]:
    """weight(t) = w * P(t | query) + (1 - w) * P(t | feedback), with w `original_query_weight`.

    `feedback` pairs each text's term counts with its weight, such as its first-pass score. Each
    text is cut to its `fb_terms` most frequent valid terms, and so is their weighted mixture.
    """
    mixture: dict[str, float] = {}
    for counts, weight in feedback:
        terms = iter_expansion_terms(counts, document_frequency, corpus_size)
        top_counts = dict(islice(terms, fb_terms))
        total = sum(top_counts.values())
        for term, count in top_counts.items():
            mixture[term] = mixture.get(term, 0.0) + weight * (count / total)
    original = _normalize_weights(query.items())
    top_terms = _sort_by_weight(mixture)[:fb_terms]
    expansion = _normalize_weights((term, mixture[term]) for term in top_terms)
    if not expansion:
        return original
    return {
        term: original_query_weight * original.get(term, 0)
        + (1 - original_query_weight) * expansion.get(term, 0)
        for term in original | expansion
    }


def _sort_by_weight(weights: Mapping[str, float]) -> list[str]:
    """Sorting is stable, so equal weights stay in alphabetical order."""
    return sorted(sorted(weights), key=weights.__getitem__, reverse=True)


def _normalize_weights(weights: Iterable[tuple[str, float]]) -> dict[str, float]:
    positive = {term: weight for term, weight in weights if weight > 0}
    total = sum(positive.values())
    return {term: weight / total for term, weight in positive.items()}
