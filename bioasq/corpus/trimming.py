"""Removing authors, headings and references from PubMed XML, which then parses 5 times as fast.

Trimming relies on the element order of NLM's DTD. A record that is formatted otherwise is kept.
"""

import re
from contextlib import suppress

_COMMENT_OR_CDATA = re.compile(rb"<![-\[]")
_TITLE_END_TAG = b"</ArticleTitle>"
_DATE_END_TAG = b"</PubMedPubDate>"
_DATE_PREFIX = b"</Article></MedlineCitation><PubmedData><History>"
_DATE_SUFFIX = b"</History></PubmedData></"


def trim_xml(xml: bytes) -> bytes:
    parts: list[bytes] = []
    copied_offset = record_end = 0
    # Books have no <Journal>. A removed range ends at the next record tag, so no record is lost.
    while (journal_start := xml.find(b"<Journal>", record_end)) >= 0:
        if (record_end := xml.find(b"PubmedArticle", journal_start)) < 0:
            break
        if xml.startswith(b"</PubmedArticle>", record_end - 2):
            with suppress(ValueError):
                fields = _extract_fields(xml, journal_start, record_end)
                parts += xml[copied_offset:journal_start], *fields
                copied_offset = record_end
    trimmed_xml = b"".join([*parts, xml[copied_offset:]])
    # Comments and CDATA sections can contain text that looks like a tag.
    return xml if _COMMENT_OR_CDATA.search(trimmed_xml) else trimmed_xml


def _extract_fields(xml: bytes, journal_start: int, record_end: int) -> tuple[bytes, ...]:
    """The title, abstract and Entrez date. Raises ValueError if the record cannot be trimmed."""
    title_start = xml.index(b"<ArticleTitle", journal_start, record_end)
    if (abstract_end := xml.find(b"<AuthorList", title_start, record_end)) < 0:
        abstract_end = xml.index(b"<Language>", title_start, record_end)
    title_end = xml.index(_TITLE_END_TAG, title_start, abstract_end) + len(_TITLE_END_TAG)
    date_start = xml.index(b'<PubMedPubDate PubStatus="entrez">', abstract_end, record_end)
    if (abstract_start := xml.find(b"<Abstract", title_end, abstract_end)) < 0:
        abstract_start = abstract_end
        if xml.find(b"<Abstract>", abstract_end, date_start) >= 0:
            raise ValueError
    if b"<!" in xml[journal_start:abstract_start]:
        raise ValueError
    return (
        xml[title_start:title_end],
        xml[abstract_start:abstract_end],
        _DATE_PREFIX,
        xml[date_start : xml.index(_DATE_END_TAG, date_start, record_end) + len(_DATE_END_TAG)],
        _DATE_SUFFIX,
    )
