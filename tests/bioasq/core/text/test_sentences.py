from hypothesis import given
from hypothesis import strategies as st

from bioasq import Document
from bioasq.core.text.sentences import group_sentences, split_sentences

TEXT = st.lists(
    st.sampled_from([". ", ".", "\n\n", "\r\n", " ", "\u2009", "Mice", "β", "𝛼", "(", '"', "e.g."])
    | st.text(max_size=4),
    max_size=30,
).map("".join)


def test_biomedical_abbreviations_do_not_split_sentences():
    abstract = "AIM: To test p.Arg12Gly in S. aureus (Fig. 2).RESULTS: It rose 3.5%.   p53 fell."
    assert [sentence.text for sentence in split_sentences(Document("1", "A title", abstract))] == [
        "A title",
        "AIM: To test p.Arg12Gly in S. aureus (Fig. 2).",
        "RESULTS: It rose 3.5%.",
        "p53 fell.",
    ]


@given(TEXT, TEXT)
def test_offsets_match_the_text_and_no_word_is_lost(title, abstract):
    document = Document("1", title, abstract)
    sentences = split_sentences(document)
    for sentence in sentences:
        assert document.section(sentence.section)[sentence.begin : sentence.end] == sentence.text
        assert sentence.text
    joined = "".join(sentence.text for sentence in sentences)
    assert "".join(joined.split()) == "".join((title + abstract).split())


def test_grouping_is_greedy_and_a_long_sentence_is_its_own_group():
    sentences = split_sentences(
        Document("1", "", "One two. Three four. Five six seven eight nine. Ten.")
    )
    assert [len(group) for group in group_sentences(sentences, 4)] == [2, 1, 1]
