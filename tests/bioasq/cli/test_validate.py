import json

import pytest

from tests.submissions.samples import (
    add_batch,
    make_answers,
    make_evidence,
    make_snippet,
    make_url,
    read_entries,
    write_entries,
)


def test_exit_code_is_one_for_errors_and_zero_for_warnings(cli, workspace, tmp_path):
    add_batch(workspace)
    questions = make_evidence()
    questions[0]["documents"] *= 2
    result = cli("-C", workspace.root, "validate", write_entries(tmp_path / "a", questions))
    assert result.exit_code == 0
    assert "a valid Phase A submission for 12b batch 1: 0 faults, 1 warning" in result.stdout
    result = cli("-C", workspace.root, "validate", write_entries(tmp_path / "a", questions[:2]))
    assert result.exit_code == 1
    assert "Question q3" in result.stdout and "Question q4" in result.stdout


def test_rules_are_checked_without_a_test_set(cli, tmp_path):
    questions = make_answers()
    questions[0]["exact_answer"] = "Yes"
    path = write_entries(tmp_path / "a", questions)
    result = cli("validate", path)
    assert result.exit_code == 1 and "ids are not checked" in result.stderr
    result = cli("validate", path, "--fix", "--out", tmp_path / "b")
    assert "changed: a yes/no answer" in result.stdout
    assert [entry.get("exact_answer") for entry in read_entries(tmp_path / "b")] == [
        entry.get("exact_answer") for entry in make_answers()
    ]


def test_repair_without_types_keeps_answers_and_adds_no_type(cli, tmp_path):
    questions = [
        {"id": "a", "body": "Which organ?", "exact_answer": "pancreas"},
        {"id": "b", "body": "Is it?", "exact_answer": ["Yes"]},
        {"id": "c", "body": "Which gas?", "exact_answer": [["NO"]]},
    ]
    cli("validate", write_entries(tmp_path / "a", questions), "--fix", "--out", tmp_path / "b")
    exact = [entry["exact_answer"] for entry in read_entries(tmp_path / "b")]
    assert exact == [[["pancreas"]], "yes", [["NO"]]]
    assert not any("type" in entry for entry in read_entries(tmp_path / "b"))


def test_fix_never_overwrites_an_input(cli, workspace, tmp_path):
    gold = add_batch(workspace)
    path = write_entries(tmp_path / "a", make_evidence())
    (tmp_path / "link").symlink_to(path)
    download = write_entries(
        tmp_path / "downloads" / "BioASQ-task12bPhaseA-testset2", [{"id": "z"}]
    )
    (workspace.data / "linked").symlink_to(download.parent)
    feedback = write_entries(tmp_path / "feedback_accompanying_round_1.json", [])
    for output_path in (path, tmp_path / "link", gold, download, feedback, workspace.config_path):
        original_content = output_path.read_bytes()
        result = cli("-C", workspace.root, "validate", path, "--fix", "--out", output_path)
        assert result.exit_code == 1 and output_path.read_bytes() == original_content
    assert cli("validate", path, "--fix").exit_code == 2


@pytest.mark.parametrize(
    ("content", "exit_code", "message"),
    [
        (b"", 1, "not complete JSON"),
        (b'{"questions": [{"id": "q1"', 1, "not complete JSON"),
        (b'{"results": []}', 1, "no list of questions"),
        (b"\xff\xd8\xff", 1, "UTF-8"),
        (json.dumps(make_evidence()).encode(), 1, "not inside"),
        (json.dumps({"questions": make_evidence()}).encode("utf-16"), 1, "not plain UTF-8"),
        (json.dumps({"questions": make_evidence()}).encode("utf-8-sig"), 0, "byte order mark"),
        (json.dumps({"questions": make_evidence()}).encode("utf-16-be"), 1, "not plain UTF-8"),
        (json.dumps({"questions": make_evidence()}).encode("utf-32"), 1, "not plain UTF-8"),
    ],
    ids=range(9),
)
def test_malformed_files_and_encodings_are_reported(cli, tmp_path, content, exit_code, message):
    (tmp_path / "a").write_bytes(content)
    result = cli("validate", tmp_path / "a")
    assert result.exit_code == exit_code and message in result.output


def test_test_set_with_a_byte_order_mark_is_found(cli, workspace, tmp_path):
    add_batch(workspace)
    test_set = workspace.data / "BioASQ-task12bPhaseA-testset1"
    test_set.write_text(test_set.read_text(), "utf-8-sig")
    result = cli("-C", workspace.root, "validate", write_entries(tmp_path / "a", make_evidence()))
    assert result.exit_code == 0 and "for 12b batch 1" in result.stdout


def test_workspace_corpus_is_checked(cli, workspace, tmp_path):
    abstracts = tmp_path / "abstracts.jsonl"
    abstracts.write_text(json.dumps({"id": "1", "title": "T", "abstract": "Insulin is a hormone."}))
    assert cli("-C", workspace.root, "index", abstracts).exit_code == 0
    entry = {
        "id": "q",
        "documents": [make_url(1), make_url(2)],
        "snippets": [make_snippet(1, 0, 7, text="hormone")],
    }
    arguments = ["-C", workspace.root, "validate", write_entries(tmp_path / "a", [entry])]
    result = cli(*arguments)
    assert result.exit_code == 1 and "not in the corpus ('2')" in result.stdout
    assert cli(*arguments, "--no-corpus").exit_code == 0
    assert "left as it was" in cli(*arguments, "--fix", "--out", tmp_path / "b").stdout
    assert read_entries(tmp_path / "b")[0]["snippets"] == [make_snippet(1, 13, 20, text="hormone")]
    assert "does not exist" in cli(*arguments, "--corpus", "other").stderr
