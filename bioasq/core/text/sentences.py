"""Sentences and passages of a document, as snippets that keep their offsets."""

from collections.abc import Iterable

from sentencex import get_sentence_boundaries

from bioasq.core.records import SECTIONS, Document, Snippet


def split_sentences(document: Document) -> list[Snippet]:
    """The title's sentences, then the abstract's, without surrounding whitespace."""
    sentences = []
    for section in SECTIONS:
        content = document.section(section)
        for boundary in get_sentence_boundaries("en", content):
            span = content[boundary["start_index"] : boundary["end_index"]]
            if text := span.strip():
                begin = boundary["start_index"] + len(span) - len(span.lstrip())
                sentences.append(Snippet(document.id, section, begin, begin + len(text), text))
    return sentences


def split_sentence_texts(text: str) -> list[str]:
    return [sentence.text for sentence in split_sentences(Document("", "", text))]


def group_sentences(
    sentences: Iterable[Snippet], limit: int, unit: str = "words"
) -> list[list[Snippet]]:
    """Greedily group up to `limit` words or characters. A longer sentence is a group by itself."""
    groups: list[list[Snippet]] = []
    remaining = -1
    for sentence in sentences:
        size = len(sentence.text.split() if unit == "words" else sentence.text)
        if size > remaining:
            groups.append([])
            remaining = limit
        groups[-1].append(sentence)
        remaining -= size
    return groups


def split_passage_texts(document: Document, limit: int, unit: str = "words") -> list[str]:
    groups = group_sentences(split_sentences(document), limit, unit)
    return [" ".join(sentence.text for sentence in group) for group in groups]


def count_overlap(first: Snippet, second: Snippet) -> int:
    """The number of characters in which two snippets overlap."""
    if (first.document, first.section) != (second.document, second.section):
        return 0
    return max(0, min(first.end, second.end) - max(first.begin, second.begin))
