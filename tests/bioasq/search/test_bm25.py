from math import log

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import first_stage
from bioasq import Context, InputError, Question, Ranking
from bioasq.core.lucene import count_terms
from bioasq.core.settings import parse_settings
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.corpus.build import add_to_corpus
from bioasq.search.bm25 import Bm25
from bioasq.search.searcher import Searcher
from tests.bioasq.corpus.samples import index_files, make_jsonl

TEXTS_2022 = {
    "a": "glimmer fever zorbin",
    "b": "zorbin dosage",
    "c": "quellase assay",
    "symbols": "c.35G>A 1,000 nf:kb o'brien β2 5\u202fmg \U0001d6fcx \U0001f9ec",
    **{f"tie{number:03}": "placebo trial" for number in reversed(range(150))},
}
TEXTS_2023 = {
    "d": "glimmer glimmer quellase",
    **{f"new{number:03}": "placebo placebo" for number in range(300)},
}


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    workspace = WorkspaceDirectory(tmp_path_factory.mktemp("workspace"))
    workspace.data.mkdir()
    workspace.config_path.touch()
    index_files(workspace, make_jsonl(TEXTS_2022), "2022")
    index_files(workspace, make_jsonl(TEXTS_2022 | TEXTS_2023), "2023")
    return Context(workspace)


def search_text(context, text, edition=None, **settings):
    return Bm25(**settings).retrieve([Question("q", text, edition=edition)], context)[0]


@pytest.mark.parametrize(("k1", "b"), [(0.9, 0.4), (1.8, 0.8)])
def test_scores_match_the_bm25_formula(context, k1, b):
    lengths = [count_terms(text).total() for text in (TEXTS_2022 | TEXTS_2023).values()]
    idf = log(1 + (len(lengths) - 2 + 0.5) / (2 + 0.5))
    norm = k1 * (1 - b + b * 3 / (sum(lengths) / len(lengths)))
    ranking = search_text(context, "The Glimmers", k1=k1, b=b)
    assert ranking.ids == ("d", "a")
    assert ranking.scores == pytest.approx((idf * 2 / (2 + norm), idf / (1 + norm)), rel=1e-5)


def test_ties_break_by_id_beyond_the_first_page(context):
    assert search_text(context, "trial", depth=3).ids == ("tie000", "tie001", "tie002")


def test_scope_filter_still_returns_depth_results(context):
    assert search_text(context, "placebo", depth=2).ids == ("new000", "new001")
    expected = tuple(f"tie{number:03}" for number in range(20))
    assert search_text(context, "placebo", edition=10, depth=20).ids == expected


def test_pseudo_feedback_comes_from_the_scope(context):
    assert set(search_text(context, "glimmer", fb_docs=1).ids) == {"d", "a", "c"}
    assert search_text(context, "glimmer", edition=10, fb_docs=1).ids == ("a", "b")


def test_relevance_feedback_with_excluded_documents(context):
    searcher = Searcher(context.corpus, excluded_ids={"a"})
    ranking = Bm25(depth=2, fb_docs=1).search({"fever": 1}, [count_terms("Quellase.")], searcher)
    assert ranking.ids == ("c", "d")


@pytest.mark.parametrize("text", ["", "  ", "the of and", "?!", "unheard", "\ud83d"], ids=range(6))
@pytest.mark.parametrize("fb_docs", [0, 2])
def test_query_without_indexed_terms_returns_nothing(context, text, fb_docs):
    assert search_text(context, text, fb_docs=fb_docs) == Ranking()


def test_lucene_syntax_is_plain_text(context):
    assert search_text(context, '-fever AND (NOT "dosage~2^ [x TO y]* /\\').ids == ("b", "a")


@pytest.mark.parametrize("word", TEXTS_2022["symbols"].split(" "))
def test_terms_with_punctuation(context, word):
    assert search_text(context, word).ids == ("symbols",)


@given(st.text())
def test_arbitrary_query_text_is_searchable(context, text):
    assert "a" in search_text(context, f"fever {text}", depth=1000).ids


def test_query_with_2000_terms(context):
    text = " ".join(f"word{number}" for number in range(2000)) + " fever"
    assert search_text(context, text).ids == ("a",)
    assert set(search_text(context, text, fb_docs=1).ids) == {"a", "b", "d"}


def test_settings_have_bounds():
    with pytest.raises(InputError, match="<= 1"):
        parse_settings({"b": 1.5}, Bm25, "system")


def test_scifact_ndcg_matches_the_reference(real_data, workspace):
    ndcg = first_stage.evaluate_scifact(real_data, workspace.root)
    assert ndcg == pytest.approx(0.6789, abs=0.002)


def test_rm3_matches_anserini(real_data, workspace):
    root, settings = workspace.root, first_stage.PAPER_FIRST_STAGE
    questions = first_stage.read_split(real_data, "10B1-5")
    add_to_corpus(workspace, "pool", [real_data / "pool"])
    first_stage.run_in_subprocess(first_stage.index_with_anserini, real_data / "pool", root)
    reference_run, *_ = first_stage.run_in_subprocess(
        first_stage.search_with_anserini, root, settings, questions
    )
    actual_run = first_stage.search_with_bioasq(root, "pool", settings, questions)
    scores = [first_stage.compute_map(questions, run) for run in (actual_run, reference_run)]
    assert scores[0] == pytest.approx(scores[1], abs=0.005)
    assert scores[0] == pytest.approx(0.714, abs=0.005)
