import pytest

from bioasq.search.rm3 import expand_query


def expand_sample_query(feedback, fb_terms=10):
    frequency = {"common": 11, "edge": 10}
    return expand_query(
        {"aa": 3, "qq": 1}, feedback, lambda term: frequency.get(term, 1), 100, fb_terms, 0.6
    )


def test_weights_match_the_rm3_formula():
    weights = expand_sample_query([({"aa": 1, "bb": 3}, 2.0), ({"bb": 1, "cc": 1}, 1.0)])
    assert weights == pytest.approx(
        {
            "qq": 0.6 / 4,
            "aa": 0.6 * 3 / 4 + 0.4 * (2 / 4) / 3,
            "bb": 0.4 * (2 * 3 / 4 + 1 / 2) / 3,
            "cc": 0.4 * (1 / 2) / 3,
        }
    )


def test_frequent_and_invalid_terms_do_not_count_toward_fb_terms():
    counts = {"common": 9, "x": 9, "y" * 21: 9, "1.5": 9, "β2": 9, "edge": 2, "zz": 1, "bb": 1}
    assert expand_sample_query([(counts, 1.0)], fb_terms=2).keys() == {"aa", "qq", "edge", "bb"}


def test_query_is_only_normalized_without_valid_feedback_terms():
    assert (
        expand_sample_query([({"common": 1}, 1.0)])
        == expand_sample_query([])
        == {"aa": 0.75, "qq": 0.25}
    )
