import pytest
from hypothesis import given
from hypothesis import strategies as st

from bioasq import Answer, Question, Snippet
from bioasq.core.text.evidence import extract_passages, strip_markup
from bioasq.core.text.ideal import finalize_ideal_answer, mentions_entry
from bioasq.core.text.restating import restate_question


def make_answered_question(question_type, exact, body="Tell."):
    entries = exact if question_type == "yesno" else tuple((entry,) for entry in exact)
    return Question("q", body, question_type, answer=Answer(entries or None))


@pytest.mark.parametrize(
    ("text", "question_type", "exact", "expected"),
    [
        ("Yes, it fails", "yesno", "no", "No. It fails."),
        ("No effect was seen.", "yesno", "no", "No. No effect was seen."),
        ("", "yesno", "yes", "Yes."),
        ("Yes-associated protein is.", "yesno", "yes", "Yes. Yes-associated protein is."),
        ("YES is a kinase.", "yesno", "no", "No. YES is a kinase."),
        ("NO, a gas, does.", "yesno", "yes", "Yes. NO, a gas, does."),
        ("p53 fell\n(p<0.05)", "summary", [], "p53 fell (p less than 0.05)."),
        ("", "summary", [], "No evidence was found."),
        ("TP53 does it.", "factoid", ["tp53", "x"], "TP53 does it."),
        ("TP531 does it.", "factoid", ["TP53"], "TP531 does it. The answer is TP53."),
        ("a does.", "list", ["a", "b", "c"], "A does. The answer includes a, b and c."),
        ("It is. " * 99 + "It is not so.", "summary", [], "It is. " * 98 + "It is."),
    ],
)
def test_finalize_ideal_answer(text, question_type, exact, expected):
    assert finalize_ideal_answer(text, make_answered_question(question_type, exact)) == expected


WORDS = st.sampled_from(["zora", "Bima.", "<", "a<b", "\n", "\u2009", "yes,", "(", "so;", "No."])


@given(
    st.lists(st.tuples(WORDS, st.integers(1, 120))),
    st.sampled_from(["factoid", "list"]),
    st.lists(st.lists(WORDS).map(lambda words: " ".join(["kev", *words])[:100]), min_size=1),
)
def test_finalized_answer_is_valid_and_mentions_an_entry(word_counts, question_type, entries):
    text = finalize_ideal_answer(
        " ".join(f"{word} " * count for word, count in word_counts),
        make_answered_question(question_type, entries),
    )
    assert len(text.split()) <= 200
    assert not {"<", "\n", "\u2009"} & set(text)
    assert text.endswith(".")
    assert any(mentions_entry(text, entry) for entry in entries)


@pytest.mark.parametrize(
    ("body", "question_type", "exact", "expected"),
    [
        ("Is zora effective for gout?", "yesno", "no", "zora is not effective for gout"),
        ("Are zoras a cause of gout?", "yesno", "yes", "zoras are a cause of gout"),
        ("Is there a role for zora?", "yesno", "yes", "There is a role for zora"),
        ("Is loss of the zora gene lethal?", "yesno", "yes", ""),
        ("What is the target of zora?", "factoid", ["A"], "the target of zora is A"),
        ("Which gene is mutated in gout?", "factoid", ["A"], "A is mutated in gout"),
        ("Zora is used for which disease?", "factoid", ["A"], "Zora is used for A"),
        ("Which drugs do not interact with zora?", "list", ["A"], ""),
        ("Which protein does zora inhibit in gout?", "factoid", ["A"], ""),
        ("Which genes cause gout?", "factoid", ["A"], "A causes gout"),
        ("What is included in zora?", "list", ["A", "B"], "A and B are included in zora"),
        ("What is zora targeting?", "factoid", ["A"], ""),
        ("Is vitamin A used in gout?", "yesno", "no", "vitamin A is not used in gout"),
        ("Are all zoras a cause of gout?", "yesno", "no", ""),
        ("Is zora thought to be a cause of gout?", "yesno", "yes", ""),
        ("What is zora associated with?", "factoid", ["A"], "zora is associated with A"),
        ("Which receptor does zora express?", "factoid", ["A"], "zora expresses A"),
        ("Where is zora located?", "factoid", ["A"], "zora is located in A"),
        ("Which drug was tested in gout?", "factoid", ["A"], "A was tested in gout"),
        ("Does zora have a role in gout?", "yesno", "yes", "zora has a role in gout"),
        ("Does zora cross the barrier?", "yesno", "no", "zora does not cross the barrier"),
        ("Does the use of zora cause gout?", "yesno", "no", ""),
        ("Can zora cause gout?", "yesno", "no", "zora cannot cause gout"),
        ("Can zora cause gout and fever?", "yesno", "no", ""),
        ("Has zora been approved?", "yesno", "no", "zora has not been approved"),
        ("Is there a cure for gout?", "yesno", "no", "There is no cure for gout"),
        ("List 2 signs of {gout}.", "list", ["A", "B"], "signs of {gout} include A and B"),
    ],
)
def test_restate_question(body, question_type, exact, expected):
    entries = [] if question_type == "yesno" else exact
    assert restate_question(make_answered_question(question_type, exact, body), entries) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("in mice.MATERIALS AND METHODS: We <i>did</i>", "in mice. We did"),
        ("CONCLUSION(S): So.", "So."),
        ("BRCA1: a review of a<b", "BRCA1: a review of a<b"),
        ("CADASIL: a review", "CADASIL: a review"),
    ],
)
def test_strip_markup(text, expected):
    assert strip_markup(text) == expected


def test_extract_passages_removes_duplicates():
    texts = ["ER+ cells die.", "er+ cells die", " ", "ER- cells die.", "Third."]
    snippets = tuple(Snippet("1", "title", 0, 1, text) for text in texts)
    question = Question("q", "?", snippets=snippets)
    assert list(extract_passages(question, 2)) == ["ER+ cells die.", "ER- cells die."]
