"""Short excerpts of documents, for the first pass of the cross-encoder's cascade."""

from collections.abc import Iterable

from bioasq.core.lucene import count_terms
from bioasq.core.records import Document, Question
from bioasq.core.text.sentences import split_sentence_texts
from bioasq.stages.context import Context
from rerankers.lexical import compute_term_weights


def extract_excerpts(
    question: Question, documents: Iterable[Document], max_words: int, context: Context
) -> list[str]:
    """The first sentence, then those that add the most term weight, up to `max_words` words."""
    term_weights = compute_term_weights(question, context)
    return [_extract_excerpt(document.prose, term_weights, max_words) for document in documents]


def _extract_excerpt(text: str, term_weights: dict[str, float], max_words: int) -> str:
    # An excerpt of a short text saves little, and the text might then be scored twice.
    if len(text.split()) <= 2 * max_words:
        return text
    sentences = split_sentence_texts(text)
    matches = {
        sentence: term_weights.keys() & count_terms(sentence).keys() for sentence in sentences
    }
    weights, words, selected = dict(term_weights), [], sentences[0]
    while True:
        words += selected.split()
        # A term that is already in the excerpt keeps half of its weight.
        weights |= {term: weights[term] / 2 for term in matches.pop(selected)}
        if len(words) >= max_words or not matches:
            return " ".join(words[:max_words])
        # Sorted, so that the sum does not depend on the iteration order of a set.
        selected = max(
            matches, key=lambda sentence: sum(sorted(weights[term] for term in matches[sentence]))
        )
