"""Checking that documents exist in the corpus, and that snippet offsets match snippet text."""

import re
from collections.abc import Mapping, Sequence
from typing import Protocol

from msgspec.structs import replace

from bioasq.core.records import SECTIONS, Document, Snippet
from submissions.format import Response
from submissions.validation.findings import FindingLog, Severity


class DocumentSource(Protocol):
    def documents(self, ids: Sequence[str], /) -> Mapping[str, Document]:
        """The documents of `ids` that exist."""


def repair_against_corpus(response: Response, corpus: DocumentSource, log: FindingLog) -> Response:
    snippet_doc_ids = [snippet.document for snippet in response.snippets]
    doc_ids = list(dict.fromkeys([*response.documents, *snippet_doc_ids]))
    documents = corpus.documents(doc_ids)
    for doc_id in doc_ids:
        # Not removed: the local corpus may be a subset of the organisers' PubMed.
        if doc_id not in documents:
            log.add(Severity.CORPUS, "a document is not in the corpus", None, doc_id)
    snippets = tuple(_repair_offsets(snippet, documents, log) for snippet in response.snippets)
    return replace(response, snippets=snippets)


def _repair_offsets(snippet: Snippet, by_id: Mapping[str, Document], log: FindingLog) -> Snippet:
    if (document := by_id.get(snippet.document)) is None:
        return snippet
    section_text = document.section(snippet.section)
    is_end_inclusive = snippet.end - snippet.begin == len(snippet.text) - 1
    text_at_offsets = section_text[snippet.begin : snippet.end + is_end_inclusive]
    if snippet.begin >= 0 and snippet.end <= len(section_text) and text_at_offsets == snippet.text:
        return snippet
    matches = [
        replace(snippet, section=section, begin=match.start(), end=match.end())
        for section in (SECTIONS if snippet.text.strip() else ())
        for match in re.finditer(re.escape(snippet.text), document.section(section))
    ]
    location = f"{snippet.document} {snippet.section} {snippet.begin}-{snippet.end}"
    repair = "moved the offsets to the text" if matches else None
    log.add(Severity.CORPUS, "a snippet's text is not what its offsets point at", repair, location)
    return min(
        matches,
        key=lambda match: (match.section != snippet.section, abs(match.begin - snippet.begin)),
        default=snippet,
    )
