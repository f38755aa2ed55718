"""Reciprocal rank fusion (Cormack, Clarke and Büttcher, 2009)."""

from collections import defaultdict
from collections.abc import Sequence
from math import fsum

from bioasq.core.records import Ranking


def fuse_by_rrf(
    rankings: Sequence[Ranking], k: float = 60, weights: Sequence[float] | None = None
) -> Ranking:
    """score(d) = sum over rankings of weight / (k + rank of d), with ranks counted from 1."""
    contributions = defaultdict(list)
    for ranking, weight in zip(rankings, weights or [1.0] * len(rankings), strict=True):
        for rank, doc_id in enumerate(ranking.ids, 1):
            contributions[doc_id].append(weight / (k + rank))
    # An exact sum preserves ties, regardless of the order of `rankings`.
    return Ranking.from_scores({doc_id: fsum(terms) for doc_id, terms in contributions.items()})
