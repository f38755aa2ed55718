"""Documents and snippets."""

import re
from typing import Any

from msgspec.structs import replace

from bioasq.core.measures.snippets import LEGACY_ABSTRACT
from bioasq.core.questions import parse_document_id
from bioasq.core.records import MAX_DOCUMENTS, MAX_SNIPPETS, SECTIONS, GoldQuestion, Snippet
from submissions.format import PUBMED_URL, Response, format_document_id
from submissions.validation.evaluation_set import EvaluationSet
from submissions.validation.findings import FindingLog, Severity
from submissions.validation.keys import JsonObject, ObjectSchema, is_text

_ID_KEYS = ("id", "pmid", "document", "url")
_OFFSET_KEYS = ("offsetInBeginSection", "offsetInEndSection")
_SECTION_KEYS = ("beginSection", "endSection")
_SNIPPET_SCHEMA = ObjectSchema(
    "a snippet", ["document", "text", *_SECTION_KEYS, *_OFFSET_KEYS], Severity.CRASH
)
# A data frame converts an id to 123.0.
_PMID = re.compile(r"(?:pmid[\s:]*|\S{0,40}pubmed[\w.]*[\s:/]+)?(\d+)(?:\.0|/)?", re.IGNORECASE)
# The evaluator reads an offset as a 32-bit integer.
_INTEGER = re.compile(r"-?\d{1,9}(?:\.0+)?", re.ASCII)
_LEGACY_SECTION = re.compile(r"sections\.\d+")


def parse_documents(
    entry: JsonObject, evaluation_set: EvaluationSet, log: FindingLog
) -> tuple[str, ...]:
    values = _parse_list(entry, "documents", log)
    return tuple(filter(None, (_parse_doc_id(value, evaluation_set, log) for value in values)))


def parse_snippets(
    entry: JsonObject, evaluation_set: EvaluationSet, log: FindingLog
) -> tuple[Snippet, ...]:
    values = _parse_list(entry, "snippets", log)
    return tuple(filter(None, (_parse_snippet(value, evaluation_set, log) for value in values)))


def repair_evidence(response: Response, evaluation_set: EvaluationSet, log: FindingLog) -> Response:
    log.check_count(len(response.documents), MAX_DOCUMENTS, "documents")
    log.check_count(len(response.snippets), MAX_SNIPPETS, "snippets")
    doc_ids = log.remove_duplicates(response.documents, "a document", str)[:MAX_DOCUMENTS]
    snippets = (_repair_snippet(snippet, evaluation_set, log) for snippet in response.snippets)
    unique_snippets = log.remove_duplicates(snippets, "a snippet", get_span)[:MAX_SNIPPETS]
    # In Synergy, a new snippet may come from a document that was judged in an earlier round.
    for snippet in () if evaluation_set.synergy else unique_snippets:
        if snippet.document not in doc_ids:
            log.warn("a snippet's document is not returned", None, snippet.document)
    return replace(response, documents=tuple(doc_ids), snippets=tuple(unique_snippets))


def get_span(snippet: Snippet) -> tuple[str, str, int, int]:
    """What identifies a snippet to the evaluator, which ignores its text."""
    return snippet.document, snippet.section, snippet.begin, snippet.end


def _parse_list(entry: JsonObject, key: str, log: FindingLog) -> list[Any]:
    value = entry.get(key, [])
    if isinstance(value, list):
        return value
    log.add(Severity.CRASH, f"{key} is not a list", "made it one", value)
    return [value] if value else []


def _parse_doc_id(value: Any, evaluation_set: EvaluationSet, log: FindingLog) -> str | None:
    if isinstance(value, dict):
        log.add(Severity.CRASH, "a document is an object, not a string", "kept its id", value)
        value = next((value[key] for key in _ID_KEYS if key in value), None)
    if not is_text(value):
        log.add(Severity.CRASH, "a document id is not a string", "removed it", value)
        return None
    raw_id, synergy = str(value), evaluation_set.synergy
    doc_id = raw_id.removeprefix(PUBMED_URL)
    if not doc_id.isdigit() and not (doc_id := _normalize_doc_id(raw_id, evaluation_set, log)):
        return None
    valid_forms = [doc_id] if synergy else [format_document_id(doc_id, False), PUBMED_URL + doc_id]
    if raw_id not in valid_forms and not evaluation_set.has_bare_ids:
        expected = "a bare id" if synergy else f"{PUBMED_URL}<PMID>"
        log.add(Severity.MISREAD, f"a document id is not spelt as {expected}", "respelt it", raw_id)
    return doc_id


