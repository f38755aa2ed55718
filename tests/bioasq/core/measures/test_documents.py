from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from bioasq.core.measures.documents import compute_average_precision, score_documents

doc_ids = st.sampled_from([str(number) for number in range(30)])


def test_scores_for_two_hits_in_three_documents():
    assert score_documents(["a", "x", "b"], ["a", "b", "c", "d"]) == approx(
        (2 / 3, 2 / 4, 4 / 7, (1 / 1 + 2 / 3) / 4)
    )


def test_average_precision_denominator_is_at_most_ten():
    gold = [str(number) for number in range(20)]
    assert compute_average_precision(gold[:10], gold) == 1


def test_empty_ranking_or_gold_scores_zero():
    assert compute_average_precision([], ["a"]) == compute_average_precision(["a"], []) == 0


@given(st.lists(doc_ids, max_size=10), st.lists(doc_ids, min_size=1))
def test_duplicates_are_ignored_and_hits_first_is_optimal(ranking, gold):
    average_precision = compute_average_precision(ranking, gold)
    assert compute_average_precision(ranking + ranking, gold + gold) == average_precision
    hits_first = sorted(ranking, key=lambda document: document not in gold)
    assert 0 <= average_precision <= compute_average_precision(hits_first, gold) <= 1
