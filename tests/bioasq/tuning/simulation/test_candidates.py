import json
import random

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from bioasq import Context, Question
from bioasq.core.records import Feedback, Snippet
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.search.bm25 import Bm25
from bioasq.tuning.simulation.probing import (
    ProbePlan,
    ProbeResult,
    SimulatedQuestion,
    probe_question,
    simulate_retrieval,
)
from synergy.expansion import FeedbackRm3
from tests.bioasq.corpus.samples import index_files

WORDS = [f"w{number}" for number in range(3000)]
# Every text contains one of these, so that a probe without a depth limit finds them all.
COMMON_WORDS = " ".join(WORDS[:12])
FEEDBACK = Feedback(("1", "2"), ("3", "4"), (Snippet("1", "abstract", 0, 9, "w70 w70 w500 w90"),))
QUESTIONS = [
    Question("plain", f"w20 w45 w45 w300 {COMMON_WORDS}"),
    Question("scoped", f"w3 w60 {COMMON_WORDS}", edition=10),
    Question("judged", f"w30 w80 {COMMON_WORDS}", round=1, feedback=FEEDBACK),
    Question("no hits", "nothing"),
    Question("no terms", "the"),
]
FAMILIES = [
    Bm25(),
    Bm25(passage_size=30),
    FeedbackRm3(source="both", pseudo_query_weight=0.8),
    FeedbackRm3(source="snippets", passage_size=30),
]


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    """Zipf-distributed words, in texts with both exact and quantized lengths in Lucene."""
    workspace = WorkspaceDirectory(tmp_path_factory.mktemp("workspace"))
    workspace.data.mkdir()
    workspace.config_path.touch()
    rng = random.Random(0)
    word_weights = [1 / rank for rank in range(1, len(WORDS) + 1)]

    def generate_text():
        sentences = (rng.choices(WORDS, word_weights, k=11) for _ in range(rng.randint(1, 9)))
        return " ".join(" ".join(words).capitalize() + "." for words in sentences)

    texts = [generate_text() for _ in range(110)]
    # Duplicates tie, and a text of stop words is excluded from BM25's averages.
    texts += [*texts[:9], "the"]
    lines = [json.dumps({"id": str(index), "abstract": text}) for index, text in enumerate(texts)]
    index_files(workspace, "\n".join(lines[:80]).encode(), "2022")
    index_files(workspace, "\n".join(lines).encode(), "2023")
    return Context(workspace)


@pytest.fixture(scope="module")
def simulated_questions(context):
    """Serialized and decoded, as the cache does."""
    plan = ProbePlan([replace(stage, fb_docs=1) for stage in FAMILIES], 1000, 1000, 30)
    results = [probe_question(question, plan, context.corpus) for question in QUESTIONS]
    decoded = msgspec.msgpack.decode(msgspec.msgpack.encode(results), type=list[ProbeResult])
    return list(map(SimulatedQuestion, decoded))


@given(
    st.sampled_from(FAMILIES),
    st.fixed_dictionaries(
        {
            "k1": st.just(0.0) | st.floats(0.01, 3),
            "b": st.floats(0, 1),
            "depth": st.integers(1, 40),
            "fb_docs": st.integers(0, 10),
            "fb_terms": st.integers(1, 30),
            "original_query_weight": st.integers(0, 100).map(lambda percent: percent / 100),
        }
    ),
)
def test_simulation_matches_lucene_ranks_and_scores(context, simulated_questions, family, settings):
    stage = replace(family, **settings)
    expected_rankings = stage.retrieve(QUESTIONS, context)
    assert expected_rankings[0].ids
    rankings = simulate_retrieval(stage, simulated_questions)
    for ranking, expected in zip(rankings, expected_rankings, strict=True):
        assert ranking.ids == expected.ids
        assert ranking.scores == pytest.approx(expected.scores, rel=1e-6)
