"""JSON Lines: one document per line."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import Any, cast

import jsonlines
import msgspec

from bioasq.core.files import decode_json
from bioasq.core.questions import parse_document_id
from bioasq.corpus.entries import Entry, SourceParseError, SourceRecord

ID_KEYS = ("pmid", "id", "_id")
ABSTRACT_KEYS = ("abstract", "abstracttext", "text", "contents")

# Only unambiguous formats, which excludes 01/02/2024.
_DATE_FORMATS = ("%Y %m %d", "%Y %b %d", "%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y")
_DECODER = msgspec.json.Decoder(dict[str, Any])


def parse_jsonl(content: bytes) -> list[Entry]:
    # The reader also skips the byte order marks within concatenated files.
    reader = jsonlines.Reader(content.splitlines(), loads=_parse_line)
    try:
        return cast(list[Entry], list(reader.iter(skip_empty=True)))
    except jsonlines.InvalidLineError as error:
        cause = str(error.__cause__)
        if isinstance(error.__cause__, msgspec.DecodeError | UnicodeDecodeError):
            cause = f"is not a complete JSON object in UTF-8 ({cause})"
        raise SourceParseError(cause, error.lineno) from None


def _parse_line(line: str | bytes) -> SourceRecord:
    content = decode_json(line, _DECODER.decode)
    fields = {key.strip().lower(): value for key, value in content.items()}
    if fields.keys().isdisjoint(ID_KEYS):
        raise ValueError(f"has none of the keys {', '.join(ID_KEYS)}")
    if fields.keys().isdisjoint(("title", *ABSTRACT_KEYS)):
        raise ValueError(f"has none of the keys title, {', '.join(ABSTRACT_KEYS)}")
    return SourceRecord(
        _get_id(fields),
        _get_text(fields, ("title",)),
        _get_text(fields, ABSTRACT_KEYS),
        _parse_date(_get_text(fields, ("entrez_date",)).strip()),
    )


def _get_id(fields: dict[str, Any]) -> str:
    value = next((fields[key] for key in ID_KEYS if fields.get(key) not in (None, "")), "")
    # pandas writes 123.0 if the id column has a missing value.
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) not in (str, int):
        raise ValueError(f"has an id of type {type(value).__name__}; expected a string or integer")
    return parse_document_id(value)


def _get_text(fields: dict[str, Any], keys: tuple[str, ...]) -> str:
    for key in keys:
        value = fields.get(key)
        if value is not None and not isinstance(value, str):
            raise ValueError(f"has a value for {key!r} that is not a string")
        if value:
            return value
    return ""


def _parse_date(text: str) -> int:
    if not text:
        return 0
    try:
        entry_date = date.fromisoformat(text[:10].replace("/", "-"))
    except ValueError:
        entry_date = _parse_non_iso_date(text[:40])
    return entry_date.year * 10000 + entry_date.month * 100 + entry_date.day


def _parse_non_iso_date(text: str) -> date:
    normalized_text = " ".join(re.split(r"[\s,./-]+", text)[:3])
    for date_format in _DATE_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(normalized_text, date_format)
    raise ValueError(f"has the entrez_date {text!r}; expected YYYY-MM-DD")
