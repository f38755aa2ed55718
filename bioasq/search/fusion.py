"""Fusion of the results of several stages or submissions."""

from collections.abc import Sequence
from itertools import chain
from math import fsum
from statistics import pstdev

from bioasq.core.cache import compute_digest
from bioasq.core.records import MAX_SNIPPETS, Ranking, Snippet
from bioasq.core.text.sentences import count_overlap
from bioasq.search.rrf import fuse_by_rrf

# The standard deviation is computed on the top scores only, so it does not depend on the depth.
_STANDARDIZATION_DEPTH = 50


def standardize_scores(ranking: Ranking) -> Ranking:
    """Divide by the standard deviation, since a retriever's scale varies between questions."""
    deviation = pstdev(sorted(ranking.scores)[-_STANDARDIZATION_DEPTH:] or [0.0]) or 1.0
    return Ranking(ranking.ids, tuple(score / deviation for score in ranking.scores))


def compute_score_gaps(ranking: Ranking, candidates: Sequence[str]) -> list[float]:
    """Each candidate's score minus the maximum. An unranked candidate gets the minimum score."""
    scores = dict(zip(ranking.ids, ranking.scores, strict=True))
    min_score, max_score = min(ranking.scores, default=0.0), max(ranking.scores, default=0.0)
    return [scores.get(doc_id, min_score) - max_score for doc_id in candidates]


def sum_scores(
    rankings: Sequence[Ranking], weights: Sequence[float], candidates: Sequence[str]
) -> Ranking:
    """Rank `candidates` by the weighted sum of their score gaps."""
    columns = [
        [weight * score for score in compute_score_gaps(ranking, candidates)]
        for ranking, weight in zip(rankings, weights, strict=True)
    ]
    rows = zip(candidates, *columns, strict=True)
    return Ranking.from_scores({doc_id: fsum(terms) for doc_id, *terms in rows})


def fuse_snippets(
    selections: Sequence[Sequence[Snippet]], k: float, weights: Sequence[float] | None
) -> list[Snippet]:
    """Reciprocal rank fusion of `selections`, with each snippet identified by its digest."""
    by_digest = {compute_digest(snippet): snippet for snippet in chain.from_iterable(selections)}
    rankings = [
        Ranking(tuple(dict.fromkeys(map(compute_digest, selection)))) for selection in selections
    ]
    return [by_digest[digest] for digest in fuse_by_rrf(rankings, k, weights).ids]


def select_disjoint_snippets(snippets: Sequence[Snippet]) -> tuple[Snippet, ...]:
    """The first `MAX_SNIPPETS` that do not overlap, since the evaluator merges overlapping ones."""
    selected: list[Snippet] = []
    for snippet in snippets:
        if len(selected) == MAX_SNIPPETS:
            break
        if not any(count_overlap(snippet, previous) for previous in selected):
            selected.append(snippet)
    return tuple(selected)
