from math import log

import pytest

from bioasq import Context, Question, Ranking
from bioasq.search.bm25 import Bm25
from rerankers.coverage import Coverage
from tests.bioasq.corpus.samples import index_files, make_jsonl

QUESTION = Question("q", "Is zorbin effective against glimmer fever?")
TEXTS = {"rare": "Zorbin.", "common": "Effective against glimmer fever."}
TEXTS |= {str(index): "Effective against glimmer fever in a trial." for index in range(7)}
TEXTS |= {f"other{index}": "A wasp." for index in range(31)}


def test_one_rare_term_outweighs_several_common_terms(workspace):
    index_files(workspace, make_jsonl(TEXTS))
    (ranking,) = Coverage().rerank([QUESTION], [Ranking(("common", "rare"))], Context(workspace))
    rare, common = ((log(41 / (frequency + 0.5)) / log(41)) ** 4 for frequency in (1, 8))
    assert ranking.ids == ("rare", "common")
    assert ranking.scores == pytest.approx((rare, 4 * common))


def test_bm25_rarity_also_prefers_the_rare_term(workspace):
    index_files(workspace, make_jsonl(TEXTS))
    stages = [Bm25(rarity=rarity) for rarity in (0, 2)]
    top_ids = [stage.retrieve([QUESTION], Context(workspace))[0].ids[0] for stage in stages]
    assert top_ids == ["common", "rare"]
