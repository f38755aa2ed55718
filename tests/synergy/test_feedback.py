from hypothesis import given
from hypothesis import strategies as st

from bioasq import Snippet
from bioasq.core.records import Feedback, GoldQuestion
from synergy.feedback import attach_feedback, remove_judged_snippets


def make_judged_question(question_id="q", body="Why?", **labels):
    return GoldQuestion(question_id, body, feedback=Feedback.from_labels(labels.items()))


def merge_labels(*files):
    return attach_feedback([GoldQuestion("q", "Why?")], files)[0].feedback.get_labels()


def test_later_rounds_override_labels_and_keep_the_others():
    first, second = (
        [make_judged_question(a=True, b=False, c=True)],
        [make_judged_question(a=False, b=True)],
    )
    assert merge_labels(first, second) == {"a": False, "b": True, "c": True}


def test_duplicates_merge_by_id_or_body_and_a_conflict_is_irrelevant():
    file = [
        make_judged_question(a=True),
        make_judged_question("duplicate", " why ", a=False, b=True),
        make_judged_question(body="How?", c=True),
    ]
    assert merge_labels([*file, make_judged_question("other", "When?", d=True)]) == {
        "a": False,
        "b": True,
        "c": True,
    }


@given(st.lists(st.dictionaries(st.sampled_from("abcd"), st.booleans()), max_size=4))
def test_each_document_has_its_last_label(rounds):
    expected = {doc_id: label for labels in rounds for doc_id, label in labels.items()}
    assert merge_labels(*([make_judged_question(**labels)] for labels in rounds)) == expected


def test_judged_snippets_are_matched_by_overlap_or_by_text():
    feedback = Feedback(irrelevant_snippets=(Snippet("1", "abstract", 10, 18, "Old one."),))
    unjudged = [
        Snippet("1", "abstract", 18, 22, "New."),
        Snippet("2", "abstract", 10, 18, "Old one."),
    ]
    duplicates = [
        Snippet("1", "abstract", 15, 22, "ne.New."),
        Snippet("1", "abstract", 40, 48, "Old one."),
    ]
    assert remove_judged_snippets(duplicates + unjudged, feedback) == unjudged
