import gzip
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bioasq.core.errors import InputError
from bioasq.core.files import read_bytes
from bioasq.core.questions import read_questions
from bioasq.corpus.entries import Deletion, SourceParseError, SourceRecord
from bioasq.corpus.pubmed import parse_xml
from bioasq.corpus.trimming import trim_xml
from tests.bioasq.corpus.samples import (
    make_article,
    make_date,
    make_deletion,
    make_full_article,
    make_xml,
    read_entries,
)

XML_TEXT = st.text(st.characters(exclude_categories=("Cc", "Cs", "Cn")), max_size=30)


def parse_abstract(sections):
    return parse_xml(make_xml(make_article(1, abstract=sections)))[0].abstract


def test_sections_have_labels_and_no_separator():
    sections = (
        '<AbstractText Label="UNLABELLED">First.</AbstractText>\n  '
        '<AbstractText Label="MAIN RESULTS" NlmCategory="RESULTS">Second.</AbstractText>'
        "<AbstractText>Third.</AbstractText><CopyrightInformation>No.</CopyrightInformation>"
    )
    assert parse_abstract(sections) == "UNLABELLED: First.MAIN RESULTS: Second.Third."


def test_inline_markup_is_removed_and_its_text_and_unicode_spaces_are_kept():
    section = "<AbstractText><i>TP53</i>, Ca<sup>2<b>+</b></sup>&#xa0;p&#x2009;&lt; 1<!--x-->."
    assert parse_abstract(f"{section}</AbstractText>") == "TP53, Ca2+\xa0p\u2009< 1."


@given(st.lists(st.tuples(XML_TEXT, XML_TEXT), max_size=4))
def test_any_text_round_trips(parts):
    markup = "".join(f"{escape(plain)}<i>{escape(italic)}</i>" for plain, italic in parts)
    assert parse_abstract(f"<AbstractText>{markup}</AbstractText>") == "".join(map("".join, parts))


@given(st.data())
def test_mutated_byte_parses_or_is_reported(data):
    content = bytearray(make_xml(make_article(1, entered="2020-01-02"), make_deletion(2)))
    content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    try:
        assert len(parse_xml(bytes(content))) == 2
    except SourceParseError as error:
        assert error.line_number >= 1


def test_versions_dates_and_deletions():
    content = make_xml(
        make_article(7, "T", version=2, revised="2021-3-4", entered="2019-12-31"), make_deletion(8)
    )
    assert parse_xml(content) == [SourceRecord("7", "T", "", 20191231, 2, 20210304), Deletion("8")]


def test_book_uses_book_title_and_contribution_date():
    book = (
        "<PubmedBookArticle><BookDocument><PMID>5</PMID><Book><BookTitle>Glimmer</BookTitle></Book>"
        f"{make_date('ContributionDate', '2006-02-15')}</BookDocument></PubmedBookArticle>"
    )
    assert parse_xml(make_xml(book)) == [SourceRecord("5", "Glimmer", "", 20060215)]


def test_dtd_is_not_loaded(tmp_path):
    dtd = tmp_path / "pubmed.dtd"
    dtd.write_text("<!invalid declaration")
    doctype = f'<!DOCTYPE PubmedArticleSet SYSTEM "{dtd}">'.encode()
    assert parse_xml(make_xml(make_article(1)).replace(b"\n", doctype, 1))[0].id == "1"


def test_entities_are_rejected(tmp_path):
    (tmp_path / "other").write_text("private")
    doctype = f'<!DOCTYPE PubmedArticleSet [<!ENTITY x SYSTEM "{tmp_path}/other">]>'.encode()
    content = make_xml(make_article(1, abstract="<AbstractText>&x;</AbstractText>"))
    with pytest.raises(SourceParseError, match="declares entities"):
        parse_xml(content.replace(b"\n", doctype, 1))


