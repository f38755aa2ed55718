import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bioasq.corpus.entries import SourceParseError, SourceRecord
from bioasq.corpus.jsonl import parse_jsonl

JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12), st.lists
)


@pytest.mark.parametrize(
    "line",
    [
        b'{"pmid": "12", "title": "T", "abstract": "A"}',
        b'{"_id": 12, "title": "T", "text": "A", "metadata": {}}',
        b'{"id": 12.0, "title": "T", "abstract": null, "contents": "A"}',
        b'{"id": "row-1", "PMID": " 12 ", "Title": "T", "abstractText": "A"}',
        b'{"id": "http://www.ncbi.nlm.nih.gov/pubmed/12", "title": "T", "abstract": "A"}',
        b'\xef\xbb\xbf{"pmid": "12", "title": "T", "abstract": "A"}\r\n\r\n',
    ],
)
def test_key_and_id_variants(line):
    assert parse_jsonl(line) == [SourceRecord("12", "T", "A")]


@pytest.mark.parametrize(
    "date_text", ["2021-12-03", "2021/12/3 06:00", "2021 Dec 3", "3 Dec 2021", "December 3, 2021"]
)
def test_entrez_date(date_text):
    (record,) = parse_jsonl(json.dumps({"id": 1, "title": "T", "entrez_date": date_text}).encode())
    assert record.entry_date == 20211203


def test_carriage_return_ends_a_line_but_unicode_separators_do_not():
    lines = '{"id": 1, "title": "a\u2028b"}\r{"id": 2, "title": "c"}'.encode()
    assert [record.title for record in parse_jsonl(lines)] == ["a\u2028b", "c"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"id": 1, "title": "T', "not a complete JSON object"),
        (b'{"id": 1, "title": "\xe9"}', "UTF-8"),
        (b"[1]", "not a complete JSON object"),
        (b'{"questions": []}', "none of the keys pmid"),
        (b'{"id": 1, "body": "T"}', "none of the keys title"),
        (b'{"id": 1, "abstract": ["A"]}', "'abstract' that is not a string"),
        (b'{"id": true, "title": "T"}', "type bool; expected a string or integer"),
        (b'{"id": 1, "title": "T", "entrez_date": "01/02/2024"}', "YYYY-MM-DD"),
        pytest.param(b'{"id":' + b"[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_errors_have_a_line_number(line, cause):
    with pytest.raises(SourceParseError, match=cause) as raised:
        parse_jsonl(b'{"id": 1, "title": "T"}\n\n' + line)
    assert raised.value.line_number == 3


@given(st.text(), st.text(), st.booleans())
def test_any_text_round_trips(title, abstract, ensure_ascii):
    line = json.dumps({"id": "1", "title": title, "abstract": abstract}, ensure_ascii=ensure_ascii)
    assert parse_jsonl(line.encode()) == [SourceRecord("1", title, abstract)]


@given(
    st.dictionaries(st.sampled_from(["id", "pmid", "title", "text", "entrez_date"]), JSON_VALUES)
)
def test_any_object_parses_or_is_reported(content):
    try:
        (record,) = parse_jsonl(json.dumps(content).encode())
    except SourceParseError:
        return
    assert {type(record.id), type(record.title), type(record.abstract)} == {str}
