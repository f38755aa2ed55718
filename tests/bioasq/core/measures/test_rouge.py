from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bioasq.core.measures.rouge import RougeReferences, tokenize

word_lists = st.lists(st.sampled_from("abc"), min_size=2, max_size=12)


def test_tokenize_drops_case_punctuation_and_non_ascii_characters():
    assert tokenize("TNF-α's naïve IL-6, $5") == ["tnf", "s", "nave", "il", "6", "5"]


def test_su4_counts_skip_bigrams_and_all_unigrams_but_the_last():
    references = RougeReferences(["a b c d e f g"])
    ngram_count = 6 + (6 + 5 + 4 + 3 + 2)
    assert references.score_rouge_su4("a f")[:2] == (2 / 2, 2 / ngram_count)
    assert references.score_rouge_su4("a g")[:2] == (1 / 2, 1 / ngram_count)


@given(word_lists, st.lists(word_lists, min_size=1, max_size=4))
def test_matches_are_clipped_per_reference_and_summed(answer, references):
    counts = [Counter(pairwise(words)) for words in references]
    matches = sum(
        (Counter(pairwise(answer)) & reference_counts).total() for reference_counts in counts
    )
    scores = RougeReferences([" ".join(words) for words in references]).score_rouge2(
        " ".join(answer)
    )
    assert scores.recall == matches / sum(reference_counts.total() for reference_counts in counts)
    assert scores.precision == matches / (len(references) * (len(answer) - 1))


def test_scores_match_rouge_1_5_5():
    """The expected values are the Perl script's output with -n 2 -2 4 -u: R, P and F1."""
    references = RougeReferences(
        [
            "Insulin, made by the beta-cells of the pancreas, lowers the level of glucose.",
            "The pancreas (its beta cells) makes insulin; insulin lowers blood glucose by 30-40%.",
        ]
    )
    answer = "The beta cells of the pancreas make insulin, and insulin lowers glucose."
    for scores, expected in [
        (references.score_rouge2(answer), (0.30769, 0.36364, 0.33333)),
        (references.score_rouge_su4(answer), (0.32353, 0.39286, 0.35484)),
    ]:
        assert (scores.recall, scores.precision, scores.f1) == pytest.approx(expected, abs=1e-5)
