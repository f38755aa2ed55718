from hypothesis import given
from hypothesis import strategies as st

from bioasq.core.questions import read_questions
from bioasq.core.records import Feedback, GoldQuestion, Snippet
from synergy.feedback import read_feedback
from synergy.replay import hold_out_feedback, replay_rounds


def make_snippet(document, begin=0):
    return Snippet(document, "abstract", begin, begin + 5, f"at {begin}")


def make_judged_question(question_id, relevant="", irrelevant="", snippets=()):
    return GoldQuestion(
        question_id,
        f"{question_id}?",
        feedback=Feedback(tuple(relevant), tuple(irrelevant), snippets),
    )


@given(st.integers(0, 12), st.integers(0, 12), st.integers(0, 99))
def test_held_out_documents_are_removed_from_the_feedback(relevant_count, irrelevant_count, seed):
    relevant = [f"r{number}" for number in range(relevant_count)]
    irrelevant = [f"i{number}" for number in range(irrelevant_count)]
    split = hold_out_feedback(
        [make_judged_question("q", relevant, irrelevant, tuple(map(make_snippet, relevant)))],
        seed=seed,
    )
    assert len(split) == (relevant_count > 1)
    for question in split:
        remaining = question.feedback
        assert sorted(question.documents + remaining.relevant_documents) == sorted(relevant)
        assert len(question.documents) == round(relevant_count / 2)
        assert len(remaining.irrelevant_documents) == irrelevant_count - round(irrelevant_count / 2)
        assert remaining.relevant_snippets == tuple(map(make_snippet, remaining.relevant_documents))
        assert question.snippets == tuple(map(make_snippet, question.documents))


def test_replayed_round_has_only_the_feedback_released_by_then():
    files = {
        1: [
            make_judged_question("old", "a", "b", (make_snippet("a"),)),
            make_judged_question("settled", "a"),
        ],
        2: [
            make_judged_question("old", "abc", "d", (make_snippet("a"), make_snippet("a", 20))),
            make_judged_question("settled", "a", "b"),
            make_judged_question("new", "e"),
        ],
        3: [make_judged_question("old", "df")],
    }
    first, new, second = replay_rounds(files)
    assert (first.id, first.round, first.documents) == ("old", 1, ("c",))
    assert (first.feedback, first.snippets) == (files[1][0].feedback, (make_snippet("a", 20),))
    assert (new.id, new.round, new.documents, new.feedback) == ("new", 1, ("e",), Feedback())
    assert (second.round, second.documents) == (2, ("f",))
    assert set(second.feedback.judged_documents) == set("abcd")


def test_replaying_round_1_finds_its_official_gold(real_data):
    directory = real_data / "synergy"
    files = {
        number: read_feedback(directory / f"feedback_accompanying_round_{number}.json")
        for number in (1, 2)
    }
    official = read_questions(directory / "golden_round_1.json")
    gold = {(question.id, doc_id) for question in official for doc_id in question.documents}
    replayed = {
        (question.id, doc_id) for question in replay_rounds(files) for doc_id in question.documents
    }
    already_judged = {
        (question.id, doc_id)
        for question in files[1]
        for doc_id in question.feedback.judged_documents
    }
    # The rest of the official gold has conflicting labels in round 2's feedback.
    assert replayed <= gold - already_judged
    assert len(replayed) > 0.8 * len(gold - already_judged)
