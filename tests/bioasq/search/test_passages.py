import pytest

from bioasq import Context, Question
from bioasq.core.records import Feedback
from bioasq.corpus.corpus import Corpus
from bioasq.search.bm25 import Bm25
from bioasq.search.passages import PassageIndex
from tests.bioasq.corpus.samples import index_files, make_jsonl

STAGE = Bm25(passage_size=3, depth=5)


def search_text(workspace, text, **fields):
    return STAGE.retrieve([Question("q", text, **fields)], Context(workspace))[0]


def test_document_gets_its_highest_passage_score(workspace):
    texts = {
        "alone": "Glimmer fever zorbin.",
        "among": "Placebo trial ended. Glimmer fever zorbin. Glimmer assay failed.",
        "apart": "Glimmer fever returned. Zorbin dosage rose.",
    }
    index_files(workspace, make_jsonl(texts))
    ranking = search_text(workspace, "glimmer zorbin")
    assert ranking.ids == ("alone", "among", "apart")
    assert ranking.scores[0] == ranking.scores[1] > ranking.scores[2]


def test_exclusions_and_scope_still_return_depth_results(workspace):
    weak = {f"weak{number}": "Glimmer assay failed." for number in range(6)}
    strong = "Glimmer glimmer glimmer. " * 40
    index_files(workspace, make_jsonl(weak | {"judged": strong, "strong": strong}), "round1")
    index_files(workspace, make_jsonl({f"later{number}": strong for number in range(10)}), "round2")
    feedback = Feedback(("judged",), ("weak0",))
    ranking = search_text(workspace, "glimmer", round=1, feedback=feedback)
    assert ranking.ids == ("strong", "weak1", "weak2", "weak3", "weak4")


def test_interrupted_build_is_not_reported_as_complete(workspace, monkeypatch):
    index_files(workspace, make_jsonl({"a": "Glimmer fever returned. Zorbin dosage rose."}))
    iter_batches = Corpus.iter_batches

    def iter_then_interrupt(corpus, description):
        yield from iter_batches(corpus, description)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Corpus, "iter_batches", iter_then_interrupt)
        STAGE.train(Context(workspace))
    assert not STAGE.is_trained(Context(workspace))
    STAGE.train(Context(workspace))
    assert STAGE.is_trained(Context(workspace))
    assert len(PassageIndex(3, "words").open(Context(workspace).corpus)) == 2


def test_index_is_rebuilt_when_the_corpus_changes(workspace):
    index_files(workspace, make_jsonl({"a": "Glimmer fever."}))
    assert search_text(workspace, "glimmer").ids == ("a",)
    index_files(workspace, make_jsonl({"a": "Placebo trial.", "b": "Glimmer fever."}))
    assert not STAGE.is_trained(Context(workspace))
    assert search_text(workspace, "glimmer").ids == ("b",)
