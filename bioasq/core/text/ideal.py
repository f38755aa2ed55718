"""Formatting ideal answers: complete sentences, within the limit, matching the exact answer."""

import re
from collections.abc import Sequence

from bioasq.core.records import MAX_IDEAL_WORDS, BaseQuestion
from bioasq.core.text.restating import join_entries, restate_question
from bioasq.core.text.sentences import split_sentence_texts

_NO_EVIDENCE_ANSWER = "No evidence was found."
# Must not match "No effect was seen", "Yes-associated protein", "YES is a kinase", "NO, a gas".
_LEADING_YES_NO = re.compile(
    r"^\W*(?!YES (?:is|and|kinase)\b|NO, an? )(?i:yes\b(?!-\w)|no(?=\s*(?:[,.;:!]|$)))[\s,.;:!]*"
)
_SENTENCE_END = re.compile(r"[.!?][\"'’”)\]]*$")
# A longer list would leave too few words for the explanation.
_MAX_KEY_ENTRIES = 10
_MAX_CLOSING_WORDS = 80


def strip_yes_no(text: str) -> str:
    return _LEADING_YES_NO.sub("", text, count=1)


def has_sentence_end(text: str) -> bool:
    return bool(_SENTENCE_END.search(text))


def format_sentence(text: str) -> str:
    """Capitalize `text`, and end it with a period."""
    text = _sanitize_for_rouge(text).strip(" ,;:")
    # "p53" and "mRNA" keep their case.
    if re.match(r"[a-z]+(?:[ ,]|$)", text):
        text = text[0].upper() + text[1:]
    return text if not text or has_sentence_end(text) else f"{text}."


def finalize_ideal_answer(text: str, question: BaseQuestion) -> str:
    """Make `text` valid for submission, and consistent with `question.answer.exact`."""
    exact = question.answer.exact
    body = format_sentence(strip_yes_no(text) if isinstance(exact, str) else text)
    if isinstance(exact, str):
        return f"{exact.capitalize()}. {_truncate_text(body, MAX_IDEAL_WORDS - 1)}".strip()
    entries = get_key_entries(question)
    truncated = _truncate_text(body, MAX_IDEAL_WORDS)
    if _build_closing_sentence(truncated, entries, question):
        truncated = _truncate_text(body, MAX_IDEAL_WORDS - _MAX_CLOSING_WORDS)
    closing = _build_closing_sentence(truncated, entries, question)
    return f"{truncated} {closing}".strip() or _NO_EVIDENCE_ANSWER


def get_key_entries(question: BaseQuestion) -> list[str]:
    """The part of a factoid or list answer that an ideal answer should mention."""
    return question.answer.entries[: _MAX_KEY_ENTRIES if question.type == "list" else 1]


def mentions_entry(text: str, entry: str) -> bool:
    return f" {_normalize_words(entry)} " in f" {_normalize_words(text)} "


def _normalize_words(text: str) -> str:
    return " ".join(re.findall(r"\w+", _sanitize_for_rouge(text).casefold()))


def _build_closing_sentence(text: str, entries: Sequence[str], question: BaseQuestion) -> str:
    """A sentence that states `entries`; empty if `text` mentions at least half of them."""
    if 2 * sum(mentions_entry(text, entry) for entry in entries) >= len(entries):
        return ""
    verb = "includes" if question.type == "list" else "is"
    sentence = restate_question(question, entries) or f"The answer {verb} {join_entries(entries)}"
    return _truncate_text(format_sentence(sentence), _MAX_CLOSING_WORDS)


def _truncate_text(text: str, max_words: int) -> str:
    """Cut `text` to `max_words` at a sentence boundary or, failing that, a clause boundary."""
    if len(text.split()) <= max_words:
        return text
    words: list[str] = []
    for sentence in split_sentence_texts(text):
        if len(words) + len(sentence.split()) > max_words:
            break
        words += sentence.split()
    if words:
        return format_sentence(" ".join(words))
    prefix = " ".join(text.split()[:max_words])
    return format_sentence(re.sub(r"(?<=\w)[,;:] [^,;:]*$", "", prefix))


def _sanitize_for_rouge(text: str) -> str:
    """The official ROUGE stops reading at a "<" or a line break."""
    return " ".join(text.replace("<=", " at most ").replace("<", " less than ").split())
