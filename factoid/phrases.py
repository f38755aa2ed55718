"""Factoid and list answers without a model: the most frequent phrases in the snippets."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

from msgspec import Struct

from bioasq.core.records import MAX_ENTRIES, Question, Reply
from bioasq.core.settings import PositiveInt
from bioasq.core.text.evidence import extract_passages
from bioasq.stages.context import Context
from factoid.candidates import normalize_words

_MAX_PHRASE_WORDS = 3


class FrequentPhrases(Struct, frozen=True):
    """Ranks runs of content words that are not in the question, or else the question's phrases."""

    slots: ClassVar[tuple[str, ...]] = ("factoid", "list")

    list_entries: PositiveInt = 5

    def answer(self, questions: Sequence[Question], context: Context) -> list[Reply]:
        replies = []
        for question in questions:
            passages = extract_passages(question)
            phrases = _rank_phrases(passages, question.body) or _rank_phrases([question.body], "")
            count = self.list_entries if question.type == "list" else MAX_ENTRIES["factoid"]
            entries = tuple((phrase,) for phrase in phrases[:count] or ["unknown"])
            replies.append(Reply(entries, sources=tuple(passages.values())))
        return replies


def _rank_phrases(passages: Iterable[str], question: str) -> list[str]:
    question_words = set(normalize_words(question))
    counts: Counter[str] = Counter()
    surface_forms: dict[str, str] = {}
    for passage in passages:
        phrases = {phrase.lower(): phrase for phrase in _iter_phrases(passage, question_words)}
        counts.update(phrases.keys())
        surface_forms = phrases | surface_forms

    def compute_salience(key: str) -> float:
        # Entity names are long, or contain capitals or digits.
        is_name = bool(re.search(r".[A-Z\d]", surface_forms[key]))
        return counts[key] * (min(len(key), 12) + 4 * is_name)

    return [surface_forms[key] for key in sorted(counts, key=compute_salience, reverse=True)]


def _iter_phrases(text: str, question_words: set[str]) -> Iterator[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    phrase: list[str] = []
    for token in [*re.findall(r"\w+(?:[-./]\w+)*%?|[^\w\s]", text), "."]:
        is_verb = token.islower() and token.endswith(("ed", "ly", "ing"))
        is_content_word = not is_verb and token.lower() not in ENGLISH_STOP_WORDS
        if is_content_word and set(normalize_words(token)) - question_words:
            phrase.append(token)
        elif phrase:
            yield " ".join(phrase[-_MAX_PHRASE_WORDS:])
            phrase = []
