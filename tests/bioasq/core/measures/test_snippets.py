from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from bioasq.core.measures.snippets import merge_overlapping_snippets, score_snippets
from bioasq.core.records import Snippet


def make_span(begin, end, document="1", section="abstract"):
    return Snippet(document, section, begin, end, "")


spans = st.builds(
    lambda begin, length, *location: make_span(begin, begin + length, *location),
    st.integers(0, 40),
    st.integers(0, 12),
    st.sampled_from("12"),
    st.sampled_from(["title", "abstract"]),
)


def get_characters(snippets):
    return {
        (snippet.document, snippet.section, offset)
        for snippet in snippets
        for offset in range(snippet.begin, snippet.end + 1)
    }


@given(st.lists(spans, min_size=1, max_size=10), st.lists(spans, min_size=1))
def test_precision_and_recall_count_characters(snippets, gold):
    overlap_count = len(get_characters(snippets) & get_characters(gold))
    scores = score_snippets(snippets, gold)
    assert scores.precision == approx(overlap_count / len(get_characters(snippets)))
    assert scores.recall == approx(overlap_count / len(get_characters(gold)))


def test_overlapping_spans_merge_transitively_at_the_earliest_rank():
    other = make_span(0, 5, document="2")
    merged = merge_overlapping_snippets(
        [make_span(20, 29), other, make_span(0, 9), make_span(9, 20), make_span(30, 35)]
    )
    assert merged == [make_span(0, 29), other, make_span(30, 35)]


def test_rank_is_relevant_if_its_document_has_gold():
    scores = score_snippets(
        [make_span(0, 9), make_span(50, 59), make_span(0, 9, "2")], [make_span(0, 9)]
    )
    assert scores.average_precision == 10 / 10 + 10 / 20


def test_legacy_section_name_matches_in_one_direction():
    legacy, current = [make_span(0, 9, section="sections.0")], [make_span(0, 9)]
    assert (score_snippets(legacy, current).f1, score_snippets(current, legacy).f1) == (1, 0)
