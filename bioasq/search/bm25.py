"""First-stage retrieval: BM25 on Lucene, optionally with RM3."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from bioasq.core.lucene import LuceneIndex, count_terms
from bioasq.core.records import Question, Ranking
from bioasq.core.settings import Fraction, NonNegativeInt
from bioasq.corpus.corpus import Corpus
from bioasq.search.passages import PassageIndex, PassageUnit
from bioasq.search.rm3 import expand_query
from bioasq.search.searcher import Searcher
from bioasq.stages.context import Context


def compute_idf(term: str, index: LuceneIndex) -> float:
    """The IDF formula of Lucene's BM25."""
    return math.log((len(index) + 1) / (index.get_document_frequency(term) + 0.5))


class Bm25(Struct, frozen=True):
    """The settings have pyserini's names. `fb_docs = 0` means no pseudo-feedback.

    Each query term is weighted by `idf ** rarity`, in addition to BM25's own IDF factor.
    With `passage_size`, passages are searched, and a document gets its highest passage score.
    """

    k1: Annotated[float, Meta(ge=0, le=100)] = 0.9
    b: Fraction = 0.4
    depth: Annotated[int, Meta(ge=1, le=100_000)] = 100
    fb_docs: Annotated[int, Meta(ge=0, le=1000)] = 0
    fb_terms: Annotated[int, Meta(ge=1, le=1000)] = 10
    original_query_weight: Fraction = 0.5
    rarity: Annotated[float, Meta(ge=0, le=10)] = 0.0
    passage_size: NonNegativeInt = 0
    passage_unit: PassageUnit = "words"

    def retrieve(self, questions: Sequence[Question], context: Context) -> list[Ranking]:
        corpus = context.corpus
        return [
            self.search(
                count_terms(question.body),
                self.get_relevant_terms(question, corpus),
                self.create_searcher(question, corpus),
            )
            for question in questions
        ]

    def get_relevant_terms(self, question: Question, corpus: Corpus) -> list[Counter[str]]:
        """The term counts of texts that are judged relevant. Only Synergy has any."""
        return []

    def create_searcher(self, question: Question, corpus: Corpus) -> Searcher:
        judged_ids = question.feedback.judged_documents
        return Searcher(corpus, corpus.get_scope(question), judged_ids, self._get_passage_index())

    def search(
        self, query: Mapping[str, float], relevant: Sequence[Counter[str]], searcher: Searcher
    ) -> Ranking:
        """RM3 weights the `relevant` texts equally. Without any, it uses the top `fb_docs` hits."""
        index = searcher.index
        if self.rarity:
            idfs = {term: compute_idf(term, index) for term in query}
            query = {term: count * idfs[term] ** self.rarity for term, count in query.items()}
        feedback = [(counts, 1.0) for counts in relevant]
        if self.fb_docs and not feedback:
            hits = searcher.search_top(query, self.k1, self.b, self.fb_docs)
            feedback = list(zip(searcher.count_terms(hits.ids), hits.scores, strict=True))
        if feedback:
            query = expand_query(
                query,
                feedback,
                index.get_document_frequency,
                len(index),
                self.fb_terms,
                self.original_query_weight,
            )
        hits = searcher.search_top(query, self.k1, self.b, self.depth)
        return Ranking(tuple(map(searcher.get_document_id, hits.ids)), hits.scores)

    # A passage index takes as long to build as a model to train, so it counts as training.

    def is_trained(self, context: Context) -> bool:
        passages = self._get_passage_index()
        return not passages or passages.get_directory(context.corpus).exists()

    def estimate(self, context: Context) -> Mapping[str, float]:
        passages = self._get_passage_index()
        return {str(passages): passages.estimate_build_seconds(context)} if passages else {}

    def train(self, context: Context) -> None:
        if passages := self._get_passage_index():
            passages.build(context.corpus)

    def _get_passage_index(self) -> PassageIndex | None:
        return PassageIndex(self.passage_size, self.passage_unit) if self.passage_size else None
