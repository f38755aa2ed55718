from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from bioasq import Document
from bioasq.core.text.sentences import count_overlap, split_sentences
from rerankers.snippet_selection import select_snippets


def select_from_document(document, probabilities, gold_fraction=1.0):
    sentences = split_sentences(document)
    return select_snippets(sentences, probabilities, {document.id: document}, gold_fraction)


def test_adjacent_sentences_merge_but_not_across_sections_or_gaps():
    document = Document("1", "Title here.", "One is so. Two is so. Three too.      Four is so.")
    snippets = select_from_document(document, [0.7, 0.9, 0.8, 0.01, 0.6])
    expected = ["One is so. Two is so.", "Title here.", "Four is so."]
    assert [snippet.text for snippet in snippets] == expected
    assert len(select_from_document(document, [0.0, 0.0, 0.0, 0.9, 0.9])) == 2


@given(st.lists(st.floats(0, 1), min_size=1, max_size=40))
def test_at_most_ten_snippets_with_valid_offsets_and_no_overlap(probabilities):
    abstract = " ".join(f"Fact {index} holds." for index in range(len(probabilities)))
    snippets = select_from_document(Document("1", "", abstract), probabilities)
    assert 1 <= len(snippets) <= 10
    assert all(abstract[snippet.begin : snippet.end] == snippet.text for snippet in snippets)
    assert not any(count_overlap(*pair) for pair in combinations(snippets, 2))


@given(st.lists(st.floats(0.01, 1), min_size=1, max_size=7), st.floats(0.2, 1))
def test_no_other_subset_has_a_higher_expected_f1(probabilities, gold_fraction):
    abstract = " ".join(f"It is {'so ' * index}true." for index in range(len(probabilities)))
    document = Document("1", "", abstract)
    sentences = split_sentences(document)
    expected_gold = {
        sentence: len(sentence.text) * probability
        for sentence, probability in zip(sentences, probabilities, strict=True)
    }

    def compute_f1(subset):
        gold_length = sum(expected_gold.values()) / gold_fraction
        overlap = sum(expected_gold[sentence] for sentence in subset)
        return 2 * overlap / (gold_length + sum(len(sentence.text) for sentence in subset))

    snippets = select_from_document(document, probabilities, gold_fraction)
    selected = [
        sentence
        for sentence in sentences
        if any(count_overlap(sentence, snippet) for snippet in snippets)
    ]
    subsets = (
        subset for size in range(len(sentences)) for subset in combinations(sentences, size + 1)
    )
    assert compute_f1(selected) >= max(map(compute_f1, subsets)) - 1e-9
