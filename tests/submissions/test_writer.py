import pytest

from bioasq import Answer, InputError, Question, Snippet
from submissions.format import Response
from submissions.writer import write_submission
from tests.submissions.samples import make_snippet, make_url, read_entries

QUESTION = Question("q", "Which?", "factoid")
FULL_RESPONSE = Response(
    QUESTION,
    ("1", "doc-a"),
    (Snippet("1", "abstract", 0, 10, "x" * 10),),
    Answer((("a", "synonym"), ("b",)), ("Text.",)),
)
QUESTION_FIELDS = {"id": "q", "body": "Which?", "type": "factoid"}


def test_each_phase_writes_only_its_fields(tmp_path):
    write_submission(tmp_path / "a", [FULL_RESPONSE], "A")
    write_submission(tmp_path / "b", [FULL_RESPONSE], "B")
    evidence = {"documents": [make_url(1), "doc-a"], "snippets": [make_snippet(1)]}
    assert read_entries(tmp_path / "a") == [QUESTION_FIELDS | evidence]
    assert read_entries(tmp_path / "b") == [
        QUESTION_FIELDS | {"exact_answer": [["a"], ["b"]], "ideal_answer": "Text."}
    ]


def test_question_without_hits_has_empty_lists(tmp_path):
    write_submission(tmp_path / "a", [Response(QUESTION)], "A")
    assert read_entries(tmp_path / "a") == [QUESTION_FIELDS | {"documents": [], "snippets": []}]


def test_synergy_has_bare_ids_and_optional_answers(tmp_path, caplog):
    question = Question("q", "Is it?", "yesno", answer_ready=True)
    write_submission(
        tmp_path / "s", [Response(question, ("1",), FULL_RESPONSE.snippets)], "A", synergy=True
    )
    [entry] = read_entries(tmp_path / "s")
    assert (entry["documents"], entry["snippets"][0]["document"]) == (["1"], "1")
    assert entry["answer_ready"] and "exact_answer" not in entry
    assert "has no answer" in caplog.text


def test_validation_errors_leave_the_existing_file_unchanged(tmp_path):
    class EmptyCorpus:
        def documents(self, ids):
            return {}

    path = tmp_path / "a"
    path.write_text("old")
    with pytest.raises(InputError, match=r"(?s)not in the corpus.*more than 10 documents"):
        write_submission(path, [Response(QUESTION, tuple(map(str, range(11))))], "A", EmptyCorpus())
    assert path.read_text() == "old"
