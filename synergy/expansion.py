"""RM3 from the experts' positive judgments (section 2.2.2 of the Aveiro paper)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec.structs import replace

from bioasq.core.lucene import count_terms
from bioasq.core.records import Question, Ranking
from bioasq.core.settings import Fraction
from bioasq.corpus.corpus import Corpus
from bioasq.search.bm25 import Bm25
from bioasq.search.searcher import Searcher

FeedbackSource = Literal["documents", "snippets", "both"]


class FeedbackRm3(Bm25, frozen=True):
    """Expands the query from every positive text of `source`.

    A question without any gets pseudo-feedback from `fb_docs` hits. That is less reliable than an
    expert's feedback, so `pseudo_query_weight`, if set, then replaces `original_query_weight`.
    """

    source: FeedbackSource = "documents"
    pseudo_query_weight: Fraction | None = None

    def search(
        self, query: Mapping[str, float], relevant: Sequence[Counter[str]], searcher: Searcher
    ) -> Ranking:
        if relevant or self.pseudo_query_weight is None:
            return Bm25.search(self, query, relevant, searcher)
        pseudo_stage = replace(self, original_query_weight=self.pseudo_query_weight)
        return Bm25.search(pseudo_stage, query, relevant, searcher)

    def get_relevant_terms(self, question: Question, corpus: Corpus) -> list[Counter[str]]:
        return [count_terms(text) for text in get_judged_texts(question, corpus, self.source, True)]


def get_judged_texts(
    question: Question, corpus: Corpus, source: FeedbackSource, relevant: bool
) -> list[str]:
    """The texts with the label `relevant` whose documents are in the round's snapshot."""
    feedback, scope = question.feedback, corpus.get_scope(question)
    ids = feedback.relevant_documents if relevant else feedback.irrelevant_documents
    snippets = feedback.relevant_snippets if relevant else feedback.irrelevant_snippets
    visible_ids = corpus.filter_visible({*ids, *(snippet.document for snippet in snippets)}, scope)
    texts = []
    if source != "snippets":
        documents = corpus.documents(doc_id for doc_id in ids if doc_id in visible_ids)
        texts += [document.text for document in documents.values()]
    if source != "documents":
        texts += [snippet.text for snippet in snippets if snippet.document in visible_ids]
    return texts
