"""CORD-19's metadata.csv: one paper per row. Synergy uses `cord_uid` as the document id."""

import csv
import io
import re
from typing import Self

from msgspec import Struct

from bioasq.corpus.entries import Cord19Row, ParsedItem, SourceParseError
from bioasq.corpus.language import is_non_english

MIN_ABSTRACT_WORDS = 6

_TEXT_COLUMNS = ("cord_uid", "title", "abstract")
_ID_COLUMNS = ("pubmed_id", "pmcid", "arxiv_id")
_HEADER_LINE = re.compile(rb"(?<![^\r\n])[^\r\n]*cord[_ -]uid[^\r\n]*", re.IGNORECASE)
# Allows for a title line above the header.
_HEADER_SEARCH_BYTES = 4096
# Bounds the memory and time that matching an oversized row takes.
_BOUNDED_REPEAT = b"{0,100000}"
_DELIMITERS = ",;\t|"
# How R, pandas and databases write an empty cell.
_NULL_VALUES = frozenset(("NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "None", r"\N"))
_WORD_CHARACTER = re.compile(r"\w")
_DIGIT = re.compile(r"\d")


class Cord19Header(Struct, frozen=True):
    delimiter: str
    columns: tuple[str, ...]
    end_offset: int

    @classmethod
    def detect(cls, first_bytes: bytes) -> Self | None:
        """None unless the file starts with a header that has a `cord_uid` column."""
        for line in _HEADER_LINE.finditer(first_bytes[:_HEADER_SEARCH_BYTES]):
            for delimiter in _DELIMITERS:
                cells = next(csv.reader([line[0].decode(errors="replace")], delimiter=delimiter))
                columns = [_normalize_column_name(cell) for cell in cells]
                if "cord_uid" in columns and len(columns) > 1:
                    line_number = first_bytes.count(b"\n", 0, line.start()) + 1
                    if all(cell.startswith(" ") for cell in cells[1:]):
                        cause = "has a space after each separator, which would shift offsets"
                        raise SourceParseError(cause, line_number)
                    while not columns[-1]:
                        columns.pop()
                    _check_columns(columns, line_number)
                    return cls(delimiter, tuple(columns), line.end())
        return None

    def find_last_row_end(self, content: bytes) -> int:
        """The offset after the last complete row. As in `csv`, a mid-field quote is literal."""
        field_byte = rb"[^%b\r\n]" % re.escape(self.delimiter).encode()
        quoted_field = rb'(?<!%b)(?>"[^"]*+(?:""[^"]*+)%b")(?!")' % (field_byte, _BOUNDED_REPEAT)
        fields = rb'(?:(?:%b|(?<=%b)")[^"\r\n]*+)%b' % (quoted_field, field_byte, _BOUNDED_REPEAT)
        row_pattern = re.compile(rb'[^"\r\n]*+%b[\r\n]' % fields)
        end_offset = 0
        while match := row_pattern.match(content, end_offset):
            end_offset = match.end()
        return end_offset

    def parse_rows(self, content: bytes) -> list[ParsedItem]:
        try:
            text = content.decode()
        except UnicodeDecodeError as error:
            line_number = content.count(b"\n", 0, error.start) + 1
            raise SourceParseError("is not UTF-8", line_number) from None
        # A consortium's author list exceeds the default limit, which is process-wide.
        csv.field_size_limit(max(csv.field_size_limit(), len(text)))
        # Newlines are normalized, so that snippet offsets do not depend on the line endings.
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=self.delimiter, strict=True)
        text_indexes = [self.columns.index(name) for name in _TEXT_COLUMNS]
        identifier_indexes = [i for i, name in enumerate(self.columns) if name in _ID_COLUMNS]
        column_count = len(self.columns)
        rows: list[ParsedItem] = []
        line_number = 1
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    if len(cells) < column_count or any(cells[column_count:]):
                        raise csv.Error(f"{len(cells)} fields for {column_count} columns")
                    texts = ["" if cells[i] in _NULL_VALUES else cells[i] for i in text_indexes]
                    doc_id, title, abstract = texts
                    has_identifier = any(_DIGIT.search(cells[i]) for i in identifier_indexes)
                    # Concatenated files repeat the header.
                    if _normalize_column_name(doc_id) != "cord_uid":
                        rows.append(classify_row(doc_id.strip(), title, abstract, has_identifier))
                line_number = reader.line_num + 1
        except csv.Error as error:
            raise SourceParseError(f"is truncated or misquoted ({error})", line_number) from None
        return rows


def classify_row(doc_id: str, title: str, abstract: str, has_identifier: bool) -> Cord19Row:
    """`drop_reason` is the first failed filter of section 2.2.1 of the Aveiro paper, if any."""
    drop_reason = ""
    if not has_words(title):
        drop_reason = "no title"
    elif not has_words(abstract):
        drop_reason = "no abstract"
    elif not has_identifier:
        drop_reason = "no PubMed, PMC or arXiv identifier"
    elif len(abstract.split(maxsplit=MIN_ABSTRACT_WORDS)) < MIN_ABSTRACT_WORDS:
        drop_reason = "abstract under six words"
    elif is_non_english(abstract):
        drop_reason = "not English"
    return Cord19Row(doc_id, title, abstract, has_identifier, drop_reason)


def has_words(text: str) -> bool:
    return bool(_WORD_CHARACTER.search(text))


def _normalize_column_name(cell: str) -> str:
    return cell.strip().removeprefix("\ufeff").lower().replace(" ", "_").replace("-", "_")


def _check_columns(columns: list[str], line_number: int) -> None:
    for names in (("title",), ("abstract",), _ID_COLUMNS):
        if not set(names) & set(columns):
            cause = f"has a cord_uid column, but no {' or '.join(names)}"
            raise SourceParseError(cause, line_number)
    for name in _TEXT_COLUMNS:
        if columns.count(name) > 1:
            raise SourceParseError(f"has more than one {name} column", line_number)
