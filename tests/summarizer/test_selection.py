import pytest

from bioasq.core.records import Answer, Question, Snippet
from bioasq.core.text.ideal import format_sentence
from summarizer.ramses import drop_truncated_sentence
from summarizer.selection import select_sentences
from summarizer.sentences import extract_sentences

RELEVANT = "Zora blocks the bima receptor in mice."
OFF_TOPIC = "Many patients dislike taking it with food."


def select_texts(texts, scores, reference_words, body="Tell me of zora.", **fields):
    snippets = tuple(Snippet("1", "abstract", 0, len(text), text) for text in texts)
    question = Question("q", body, snippets=snippets, **fields)
    sentences = extract_sentences(question)
    probabilities = {
        bigram: scores.get(sentence.text, 0.0)
        for sentence in sentences
        for bigram in sentence.bigrams
    }
    selected = select_sentences(question, sentences, probabilities, reference_words)
    return [sentence.text for sentence in selected]


def test_longer_reference_gives_longer_answer():
    scores = {RELEVANT: 0.9, OFF_TOPIC: 0.4}
    assert select_texts([RELEVANT, OFF_TOPIC], scores, 3) == [RELEVANT]
    assert select_texts([RELEVANT, OFF_TOPIC], scores, 30) == [RELEVANT, OFF_TOPIC]


def test_redundant_sentence_is_skipped():
    texts = [RELEVANT, RELEVANT.replace("mice", "rats")]
    assert len(select_texts(texts, dict.fromkeys(texts, 0.9), 100)) == 1


def test_heading_and_lead_in_are_removed():
    assert select_texts([f"RESULTS: Here, we show that {RELEVANT}"], {}, 20) == [RELEVANT]


def test_exact_answer_is_stated_first():
    statement = "Bima is blocked by zora."
    fields = {"body": "What is blocked by zora?", "type": "factoid", "answer": Answer((("bima",),))}
    scores = {RELEVANT: 0.5, statement: 0.5}
    assert select_texts([RELEVANT], scores, 30, **fields) == [statement, RELEVANT]


@pytest.mark.parametrize(
    "fragment",
    [
        "cleavage by the protease.",
        "It is seen by clinicians and",
        "It is (as we know.",
        "Is it so or not?",
    ],
)
def test_fragment_is_used_only_without_a_complete_sentence(fragment):
    assert select_texts([fragment, OFF_TOPIC], {format_sentence(fragment): 0.9}, 20) == [OFF_TOPIC]
    assert select_texts([fragment], {}, 20) == [format_sentence(fragment)]


@pytest.mark.parametrize(
    ("generated", "expected"),
    [("It binds. It also", "It binds."), ("It binds zora", "It binds zora"), ("It binds the", "")],
)
def test_truncated_sentence_is_dropped(generated, expected):
    assert drop_truncated_sentence(generated) == expected
