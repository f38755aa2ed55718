"""PubMed XML: baseline and update files, efetch results, and MEDLINE files from before 2017."""

import re
from functools import lru_cache

from lxml import etree

from bioasq.corpus.entries import Deletion, Entry, SourceParseError, SourceRecord

ROOT_TAG = re.compile(rb"<(PubmedArticleSet|MedlineCitationSet|BookDocumentSet)\b[^>]*>")

# For each root element, the tags after which a file can be split into chunks.
RECORD_END_TAGS = {
    b"PubmedArticleSet": (b"</PubmedArticle>", b"</PubmedBookArticle>"),
    b"MedlineCitationSet": (b"</MedlineCitation>",),
    b"BookDocumentSet": (b"</BookDocument>",),
}

_EMPTY_ELEMENT = etree.Element("empty")


def parse_xml(xml: bytes) -> list[Entry]:
    parser = etree.XMLParser(
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        root = etree.fromstring(xml, parser)
    except etree.XMLSyntaxError as error:
        cause = re.sub(r",? (line|column) \d+", "", error.msg).strip()
        raise SourceParseError(f"is truncated or is not XML ({cause})", error.lineno or 1) from None
    if b"<!ENTITY" in xml[: xml.find(b"<" + str(root.tag).encode())]:
        raise SourceParseError("declares entities, which are not supported", 1)
    entries: list[Entry] = []
    for element in root:
        if element.tag in ("DeleteCitation", "DeleteDocument"):
            for pmid in element.iter("PMID"):
                entries.append(Deletion(_get_text(pmid).strip(), _get_version(pmid)))
        elif element.tag in ("PubmedArticle", "MedlineCitation"):
            entries.append(_parse_article(element))
        elif element.tag in ("PubmedBookArticle", "BookDocument"):
            entries.append(_parse_book(element))
        else:
            line_number = getattr(element, "sourceline", None) or 1
            raise SourceParseError(f"has <{element.tag}>; expected a record", line_number)
    return entries


def _parse_article(element: etree._Element) -> SourceRecord:
    citation = _index_children(_index_children(element).get("MedlineCitation", element))
    article = _index_children(citation["Article"]) if "Article" in citation else citation
    pmid = citation.get("PMID", _EMPTY_ELEMENT)
    entry_date = citation.get("DateCreated", _EMPTY_ELEMENT)
    for history_date in element.iter("PubMedPubDate"):
        if history_date.get("PubStatus") == "entrez":
            entry_date = history_date
            break
    return SourceRecord(
        _get_text(pmid).strip(),
        _get_text(article.get("ArticleTitle", _EMPTY_ELEMENT)),
        _parse_abstract(article.get("Abstract", _EMPTY_ELEMENT)),
        _parse_date(entry_date),
        _get_version(pmid),
        _parse_date(citation.get("DateRevised", _EMPTY_ELEMENT)),
    )


def _parse_book(element: etree._Element) -> SourceRecord:
    document = _index_children(_index_children(element).get("BookDocument", element))
    pmid = document.get("PMID", _EMPTY_ELEMENT)
    book = _index_children(document.get("Book", _EMPTY_ELEMENT))
    return SourceRecord(
        _get_text(pmid).strip(),
        _get_text(document.get("ArticleTitle", _EMPTY_ELEMENT))
        or _get_text(book.get("BookTitle", _EMPTY_ELEMENT)),
        _parse_abstract(document.get("Abstract", _EMPTY_ELEMENT)),
        # A chapter's Entrez date changes with each revision, which would hide it from old editions.
        _parse_date(document.get("ContributionDate", _EMPTY_ELEMENT)),
        _get_version(pmid),
        _parse_date(document.get("DateRevised", _EMPTY_ELEMENT)),
    )


def _parse_abstract(abstract: etree._Element) -> str:
    """The text that BioASQ's offsets refer to: "LABEL: text" per section, with no separator."""
    return "".join(
        f"{label}: {_get_text(section)}" if (label := section.get("Label")) else _get_text(section)
        for section in abstract
        if section.tag == "AbstractText"
    )


def _index_children(parent: etree._Element) -> dict[str, etree._Element]:
    """The first child with each tag. Several times as fast as `find`, which interprets a path."""
    return {child.tag: child for child in reversed(parent)}


def _get_text(element: etree._Element) -> str:
    if len(element):
        return etree.tostring(element, method="text", encoding="unicode", with_tail=False)
    return element.text or ""


def _get_version(pmid: etree._Element) -> int:
    return _parse_integer(pmid.get("Version")) or 1


def _parse_date(element: etree._Element) -> int:
    parts = {part.tag: part.text for part in element}
    return _encode_date(parts.get("Year"), parts.get("Month"), parts.get("Day"))


@lru_cache(2**15)
def _encode_date(*parts: str | None) -> int:
    year, month, day = map(_parse_integer, parts)
    return year and year * 10000 + (month or 1) * 100 + (day or 1)


def _parse_integer(text: str | None) -> int:
    digits = (text or "").strip()
    return int(digits) if digits.isdecimal() and len(digits) <= 4 else 0
