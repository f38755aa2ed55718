from bioasq import Context, Document, Snippet
from bioasq.core.records import GoldQuestion
from bioasq.core.text.sentences import split_sentences
from bioasq.search.bm25 import Bm25
from rerankers.mining import NegativeMiner, label_sentences


def test_negatives_come_from_the_first_stage_and_pairs_are_capped(sample):
    context = Context(sample, edition=14)
    miner = NegativeMiner(Bm25(depth=6), max_positives=1, max_negatives=3)
    groups = miner.mine_groups(20, context)
    assert [group.pair_count for group in groups] == [3] * 6
    for group in groups:
        (ranking,) = Bm25(depth=6).retrieve([group.question.to_question()], context)
        assert set(group.positives) <= set(group.question.documents)
        assert set(group.negatives) <= set(ranking.ids) - set(group.question.documents)


def test_gold_sentences_are_located_by_text_when_offsets_are_wrong():
    document = Document("1", "Title.", "The first one. The second one. The third one.")
    snippet = Snippet("1", "abstract", 0, 15, "The second one.")
    question = GoldQuestion("q", "?", snippets=(snippet,))
    labels = label_sentences(split_sentences(document), document, question)
    assert labels == [False, False, True, False]
