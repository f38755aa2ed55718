import gzip
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bioasq import InputError, Snippet, read_questions
from bioasq.core import files
from bioasq.core.catalog import Catalog
from bioasq.core.questions import parse_document_id, parse_questions

QUESTION_FILE = {"questions": [{"id": "q1", "type": "yesno", "body": "Is β-actin a protein?"}]}


def parse_question(**fields):
    return parse_questions({"questions": [{"id": "q", "body": "Why?"} | fields]}, "file")[0]


def test_every_real_file_loads(real_data):
    golden, test_sets = Catalog(real_data / "golden"), Catalog(real_data / "testsets")
    assert len(golden.files) == len(list(golden.directory.iterdir()))
    assert len(test_sets.files) == len(list(test_sets.directory.iterdir()))
    questions = [question for file in golden.files for question in file.read_questions()]
    assert len(questions) == 5425
    assert all(doc_id.isdigit() for question in questions for doc_id in question.documents)
    answers = {question.answer.exact for question in questions if question.type == "yesno"}
    assert answers == {"yes", "no", None}
    assert all(file.read_questions() for file in test_sets.files)


@pytest.mark.parametrize(
    "id_or_url",
    [
        123,
        " 123 ",
        "http://www.ncbi.nlm.nih.gov/pubmed/123",
        "https://www.ncbi.nlm.nih.gov/pubmed/123/",
        "https://pubmed.ncbi.nlm.nih.gov/123/?from=search",
    ],
)
def test_document_id_is_parsed_from_any_url_form(id_or_url):
    assert parse_document_id(id_or_url) == "123"


@pytest.mark.parametrize(
    ("question_type", "raw_answer", "expected"),
    [
        ("yesno", "Yes ", "yes"),
        ("Yes/No", ["no"], "no"),
        ("yesno", "", None),
        ("factoid", ["p53", "TP53"], (("p53", "TP53"),)),
        ("factoid", [["p53"], ["TP53"]], (("p53",), ("TP53",))),
        ("list", ["a", "b"], (("a",), ("b",))),
        ("summary", ["a"], None),
    ],
)
def test_exact_answers_are_normalized(question_type, raw_answer, expected):
    assert parse_question(type=question_type, exact_answer=raw_answer).answer.exact == expected


def test_sections_0_is_parsed_as_the_abstract():
    snippet = {"document": "7", "text": "ab", "beginSection": "sections.0"}
    snippet |= {"offsetInBeginSection": 3, "offsetInEndSection": "5"}
    assert parse_question(snippets=[snippet]).snippets == (Snippet("7", "abstract", 3, 5, "ab"),)


def test_feedback_is_not_gold_and_conflicting_labels_mean_irrelevant():
    labels = [("1", True), ("2", True), ("2", False)]
    question = parse_question(
        documents=[{"id": doc_id, "golden": golden} for doc_id, golden in labels]
    )
    assert question.documents == ()
    assert question.feedback.relevant_documents == ("1",)
    assert question.feedback.irrelevant_documents == ("2",)


def test_encodings_and_compression_formats_are_read(tmp_path):
    text = json.dumps(QUESTION_FILE, ensure_ascii=False, indent=1)
    (tmp_path / "bom").write_text(text, "utf-8-sig", newline="\r\n")
    (tmp_path / "utf16.txt").write_text(text, "utf-16")
    (tmp_path / "gzipped").write_bytes(gzip.compress(text.encode()))
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("directory/questions.json", text)
        archive.writestr("__MACOSX/directory/._questions.json", "x")
    for path in tmp_path.iterdir():
        assert read_questions(path) == parse_questions(QUESTION_FILE, "plain")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(QUESTION_FILE)[:-9].encode(), "not complete JSON"),
        (gzip.compress(json.dumps(QUESTION_FILE).encode())[:-9], "truncated or corrupt"),
        (b"<PubmedArticleSet/>", "not complete JSON"),
        (b'{"questions": []}', "no questions"),
        (b'{"questions": [{"id": "q7"}]}', "q7.*body"),
        (b'{"questions": [{"id": "q7", "body": "", "type": "factiod"}]}', "'factoid'"),
        (b'{"questions": "\xe9"}', "UTF-8"),
        (b'{"questions": [{"id": "q7", "body": "\\ud800"}]}', "q7.*surrogate"),
        (b"[" * 100_000, "nested"),
        (b'{"questions": [{"id": "q7", "body": "", "snippets": NaN}]}', "q7.*not a list"),
        (b'{"questions": [{"id": "\\u001b[2J"}]}', r"'\\x1b\[2J'"),
    ],
    ids=range(11),
)
def test_error_names_the_file_and_the_cause(tmp_path, content, cause):
    (tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.json.*{cause}"):
        read_questions(tmp_path / "bad.json")


def test_key_case_and_style_are_normalized():
    snippet = {"Document": 1, "begin_section": "title", "offset_in_end_section": 9}
    entry = {"ID": "q", "Body": "?", "Type": "yesno", "exactAnswer": "no", "answer_ready": True}
    (question,) = parse_questions({"questions": [entry | {"Snippets": [snippet]}]}, "file")
    assert (question.type, question.answer.exact, question.answer_ready) == ("yesno", "no", True)
    assert (question.snippets[0].section, question.snippets[0].end) == ("title", 9)
    assert parse_question(Type="list", type="factoid").type == "factoid"


def test_nesting_limit_is_32_levels():
    assert files.parse_json(b"[" * 32 + b"1" + b"]" * 32, "file")
    with pytest.raises(InputError, match="over 32 levels"):
        files.parse_json(b'{"a":' * 33 + b"1" + b"}" * 33, "file")


@pytest.mark.parametrize("content", ['{"a": "é"}', '{"a": "é"}'.encode()])
def test_parse_json_accepts_text_and_bytes(content):
    assert files.parse_json(content, "file") == {"a": "é"}
    with pytest.raises(InputError, match="file: is not complete JSON"):
        files.parse_json(content[:-1], "file")


def test_size_limit_counts_decompressed_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 2**20)
    (tmp_path / "big.gz").write_bytes(gzip.compress(b" " * 2**21))
    with pytest.raises(InputError, match="over 1 MB"):
        read_questions(tmp_path / "big.gz")


def test_open_decompressed_yields_the_raw_file_and_converts_errors_in_the_block(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"text")
    with files.open_decompressed(path) as (stream, raw_file):
        assert stream is raw_file
    path.write_bytes(gzip.compress(b"text"))
    with files.open_decompressed(path) as (stream, raw_file):
        assert (stream.read(), raw_file.tell()) == (b"text", path.stat().st_size)
    path.write_bytes(gzip.compress(b"text")[:-4])
    with (
        pytest.raises(InputError, match="file: is truncated or corrupt"),
        files.open_decompressed(path) as (stream, _),
    ):
        stream.read()


KEYS = ["id", "body", "type", "documents", "snippets", "exact_answer", "golden", "document"]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "yesno", "list", "1"]),
    lambda child: st.lists(child, max_size=3) | st.dictionaries(st.sampled_from(KEYS), child),
    max_leaves=8,
)


@given(st.dictionaries(st.sampled_from(KEYS[2:]), VALUES))
def test_any_json_is_parsed_or_rejected_with_the_question_id(fields):
    try:
        assert parse_question(**fields).id == "q"
    except InputError as error:
        assert str(error).startswith("file: question q:")
