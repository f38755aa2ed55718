import pytest
from hypothesis import given
from hypothesis import strategies as st

from bioasq import Ranking
from bioasq.search.fusion import compute_score_gaps, standardize_scores, sum_scores


def test_gaps_are_relative_to_the_maximum_and_unranked_candidates_get_the_minimum():
    ranking = standardize_scores(Ranking(("a", "b"), (7.0, 3.0)))
    assert compute_score_gaps(ranking, "bca") == [-2, -2, 0]
    assert compute_score_gaps(standardize_scores(Ranking()), "ab") == [0, 0]
    other = Ranking(("c", "b"), (0.3, 0.1))
    fused = sum_scores([ranking, other], [1, 20], "abc")
    assert (fused.ids, fused.scores) == (("c", "a", "b"), pytest.approx((-2, -4, -6)))


@given(st.lists(st.integers(-99, 99), min_size=1, max_size=80), st.integers(1, 50), st.integers())
def test_standardized_gaps_are_invariant_to_scale_and_offset(scores, factor, offset):
    def compute_standardized_gaps(values):
        ranking = Ranking.from_scores({str(index): value for index, value in enumerate(values)})
        return compute_score_gaps(standardize_scores(ranking), ranking.ids)

    if len(set(sorted(scores)[-50:])) > 1:
        transformed = [factor * score + offset % 1000 for score in scores]
        assert compute_standardized_gaps(transformed) == pytest.approx(
            compute_standardized_gaps(scores)
        )
