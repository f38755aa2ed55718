"""Searching an index for one question: within its scope, and excluding judged documents."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from bioasq.core.lucene import count_terms
from bioasq.core.records import Ranking
from bioasq.corpus.corpus import Corpus
from bioasq.corpus.editions import Scope
from bioasq.search.passages import PassageIndex, get_document_id

# Hits fetched beyond the depth, so that a tie at the cutoff rarely needs a second search.
_EXTRA_HIT_COUNT = 8
_PASSAGE_HITS_PER_DOCUMENT = 2


class Searcher:
    """Its entries are documents or, with `passages`, the best passage of each document."""

    def __init__(
        self,
        corpus: Corpus,
        scope: Scope | None = None,
        excluded_ids: Collection[str] = (),
        passages: PassageIndex | None = None,
    ) -> None:
        self.corpus = corpus
        self.scope = scope
        self.excluded_ids = frozenset(excluded_ids)
        self.passages = passages
        self.index = passages.open(corpus) if passages else corpus.index

    def get_document_id(self, entry: str) -> str:
        return get_document_id(entry) if self.passages else entry

    def get_entry_texts(self, entries: Iterable[str]) -> dict[str, str]:
        """The text of these entries, and of any other passage of their documents."""
        documents = list(self.corpus.documents(map(self.get_document_id, entries)).values())
        if self.passages:
            documents = self.passages.split_documents(documents)
        return {document.id: document.text for document in documents}

    def count_terms(self, entries: Sequence[str]) -> list[Counter[str]]:
        texts = self.get_entry_texts(entries)
        return [count_terms(texts[entry]) for entry in entries]

    def search_top(self, query: Mapping[str, float], k1: float, b: float, depth: int) -> Ranking:
        """Read pages of hits until there are `depth` results and no unread tie at the cutoff."""
        corpus = self.corpus
        usable_fraction = max(1 - corpus.count_hidden(self.scope) / len(corpus), 0.1)
        if self.passages:
            usable_fraction /= _PASSAGE_HITS_PER_DOCUMENT
        page_size = round((depth + len(self.excluded_ids) + _EXTRA_HIT_COUNT) / usable_fraction)
        ranking = Ranking()
        for page in self.index.iter_hits(query, k1, b, page_size):
            visible_ids = set(map(self.get_document_id, page)) - self.excluded_ids
            if self.scope:
                visible_ids = corpus.filter_visible(visible_ids, self.scope)
            scores = dict(zip(ranking.ids, ranking.scores, strict=True))
            scores |= {
                entry: page[entry] for entry in page if self.get_document_id(entry) in visible_ids
            }
            top_entry_by_document: dict[str, str] = {}
            for entry in Ranking.from_scores(scores).ids:
                top_entry_by_document.setdefault(self.get_document_id(entry), entry)
            top_entries = tuple(top_entry_by_document.values())[:depth]
            ranking = Ranking(top_entries, tuple(scores[entry] for entry in top_entries))
            if len(top_entries) == depth and min(page.values()) < ranking.scores[-1]:
                break
        return ranking
