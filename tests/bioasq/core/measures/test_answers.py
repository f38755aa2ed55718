from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.metrics import f1_score

from bioasq.core.measures.answers import (
    compute_class_f1,
    compute_macro_f1,
    score_factoid,
    score_list,
    score_yesno,
)

labels = st.sampled_from(["yes", "no"])


@given(st.lists(st.tuples(labels, labels), min_size=1))
def test_yesno_f1_matches_scikit_learn(pairs):
    answers, gold = zip(*pairs, strict=True)
    yes, no, incorrect = map(sum, zip(*map(score_yesno, answers, gold, strict=False), strict=True))
    expected = f1_score(gold, answers, labels=["yes", "no"], average=None, zero_division=0)
    assert [compute_class_f1(yes, incorrect), compute_class_f1(no, incorrect)] == approx(expected)
    assert compute_macro_f1(yes, no, incorrect) == approx(expected.mean())


def test_missing_yesno_answer_is_incorrect():
    assert score_yesno(None, "no").incorrect


def test_factoid_matches_any_synonym_ignoring_case_but_not_whitespace():
    gold = [["TNF-α", "cachectin"]]
    assert score_factoid(["cachectin ", "x", "tnf-Α"], gold) == (0, 1, 1 / 3)
    assert score_factoid(["Cachectin"], gold) == (1, 1, 1)


def test_second_synonym_is_a_false_positive():
    assert score_list(["a", "a2"], [["a", "a2"], ["b"], ["c"]]) == approx((1 / 2, 1 / 3, 0.4))


def test_entry_cancels_one_false_negative_with_the_same_synonym():
    assert score_list(["a"], [["a"], ["a"]]).recall == 1
    assert score_list(["a"], [["a"], ["a"], ["a"]]).recall == 1 / 2
