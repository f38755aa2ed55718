"""The candidate sentences of an extractive answer."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from bioasq.core.measures.rouge import tokenize
from bioasq.core.records import BaseQuestion, Snippet
from bioasq.core.text.evidence import extract_passages
from bioasq.core.text.ideal import format_sentence, get_key_entries
from bioasq.core.text.restating import restate_question
from bioasq.core.text.sentences import split_sentence_texts

type Bigram = tuple[str, str]

_MAX_CANDIDATES = 60
_MIN_WORDS = 4
_LEAD_IN = re.compile(
    r"^(?:(?:case (?:presentation|report)|abstract|background|results?|methods|conclusions?|"
    r"summary|objectives?|introduction|motivation|purpose)(?::\s*|\s+(?=(?-i:[A-Z][a-z]))))?"
    r"(?:(?:in (?:conclusion|summary|addition|this (?:study|paper|work|review))|here(?:in)?|thus|"
    r"however|therefore|moreover|furthermore|overall|finally|(?:taken )?together|collectively|"
    r"importantly|interestingly|additionally|recently),\s+)?"
    r"(?:(?:we|(?:our|these|the) (?:results|data|findings))(?: also| further| have)? (?:show|shown|"
    r"showed|found|find|demonstrated?|report|conclude|reveal|indicate) that\s+)?",
    re.IGNORECASE,
)
_FRAGMENT = re.compile(
    r"^(?:[a-z]+[ ,]|[^\w\[(\"'“])|(?:[?,;:-]| (?:[a-z]|an|and|as|at|by|for|from|in|is|of|on|or|"
    r"that|the|to|which|with))$"
)


class CandidateSentence(NamedTuple):
    """`source` is None for the question restated with its exact answer."""

    text: str
    source: Snippet | None
    words: list[str]
    source_features: list[float]

    @property
    def bigrams(self) -> list[Bigram]:
        return list(pairwise(self.words))


def is_complete_sentence(text: str) -> bool:
    """A heuristic on both ends of `text`. Many snippets end just before their period."""
    return not _FRAGMENT.search(text) and text.count("(") == text.count(")")


def extract_sentences(question: BaseQuestion) -> list[CandidateSentence]:
    """Return distinct sentences. Fragments are kept only if no sentence is complete."""
    sentences: dict[tuple[str, ...], CandidateSentence] = {}
    complete_keys: set[tuple[str, ...]] = set()
    text_counts = Counter(snippet.text.strip() for snippet in question.snippets)
    document_counts = Counter(snippet.document for snippet in question.snippets)
    doc_ids = list(document_counts)
    for rank, (passage, snippet) in enumerate(extract_passages(question, _MAX_CANDIDATES).items()):
        raw_texts = split_sentence_texts(passage)
        duplicate_count = text_counts[snippet.text.strip()]
        for position, raw_text in enumerate(raw_texts):
            text = format_sentence(_LEAD_IN.sub("", raw_text))
            words = tokenize(text)
            features: list[float] = [
                *(rank, position, len(raw_texts), len(sentences), duplicate_count),
                *(doc_ids.index(snippet.document), document_counts[snippet.document]),
                *(snippet.section == "title", snippet.begin),
                *(raw_text[0].islower(), raw_text[-1] == ".", len(raw_text) - len(text)),
            ]
            if len(words) >= _MIN_WORDS and len(sentences) < _MAX_CANDIDATES:
                key = tuple(words)
                sentences.setdefault(key, CandidateSentence(text, snippet, words, features))
                if is_complete_sentence(raw_text):
                    complete_keys.add(key)
    sentences = {key: sentences[key] for key in sentences if key in complete_keys} or sentences
    statement = format_sentence(restate_question(question, get_key_entries(question)))
    if sentences and statement:
        words, features = tokenize(statement), [-1.0] * len(features)
        sentences.setdefault(tuple(words), CandidateSentence(statement, None, words, features))
    return list(sentences.values())
