"""Snippets without a model: the sentences with the highest BM25 score."""

from typing import Annotated

from msgspec import Meta, Struct

from bioasq.core.lucene import count_terms
from bioasq.core.records import BaseQuestion, Question, Ranking, Snippet
from bioasq.core.settings import Fraction
from bioasq.core.text.sentences import split_sentences
from bioasq.search.bm25 import compute_idf
from bioasq.stages.context import Context
from bioasq.stages.protocols import for_each_question


def compute_term_weights(question: BaseQuestion, context: Context) -> dict[str, float]:
    """The count of each of the question's terms, times its IDF in the corpus."""
    index = context.corpus.index
    return {
        term: count * compute_idf(term, index) for term, count in count_terms(question.body).items()
    }


class Bm25Sentences(Struct, frozen=True):
    """IDF comes from the corpus. Sentences with equal scores keep the order of their documents."""

    k1: Annotated[float, Meta(ge=0, le=100)] = 0.9
    b: Fraction = 0.4

    @for_each_question
    def select(self, question: Question, ranking: Ranking, context: Context) -> list[Snippet]:
        documents = context.corpus.documents(ranking.ids).values()
        sentences = [sentence for document in documents for sentence in split_sentences(document)]
        weights = compute_term_weights(question, context)
        term_counts = [count_terms(sentence.text) for sentence in sentences]
        total_length = max(1, sum(counts.total() for counts in term_counts))
        scores = {}
        for sentence, counts in zip(sentences, term_counts, strict=True):
            norm = self.k1 * (1 - self.b + self.b * counts.total() * len(sentences) / total_length)
            scores[sentence] = sum(
                weights[term] * count / (count + norm)
                for term, count in counts.items()
                if term in weights
            )
        return sorted(sentences, key=lambda sentence: -scores[sentence])