def _normalize_doc_id(raw_id: str, evaluation_set: EvaluationSet, log: FindingLog) -> str:
    """Return "" to remove an id that is not a PMID, since it can never match PubMed gold."""
    doc_id, uses_pmids = parse_document_id(raw_id), evaluation_set.uses_pmids
    # In a user's own collection, "12.0" may be a valid id.
    if (match := _PMID.fullmatch(doc_id)) and (doc_id[0].isalpha() or uses_pmids):
        doc_id = match[1]
    if doc_id.isdigit():
        return doc_id
    cause = "a document id names no PubMed article"
    expects_urls = uses_pmids and not evaluation_set.has_bare_ids
    is_malformed = not doc_id or not doc_id.isprintable() or ("/" in doc_id and uses_pmids)
    if is_malformed or (expects_urls and evaluation_set.gold and raw_id == doc_id):
        log.add(Severity.MISREAD, cause, "removed it", raw_id)
        return ""
    if expects_urls:
        log.warn(cause, None, raw_id)
    return doc_id


def _parse_snippet(value: Any, evaluation_set: EvaluationSet, log: FindingLog) -> Snippet | None:
    if not isinstance(value, dict):
        log.add(Severity.CRASH, "a snippet is not an object", "removed it", value)
        return None
    fields = _SNIPPET_SCHEMA.normalize_keys(value, log)
    if missing_keys := [key for key in ("document", *_OFFSET_KEYS) if key not in fields]:
        offsets = (fields[key] for key in _OFFSET_KEYS if key in fields)
        is_parsable = all(map(is_text, fields.values())) and all(map(_is_integer, offsets))
        severity = Severity.MISREAD if is_parsable else Severity.CRASH
        log.add(severity, f"a snippet has no {' or '.join(missing_keys)}", "removed the snippet")
        return None
    doc_id = _parse_doc_id(fields["document"], evaluation_set, log)
    section = _parse_section(fields, log)
    begin, end = (_parse_offset(fields[key], log) for key in _OFFSET_KEYS)
    text = fields.get("text", "")
    if not isinstance(text, str):
        log.add(Severity.CRASH, "a snippet's text is not a string", "emptied it", text)
        text = ""
    if doc_id is None or section is None or begin is None or end is None:
        return None
    if end < begin:
        log.add(Severity.MISREAD, "a snippet ends before it begins", "removed it", (begin, end))
        return None
    return Snippet(doc_id, section, begin, end, text)


def _parse_section(fields: JsonObject, log: FindingLog) -> str | None:
    begin, end = values = [fields.get(key, "") for key in _SECTION_KEYS]
    if begin == end and begin in SECTIONS:
        return begin
    strings = [value for value in values if isinstance(value, str)]
    severity = Severity.MISREAD if strings == values else Severity.CRASH
    names = {name.strip().lower() for name in strings} - {""}
    section = names.pop() if len(names) == 1 else ""
    if section not in SECTIONS and not _LEGACY_SECTION.fullmatch(section):
        log.add(severity, "a snippet is not within one title or abstract", "removed it", values)
        return None
    if values != [section, section]:
        log.add(severity, "a snippet's section is misspelt", "respelt it", values)
    return section


def _is_integer(value: Any) -> bool:
    return bool(_INTEGER.fullmatch(str(value)))


def _parse_offset(value: Any, log: FindingLog) -> int | None:
    if type(value) is int and 0 <= value < 10**9:
        return value
    if not _is_integer(value):
        log.add(Severity.CRASH, "an offset is not a 32-bit integer", "removed the snippet", value)
        return None
    if not isinstance(value, int):
        log.warn("an offset is not written as an integer", "rewrote it", value)
    return int(float(value))


def _repair_snippet(snippet: Snippet, evaluation_set: EvaluationSet, log: FindingLog) -> Snippet:
    offsets = (snippet.begin, snippet.end)
    if snippet.end < 0:
        log.warn("both offsets of a snippet are negative", None, offsets)
    elif snippet.begin < 0:
        log.warn("a snippet has a negative offset", "raised it to 0", offsets)
        snippet = replace(snippet, begin=0)
    # The end offset is inclusive in the guidelines and exclusive in the gold, so allow both.
    elif len(snippet.text) - (snippet.end - snippet.begin) not in (0, 1):
        log.warn("a snippet's text is not as long as its offsets say", None, offsets)
    if snippet.section not in SECTIONS and not any(map(has_legacy_sections, evaluation_set.gold)):
        is_abstract = snippet.section == LEGACY_ABSTRACT
        repair = "renamed it abstract" if is_abstract else None
        log.warn("a section has an outdated name", repair, snippet.section)
        snippet = replace(snippet, section="abstract") if is_abstract else snippet
    return snippet


def has_legacy_sections(gold: GoldQuestion) -> bool:
    return any(snippet.section == LEGACY_ABSTRACT for snippet in gold.snippets)
