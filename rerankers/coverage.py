"""A reranker without a model, which scores a document by the question's rare terms in it."""

import math
from typing import Annotated

from msgspec import Meta, Struct

from bioasq.core.lucene import count_terms
from bioasq.core.records import Question, Ranking
from bioasq.search.bm25 import compute_idf
from bioasq.stages.context import Context
from bioasq.stages.protocols import for_each_question


class Coverage(Struct, frozen=True):
    """Complements a small cross-encoder, which confuses the names of drugs and of genes.

    Each matched term counts once, with the weight (IDF / maximum IDF) ** `power`.
    """

    power: Annotated[float, Meta(ge=0, le=10)] = 4.0

    @for_each_question
    def rerank(self, question: Question, ranking: Ranking, context: Context) -> Ranking:
        index = context.corpus.index
        weights = {
            term: (compute_idf(term, index) / math.log(len(index) + 1)) ** self.power
            for term in count_terms(question.body)
        }
        scores = {
            doc_id: math.fsum(weights.get(term, 0) for term in count_terms(document.text))
            for doc_id, document in context.corpus.documents(ranking.ids).items()
        }
        return Ranking.from_scores(scores)
