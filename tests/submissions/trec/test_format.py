import pytest
from hypothesis import given
from hypothesis import strategies as st

from bioasq import InputError, Question
from submissions.format import Response
from submissions.trec.format import format_run, read_rankings
from tests.submissions.samples import (
    add_batch,
    make_evidence,
    make_url,
    read_entries,
    write_entries,
)

identifiers = st.text("abc123-", min_size=1, max_size=4)


@given(st.dictionaries(identifiers, st.lists(identifiers, min_size=1, unique=True), min_size=1))
def test_run_round_trips(tmp_path_factory, rankings):
    path = tmp_path_factory.getbasetemp() / "run.trec"
    responses = [
        Response(Question(question_id, ""), tuple(doc_ids))
        for question_id, doc_ids in rankings.items()
    ]
    path.write_text(format_run(responses, "my run"))
    assert read_rankings(path) == rankings


def test_run_is_sorted_by_score_then_rank(tmp_path):
    lines = [
        "q Q0 b 3 1.0 t",
        "",
        "q\tQ0\tc\t2\t1\tt ",
        f"q Q0 {make_url(7)} 9 2e1 t",
        "q Q0 c 4 0 t",
    ]
    lines[2] = f"\ufeff{lines[2]}"
    (tmp_path / "run").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert read_rankings(tmp_path / "run") == {"q": ["7", "c", "b"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("q 0 d 1", "line 1"),
        ("q Q0 d 1 1 t\nq Q0 e 2 nan t", "line 2"),
        ("q Q0 d 1 1 t\nq Q0 d 1 1 u", "mixes the runs"),
    ],
)
def test_invalid_run_is_rejected(tmp_path, text, message):
    (tmp_path / "run").write_text(text)
    with pytest.raises(InputError, match=message):
        read_rankings(tmp_path / "run")


def test_export_and_import_commands(cli, workspace, tmp_path):
    def run_trec(*arguments):
        return cli("-C", workspace.root, "trec", *arguments)

    gold = add_batch(workspace)
    assert run_trec("qrels", gold).stdout.splitlines()[:2] == ["q1 0 10 1", "q1 0 11 1"]
    exported = run_trec(
        "export", write_entries(tmp_path / "mine.json", make_evidence(rank=2))
    ).stdout
    assert exported.splitlines()[:2] == ["q1 Q0 900 1 2 mine", "q1 Q0 10 2 1 mine"]

    run_path, output_path = tmp_path / "run", tmp_path / "out.json"
    run_path.write_text("".join(f"q2 Q0 {number} 0 {number} t\n" for number in range(1, 13)))
    assert run_trec("import", run_path, "--out", output_path).exit_code == 0
    expected = [[], [make_url(number) for number in range(12, 2, -1)], [], []]
    assert [entry["documents"] for entry in read_entries(output_path)] == expected
    run_path.write_text("q2 Q0 7.0 1 2 t\nq2 Q0 7 2 1 t")
    assert run_trec("import", run_path, "--out", output_path).exit_code == 0
    assert read_entries(output_path)[1]["documents"] == [make_url(7)]
    assert "never overwritten" in run_trec("import", run_path, "--out", run_path).stderr
    run_path.write_text("q2 Q0 1 1 1 t\nz Q0 1 1 1 t")
    assert "outside the test set" in run_trec("import", run_path, "--out", output_path).stderr