def test_real_files(real_data):
    entries_by_file = {
        path.name: read_entries(path) for path in (real_data / "pubmed-xml").iterdir()
    }
    assert len(entries_by_file["medline16n0902.xml.gz"]) == 605
    assert len(entries_by_file["pubmedsample18n0001.xml.gz"]) == 177
    structured = entries_by_file["medline16n0902.xml.gz"][0]
    assert (structured.id, structured.entry_date) == ("17942999", 20071018)
    assert "pitch processing.METHODS: Mismatch negativity" in structured.abstract
    assert "patients with RAS wild-type" in entries_by_file["pubmed21n1000.xml.gz"][0].title
    # Gold in edition 2, though its Entrez date is in 2024.
    (chapter,) = entries_by_file["book_20301577.xml"]
    assert (chapter.title, chapter.entry_date // 10000) == ("CACNA1C-Related Disorders", 2006)


@pytest.mark.parametrize("edition", [5, 10, 12])
def test_section_labels_match_the_gold_snippets(real_data, edition):
    paths = (real_data / "golden").glob(f"{edition}B*")
    snippets = [
        snippet
        for path in paths
        for question in read_questions(path)
        for snippet in question.snippets
    ]
    abstract = parse_abstract(
        '<AbstractText Label="UNLABELLED">.</AbstractText><AbstractText Label="RESULTS"/>'
    )
    first_label, section_boundary = abstract[:12], abstract[12:]
    assert {snippet.begin for snippet in snippets if snippet.text.startswith(first_label)} == {0}
    assert sum(section_boundary in snippet.text for snippet in snippets) > 10
    assert not any(section_boundary.replace(".", ". ") in snippet.text for snippet in snippets)


def test_trimming_preserves_real_records(real_data):
    size_ratios = {}
    for path in (real_data / "pubmed-xml").iterdir():
        content = read_bytes(path)
        assert parse_xml(trim_xml(content)) == parse_xml(content)
        size_ratios[path.name] = len(trim_xml(content)) / len(content)
    assert size_ratios["pubmed21n1005.xml.gz"] < 0.2


FULL_ARTICLE = make_full_article(1)
RECORD_VARIANTS = [
    FULL_ARTICLE,
    FULL_ARTICLE.replace("<AuthorList><Author/></AuthorList>", ""),
    FULL_ARTICLE.replace('"entrez"', "'entrez'"),
    FULL_ARTICLE.replace("Kept.", "<![CDATA[<Language>]]>"),
    FULL_ARTICLE.replace("Kept.", "<!-- <AuthorList> -->"),
    FULL_ARTICLE.replace("<Abstract>", "<Pagination/><!-- <Abstract> --><Abstract>"),
    FULL_ARTICLE.replace("<Abstract><AbstractText>Kept.</AbstractText></Abstract>", ""),
    FULL_ARTICLE.replace("<ArticleTitle>Glimmer fever.</ArticleTitle>", "<ArticleTitle/>"),
    FULL_ARTICLE.replace("</PubmedArticle>", "</PubmedArticle >"),
    FULL_ARTICLE.replace("Kept.", "A PubmedArticle."),
    FULL_ARTICLE.replace("<Abstract>", "<AuthorList/><Abstract>"),
    make_article(2, "No journal or date."),
    make_deletion(3),
    "<PubmedBookArticle><BookDocument><PMID>5</PMID><ArticleTitle>A book</ArticleTitle>"
    "<Language>eng</Language></BookDocument></PubmedBookArticle>",
]


@given(st.lists(st.sampled_from(RECORD_VARIANTS), max_size=6))
def test_trimming_preserves_any_mix_of_record_variants(elements):
    assert parse_xml(trim_xml(make_xml(*elements))) == parse_xml(make_xml(*elements))


def test_error_in_trimmed_xml_has_the_original_line_number(tmp_path):
    content = make_xml(
        FULL_ARTICLE.replace("<Author/>", "\n\n"), FULL_ARTICLE.replace("Kept.", "<b>")
    )
    (path := tmp_path / "malformed.xml.gz").write_bytes(gzip.compress(content))
    with pytest.raises(InputError, match="line 6 "):
        read_entries(path)


def test_trimming_does_not_hide_a_truncated_record():
    with pytest.raises(SourceParseError):
        parse_xml(trim_xml(make_xml(FULL_ARTICLE.partition("<Author/>")[0], FULL_ARTICLE)))


def test_uncompressed_xml_is_not_trimmed(tmp_path):
    (path := tmp_path / "corrupt.xml").write_bytes(
        make_xml(FULL_ARTICLE.replace("<Author/>", "\0" * 50))
    )
    with pytest.raises(InputError, match="is not XML"):
        read_entries(path)
