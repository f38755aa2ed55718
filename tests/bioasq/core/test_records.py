from msgspec.structs import asdict

from bioasq.core.cache import compute_digest
from bioasq.core.records import Answer, Feedback, GoldQuestion, Question, Snippet

METADATA = {
    "id": "q1",
    "body": "Which gene?",
    "type": "factoid",
    "edition": 11,
    "round": 2,
    "answer_ready": True,
    "feedback": Feedback(("3",), ("4",)),
}
EVIDENCE = {"documents": ("1", "2"), "snippets": (Snippet("1", "abstract", 3, 7, "TP53"),)}
GOLD = GoldQuestion(**METADATA, **EVIDENCE, answer=Answer((("p53", "TP53"),), ("It is p53.",)))


def test_gold_question_digest_is_stable():
    # From c2f836a's `Question`. Stored weights are keyed by the digests of training questions.
    assert compute_digest(GOLD) == "617814155124991244bc9a4d67e91027"


def test_to_question_drops_the_evidence_and_the_answer():
    assert GOLD.to_question() == Question(**METADATA)


def test_to_phase_b_question_drops_only_the_answer():
    assert GOLD.to_phase_b_question() == Question(**METADATA, **EVIDENCE)


def test_gold_question_is_not_a_question():
    assert not isinstance(GOLD, Question)
    assert Question(**asdict(GOLD)) != GOLD
