"""Snippet text for answering a question, and the selection of training questions."""

import re
from collections.abc import Iterable

from bioasq.core.cache import compute_digest
from bioasq.core.records import BaseQuestion, QuestionType, Snippet

# A section heading of a structured abstract, as snippets quote it: "...in mice.RESULTS: We...".
_HEADING = re.compile(
    r"(?<![\w-])(?:[A-Z/&,]{2,20} ){0,4}(?:BACKGROUND|INTRODUCTION|CONTEXT|OBJECT(?:IVE)?|AIM|"
    r"PURPOSE|IMPORTANCE|RATIONALE|MOTIVATION|METHOD(?:OLOGY)?|DESIGN|SETTING|PARTICIPANT|PATIENT|"
    r"INTERVENTION|MEASURE|RESULT|FINDING|CONCLUSION|DISCUSSION|INTERPRETATION|SUMMARY|"
    r"SIGNIFICANCE|RELEVANCE|REVIEW|COVERED|OPINION|AVAILABILITY|IMPLEMENTATION|UNLABELLED)"
    r"(?:S|\(S\))?(?:[ /][A-Z]{2,20}){0,3}\s?(?:\.?—)?:\s*"
)
_MARKUP = re.compile(r"</?(?:b|i|u|p|br|sub|sup|AbstractText)\b[^<>]{0,200}>", re.IGNORECASE)
# Bounds the processing time. No real snippet is this long.
_MAX_SNIPPET_CHARACTERS = 4000


def strip_markup(text: str) -> str:
    """`text` on one line, without HTML tags or section headings."""
    return " ".join(_HEADING.sub(" ", _MARKUP.sub("", text[:_MAX_SNIPPET_CHARACTERS])).split())


def extract_passages(question: BaseQuestion, limit: int | None = None) -> dict[str, Snippet]:
    """The first `limit` distinct snippets, by their plain text. Gold contains many duplicates."""
    passages: dict[str, tuple[str, Snippet]] = {}
    for snippet in question.snippets:
        text = strip_markup(snippet.text)
        if (key := re.sub(r"[^\w+-]+", "", text).casefold()).strip("+-"):
            passages.setdefault(key, (text, snippet))
        if len(passages) == limit:
            break
    return dict(passages.values())


def sort_oldest_first[Q: BaseQuestion](questions: Iterable[Q]) -> list[Q]:
    """Sort by edition, then by a hash of the id, since adjacent ids are by the same expert."""
    return sorted(
        questions, key=lambda question: (question.edition or 0, compute_digest(question.id))
    )


def select_with_exact_answers[Q: BaseQuestion](
    questions: Iterable[Q], *types: QuestionType
) -> list[Q]:
    """The questions of `types` that have snippets and an exact answer, oldest first."""

    def is_usable(question: Q) -> bool:
        exact = question.answer.exact
        has_answer = exact in ("yes", "no") if question.type == "yesno" else bool(exact)
        return question.type in types and has_answer and bool(extract_passages(question, 1))

    return sort_oldest_first(filter(is_usable, questions))
