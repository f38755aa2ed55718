"""Synergy: documents and snippets that earlier rounds judged are excluded from scoring."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from bioasq.core.records import BaseQuestion, Feedback, GoldQuestion, Snippet
from submissions.format import Response
from submissions.validation.evidence import get_span


def apply_feedback(
    gold: Sequence[GoldQuestion], feedback: Sequence[BaseQuestion]
) -> tuple[GoldQuestion, ...]:
    """Attach the labels of `feedback` to each gold question, and remove the judged items."""
    labels: dict[str, list[tuple[str | Snippet, bool]]] = defaultdict(list)
    for question in feedback:
        labels[question.id] += question.feedback.get_labels().items()
    labeled = (
        replace(question, feedback=Feedback.from_labels(labels[question.id])) for question in gold
    )
    return tuple(remove_judged_items(question, question.feedback) for question in labeled)


def remove_judged_items[T: (GoldQuestion, Response)](record: T, feedback: Feedback) -> T:
    """An unjudged snippet of a judged document is not removed."""
    if feedback == Feedback():
        return record
    doc_ids = set(feedback.judged_documents)
    spans = set(map(get_span, feedback.judged_snippets))
    return replace(
        record,
        documents=tuple(doc_id for doc_id in record.documents if doc_id not in doc_ids),
        snippets=tuple(snippet for snippet in record.snippets if get_span(snippet) not in spans),
    )
