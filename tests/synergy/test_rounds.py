"""Synergy rounds through the command line."""

import json

import pytest

from bioasq import Context, Question, Snippet, read_questions
from bioasq.core.records import Feedback, Ranking
from bioasq.core.text.sentences import split_sentences
from bioasq.corpus.build import add_to_corpus
from synergy.classifier import FeedbackClassifier
from synergy.expansion import FeedbackRm3

BODY = "Which gene is mutated in ember gout?"


def write_test_set(path, **fields):
    question = {"id": "q", "type": "summary", "body": BODY, "answerReady": False} | fields
    path.write_text(json.dumps({"questions": [question]}))
    return path


def write_feedback(path, documents, snippets=()):
    return write_test_set(
        path,
        documents=[{"id": doc_id, "golden": golden} for doc_id, golden in documents.items()],
        snippets=[
            {
                "document": snippet.document,
                "text": snippet.text,
                "beginSection": snippet.section,
                "offsetInBeginSection": snippet.begin,
                "offsetInEndSection": snippet.end,
                "golden": False,
            }
            for snippet in snippets
        ],
    )


def run_first_question(cli, workspace, *arguments):
    result = cli("-C", workspace.root, "run", *arguments)
    assert result.exit_code == 0, result.output
    return read_questions(result.stdout.strip())[0]


def build_context(workspace, snapshot=None, **texts):
    """Index `texts` with enough filler that their terms pass RM3's document frequency limit."""
    texts |= {f"filler{number}": f"Filler number{number}." for number in range(40)}
    path = workspace.root / f"{snapshot}.jsonl"
    lines = (json.dumps({"id": doc_id, "text": text}) for doc_id, text in texts.items())
    path.write_text("\n".join(lines))
    add_to_corpus(workspace, "pubmed", [path], snapshot)
    return Context(workspace)


@pytest.mark.parametrize("system", ["0", "1", "2", "3", "4", "best", "bm25", "rm3"])
def test_judged_items_are_excluded_and_ten_results_are_submitted(cli, sample, system):
    write_test_set(sample.data / "testset_2.json")
    feedback = write_feedback(
        sample.data / "feedback_accompanying_round_2.json", {"990000020": True}
    )
    before = run_first_question(cli, sample, "--round=2", "--system", system)
    judged = {"990000020": True} | dict.fromkeys(before.documents[:3], False)
    write_feedback(feedback, judged, before.snippets)
    after = run_first_question(cli, sample, "--round=2", "--system", system)
    assert len(after.documents) == len(after.snippets) == 10
    assert not set(after.documents) & set(judged)
    assert not set(after.snippets) & set(before.snippets)


def test_snippets_come_from_relevant_documents_then_from_lower_ranks(cli, sample):
    questions, feedback = (
        write_test_set(sample.root / "questions.json"),
        sample.root / "labels.json",
    )
    arguments = ["--questions", questions, "--feedback", feedback, "--system=0"]
    write_feedback(feedback, {"990000020": True})
    first = run_first_question(cli, sample, *arguments)
    assert first.snippets[0].document == "990000020"
    source_documents = Context(sample).corpus.documents([*first.documents, "990000020"]).values()
    write_feedback(
        feedback,
        {"990000020": True},
        [sentence for document in source_documents for sentence in split_sentences(document)],
    )
    second = run_first_question(cli, sample, *arguments)
    assert second.documents == first.documents
    assert len(second.snippets) == 10
    assert not {snippet.document for snippet in second.snippets} & set(first.documents)


def test_a_round_reads_earlier_feedback_but_never_later(cli, sample):
    write_test_set(sample.data / "testset_2.json")
    write_feedback(sample.data / "feedback_accompanying_round_1.json", {"990000019": False})
    missing = cli("-C", sample.root, "run", "--round=2", "--system=bm25")
    assert (missing.exit_code, "lacks the feedback" in missing.stderr) == (1, True)
    write_feedback(sample.data / "feedback_accompanying_round_2.json", {})
    write_feedback(sample.data / "feedback_accompanying_round_3.json", {"990000023": False})
    documents = run_first_question(cli, sample, "--round=2", "--system=bm25").documents
    assert "990000023" in documents and "990000019" not in documents


@pytest.mark.parametrize(
    ("round", "name", "cause"),
    [
        (2, "feedback_accompanying_round_1.json", "lacks the feedback released with round 2"),
        (1, "feedback_accompanying_round_2.json", "holds the gold of round 1"),
        (1, "labels.json", "judges none of the questions"),
    ],
)
def test_feedback_option_must_match_the_round(cli, sample, round, name, cause):
    write_test_set(sample.data / "testset_2.json")
    feedback = write_feedback(sample.root / name, {"990000019": False})
    result = cli("-C", sample.root, "run", "--round", round, "--feedback", feedback, "--system=0")
    assert (result.exit_code, cause in result.stderr) == (1, True)


def test_golden_file_is_rejected_as_feedback(cli, sample):
    golden = sample.data / "golden_round_1.json"
    result = cli("-C", sample.root, "run", "--round=1", "--feedback", golden, "--system=0")
    assert (result.exit_code, "is not Synergy feedback" in result.stderr) == (1, True)


def test_each_source_expands_from_positive_texts_only(workspace):
    texts = {
        "positive": "Otter badger.",
        "negative": "Stoat.",
        "a": "Otter.",
        "b": "Badger.",
        "c": "Stoat.",
    }
    context = build_context(workspace, **texts)
    feedback = Feedback(
        ("positive",),
        ("negative",),
        (Snippet("positive", "abstract", 0, 5, "Otter"),),
        (Snippet("negative", "abstract", 0, 5, "Stoat"),),
    )
    question = Question("q", "Animals?", feedback=feedback)
    assert FeedbackRm3(source="documents").retrieve([question], context)[0].ids == ("a", "b")
    assert FeedbackRm3(source="snippets").retrieve([question], context)[0].ids == ("a",)


def test_pseudo_feedback_is_used_if_the_positive_left_the_snapshot(workspace):
    build_context(
        workspace, "round1", removed="Stoat.", a="Otter badger.", b="Badger.", c="Stoat too."
    )
    context = build_context(workspace, "round2", a="Otter badger.", b="Badger.", c="Stoat too.")
    questions = [
        Question("q", "Otter?", round=number, feedback=Feedback(("removed",))) for number in (1, 2)
    ]
    first, second = FeedbackRm3(fb_docs=1, pseudo_query_weight=0.7).retrieve(questions, context)
    assert (set(first.ids), second.ids) == ({"a", "c"}, ("a", "b"))


def test_the_classifier_learns_from_negative_labels(workspace):
    texts = {
        "positive": "Otter river.",
        "negative": "Otter zoo.",
        "a": "Otter zoo.",
        "b": "Otter sea.",
    }
    context = build_context(workspace, **texts)
    candidates = Ranking(("a", "b"), (2.0, 1.0))
    questions = [
        Question("q", "Otter?", feedback=Feedback(("positive",), ("negative",))),
        Question("r", "?"),
    ]
    reranked, unchanged = FeedbackClassifier(background=0).rerank(
        questions, [candidates] * 2, context
    )
    assert (reranked.ids, unchanged) == (("b", "a"), candidates)
