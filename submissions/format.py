"""The official submission format."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

from bioasq.core.records import MAX_ENTRIES, Answer, BaseQuestion, Phase, Snippet

# A Task B phase, or Synergy, whose files hold both evidence and answers.
Track = Phase | Literal["Synergy"]

PUBMED_URL = "http://www.ncbi.nlm.nih.gov/pubmed/"
EVIDENCE_KEYS = ("documents", "snippets")
ANSWER_KEYS = ("exact_answer", "ideal_answer")


class Response(Struct, frozen=True):
    """One system's output for one question, in rank order."""

    question: BaseQuestion
    documents: tuple[str, ...] = ()
    snippets: tuple[Snippet, ...] = ()
    answer: Answer | None = None

    @property
    def yes_or_no(self) -> str | None:
        exact = self.answer and self.answer.exact
        return exact if isinstance(exact, str) else None

    @property
    def entries(self) -> list[str]:
        return self.answer.entries if self.answer else []

    @property
    def ideal(self) -> str:
        return self.answer.ideal[0] if self.answer and self.answer.ideal else ""

    @property
    def is_answered(self) -> bool:
        return bool(self.yes_or_no or self.entries or self.ideal)


def accepts_evidence(track: Track) -> bool:
    return track in ("A", "Synergy")


def accepts_answers(track: Track) -> bool:
    return track != "A"


def format_track(track: Track) -> str:
    return track if track == "Synergy" else f"Phase {track}"


def format_document_id(doc_id: str, synergy: bool) -> str:
    """Task B writes a PMID as a URL. Synergy's ids, and ids that are not PMIDs, are unchanged."""
    return PUBMED_URL + doc_id if doc_id.isdigit() and not synergy else doc_id


def serialize_responses(
    responses: Sequence[Response], track: Track, synergy: bool
) -> dict[str, Any]:
    return {"questions": [_serialize_response(response, track, synergy) for response in responses]}


def _serialize_response(response: Response, track: Track, synergy: bool) -> dict[str, Any]:
    question = response.question
    entry: dict[str, Any] = {"id": question.id}
    # Without a body, the question's type is a default or was inferred.
    if question.body:
        entry |= {"body": question.body, "type": question.type}
    if question.answer_ready is not None:
        entry["answer_ready"] = question.answer_ready
    if accepts_evidence(track):
        entry["documents"] = [format_document_id(doc_id, synergy) for doc_id in response.documents]
        entry["snippets"] = [_serialize_snippet(snippet, synergy) for snippet in response.snippets]
    if accepts_answers(track):
        if response.yes_or_no:
            entry["exact_answer"] = response.yes_or_no
        elif response.entries or question.type in MAX_ENTRIES:
            entry["exact_answer"] = [[text] for text in response.entries]
        entry["ideal_answer"] = response.ideal
    return entry


def _serialize_snippet(snippet: Snippet, synergy: bool) -> dict[str, Any]:
    return {
        "document": format_document_id(snippet.document, synergy),
        "text": snippet.text,
        "beginSection": snippet.section,
        "endSection": snippet.section,
        "offsetInBeginSection": snippet.begin,
        "offsetInEndSection": snippet.end,
    }
