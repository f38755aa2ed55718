"""Turns a reader's spans into answer candidates: cleaned, split, and merged across snippets."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bioasq.core.records import MAX_ENTRY_CHARACTERS

type NormalizedWords = tuple[str, ...]
# Span texts with their probabilities.
type ScoredSpans = list[tuple[str, float]]

_ARTICLE = re.compile(r"^(?:the|an?|its|their|both)\s+", re.IGNORECASE)
_BRACKETED = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]")
_ITEM_SEPARATOR = re.compile(
    r"\s*[,;]\s+(?:(?:and/or|and|or)\s+)?|\s+(?:and/or|and|or|plus|as well as|\+)\s+"
)
_ABBREVIATION = re.compile(r"\s\(([^()\s,;]{2,12})[),;]")
_PUNCTUATION = " .,;:\"'“”"
# A substring of a span is less often the answer than the span itself.
_SUBSPAN_WEIGHT = 0.3


class AnswerCandidate(NamedTuple):
    """The probabilities are summed over the spans that equal `text`, and that it was split from.

    Surface forms of one entity, such as an abbreviation and its long form, have equal `entity`.
    """

    text: str
    span_probability: float
    subspan_probability: float
    entity: NormalizedWords

    @property
    def probability(self) -> float:
        return self.span_probability + self.subspan_probability

    @property
    def score(self) -> float:
        return self.span_probability + _SUBSPAN_WEIGHT * self.subspan_probability


def build_candidates(spans: ScoredSpans, passages: Iterable[str]) -> list[AnswerCandidate]:
    """Most probable first, and distinct in lower case, which is how answers are compared."""
    span_totals: dict[str, float] = defaultdict(float)
    subspan_totals: dict[str, float] = defaultdict(float)
    surface_forms: dict[str, str] = {}
    for raw_span, probability in spans:
        span = _clean_span(raw_span)
        for text in dict.fromkeys([span, *map(_clean_span, _iter_subspans(span))]):
            if normalize_words(text) and len(text) <= MAX_ENTRY_CHARACTERS:
                surface_forms.setdefault(text.lower(), text)
                (span_totals if text == span else subspan_totals)[text.lower()] += probability
    long_forms = find_abbreviations(passages)
    candidates = []
    for key, text in surface_forms.items():
        words = normalize_words(_BRACKETED.sub("", text)) or normalize_words(text)
        entity = long_forms.get(words, words)
        candidates.append(AnswerCandidate(text, span_totals[key], subspan_totals[key], entity))
    return sorted(candidates, key=lambda candidate: -candidate.probability)


def normalize_words(text: str) -> NormalizedWords:
    """Drop letter case, punctuation, a leading article and plural endings."""
    words = re.findall(r"\w+", _ARTICLE.sub("", text).lower())
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in words)


def is_same_entity(first: AnswerCandidate, second: AnswerCandidate) -> bool:
    """True if `entity` is equal, or the words of one candidate are a run within the other's."""
    left, right = (f" {' '.join(normalize_words(text))} " for text in (first.text, second.text))
    return first.entity == second.entity or left in right or right in left


def is_enumeration(text: str) -> bool:
    return bool(_ITEM_SEPARATOR.search(_BRACKETED.sub("", text)))


def find_abbreviations(passages: Iterable[str]) -> dict[NormalizedWords, NormalizedWords]:
    """Map short to long forms, from "long form (LF)", by Schwartz and Hearst's algorithm."""
    long_forms: dict[NormalizedWords, NormalizedWords] = {}
    for passage in passages:
        for match in _ABBREVIATION.finditer(passage):
            short_form = match[1]
            max_words = min(len(short_form) + 5, 2 * len(short_form))
            long_form = _find_long_form(short_form, passage[: match.start()].split()[-max_words:])
            if long_form and short_form != short_form.lower():
                long_forms.setdefault(normalize_words(short_form), normalize_words(long_form))
    return long_forms


def _find_long_form(short_form: str, preceding_words: Sequence[str]) -> str:
    """Return the shortest suffix with the letters in order, the first at the start of a word."""
    text = " ".join(preceding_words)
    offset, text = len(text), text.lower()
    first_letter, *other_letters = re.findall(r"[^\W_]", short_form.lower()) or [""]
    for letter in reversed(other_letters):
        if (offset := text.rfind(letter, 0, offset)) < 0:
            return ""
    matches = list(re.finditer(rf"(?<!\w){re.escape(first_letter)}", text[:offset]))
    return text[matches[-1].start() :] if first_letter and matches else ""


def _iter_subspans(span: str) -> Iterator[str]:
    """Yield the items of an enumeration, with and without an article, then the bracketed items."""
    for item in _ITEM_SEPARATOR.split(_BRACKETED.sub("", span)):
        yield from (item, _ARTICLE.sub("", item))
    for bracketed in _BRACKETED.findall(span):
        yield from _ITEM_SEPARATOR.split(bracketed)


def _clean_span(span: str) -> str:
    """Remove surrounding punctuation and unbalanced brackets."""
    text = span.strip(_PUNCTUATION)
    for opening, closing in ("()", "[]"):
        if text.count(opening) > text.count(closing):
            text = text.rpartition(opening)[0] or text[1:]
        elif text.count(closing) > text.count(opening):
            text = text.partition(closing)[0] or text[1:]
        elif text.rfind(opening) == 0 and text.endswith(closing):
            text = text[1:-1]
    return text.strip(_PUNCTUATION)
