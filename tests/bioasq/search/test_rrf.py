from itertools import permutations

import pytest

from bioasq.core.records import Ranking
from bioasq.search.rrf import fuse_by_rrf


def make_ranking(ids):
    return Ranking(tuple(ids), tuple(range(len(ids), 0, -1)))


def test_scores_match_the_rrf_formula():
    fused = fuse_by_rrf([make_ranking("ab"), make_ranking("bc")])
    assert fused.ids == ("b", "a", "c")
    assert fused.scores == pytest.approx((1 / 62 + 1 / 61, 1 / 61, 1 / 62))


def test_k_and_weights_are_applied():
    assert fuse_by_rrf([make_ranking("a"), make_ranking("b")], k=1, weights=[1, 3]) == Ranking(
        ("b", "a"), (1.5, 0.5)
    )


def test_ties_break_by_id_in_any_order_of_rankings():
    for rankings in permutations(map(make_ranking, ["cab", "abc", "bca"])):
        assert fuse_by_rrf(rankings).ids == ("a", "b", "c")


def test_empty_input_gives_an_empty_ranking():
    assert fuse_by_rrf([]) == fuse_by_rrf([Ranking()]) == Ranking()
