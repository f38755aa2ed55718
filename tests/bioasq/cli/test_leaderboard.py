import csv
import json
import zipfile

import pytest

from tests.submissions import samples
from tests.submissions.samples import (
    add_batch,
    make_answers,
    make_evidence,
    make_url,
    write_entries,
)


@pytest.fixture
def leaderboard(cli, workspace):
    add_batch(workspace)
    write_entries(workspace.submissions / "teams" / "12b_phaseA_batch1_weak", make_evidence(rank=4))
    write_entries(workspace.submissions / "12b-batch1-phaseA" / "2.json", make_evidence(rank=1))
    record = workspace.submissions / "12b-batch1-phaseA" / "2.record.json"
    record.write_text(json.dumps({"format": 1, "system": "strong", "phase": "A"}))
    return lambda *arguments: cli("-C", workspace.root, "leaderboard", *arguments)


def parse_boards(result):
    return json.loads(result.stdout)["boards"]


def test_systems_are_ranked_and_tested_against_the_leader(leaderboard):
    result = leaderboard("--json")
    [board] = parse_boards(result)
    assert (board["edition"], board["batch"], board["phase"]) == (12, 1, "A")
    assert board["measures"] == ["documents_map", "map@10", "snippets_f1"]
    strong, weak = board["rows"]
    assert (strong["system"], strong["scores"]["documents_map"]) == ("strong", 0.5)
    assert (weak["system"], weak["scores"]["map@10"]) == ("weak", 0.125)
    assert strong["comparisons"]["documents_map"]["leader"]
    # Worse on all four questions: two of sixteen permutations are as extreme.
    assert weak["comparisons"]["documents_map"]["p"] == pytest.approx(2 / 16, abs=0.01)
    assert json.loads(result.stdout)["refused"] == []


def test_empty_workspace_error_names_the_next_step(cli, workspace):
    assert "holds no submission" in cli("-C", workspace.root, "leaderboard").stderr


def test_scores_are_recomputed_when_the_gold_changes(leaderboard, workspace):
    leaderboard()
    gold = [question | {"documents": [make_url(900)]} for question in samples.make_gold()]
    add_batch(workspace, questions=gold)
    first_row = parse_boards(leaderboard("--json"))[0]["rows"][0]
    assert first_row["system"] == "weak"
    assert first_row["scores"]["documents_map"] == first_row["scores"]["map@10"] == 1


def test_each_phase_has_a_separate_board(leaderboard, workspace):
    write_entries(workspace.submissions / "12b-batch1-phaseA+" / "x.json", make_answers())
    with zipfile.ZipFile(workspace.submissions / "theirs.zip", "w") as archive:
        archive.writestr("y.json", json.dumps({"questions": make_answers()}))
    assert [board["phase"] for board in parse_boards(leaderboard("--json"))] == ["A", "A+", "B"]
    assert [board["phase"] for board in parse_boards(leaderboard("--json", "--phase", "B"))] == [
        "B"
    ]
    assert "that the options select" in leaderboard("--batch", 4).stderr


def test_invalid_files_are_listed_and_others_are_scored(leaderboard, workspace):
    (workspace.submissions / "cut.json").write_text('{"questions": [')
    (workspace.submissions / "cut.zip").write_text("PK")
    write_entries(workspace.submissions / "future.json", make_evidence(prefix="z"))
    write_entries(workspace.submissions / "short.json", make_evidence()[:3])
    result = leaderboard("--json")
    causes = {
        rejected["file"]: rejected["cause"] for rejected in json.loads(result.stdout)["refused"]
    }
    assert result.exit_code == 0 and len(parse_boards(result)[0]["rows"]) == 2
    assert list(causes) == ["cut.json", "cut.zip", "future.json", "short.json"]
    assert "no golden file" in causes["future.json"] and "is missing" in causes["short.json"]
    assert "Refused: short.json" in leaderboard().stdout
    assert "short.json" not in leaderboard("--phase", "B").stdout


def test_references_are_ranked_without_statistics(leaderboard, workspace):
    text = "system,edition,batch,documents_map\nMedian,12,1,0.3\nLater,13,1,0.3\n"
    (workspace.root / "references.csv").write_text(text)
    result = leaderboard("--json")
    rows = parse_boards(result)[0]["rows"]
    assert [row["system"] for row in rows] == ["strong", "Median", "weak"]
    assert rows[1]["reference"] and not rows[1]["comparisons"]
    assert "1 row not shown" in result.stderr


def test_overall_pools_the_systems_that_have_every_batch(leaderboard, workspace):
    add_batch(workspace, 2, samples.make_gold("z"))
    write_entries(workspace.submissions / "weak-batch2.json", make_evidence(rank=2, prefix="z"))
    result = leaderboard("--json", "--overall")
    [row] = parse_boards(result)[0]["rows"]
    assert (row["system"], row["scores"]["documents_map"]) == ("weak", (0.125 + 0.25) / 2)
    assert "strong" in result.stderr


def test_duplicate_system_names_become_paths(leaderboard, workspace):
    write_entries(workspace.submissions / "weak.json", make_evidence(rank=2))
    systems = [row["system"] for row in parse_boards(leaderboard("--json"))[0]["rows"]]
    assert systems == ["strong", "weak.json", "teams/12b_phaseA_batch1_weak"]


@pytest.mark.parametrize(
    ("format_name", "name", "expected"),
    [
        ("table", "[red]:smile:\x1b[2J", r"[red]:smile:\x1b[2J"),
        ("markdown", "a|<b>*c*[d](e)", r"| a\|&lt;b&gt;\*c\*\[d\](e) |"),
        ("latex", "\\input{x}_5%&", r"\textbackslash{}input\{x\}\_5\%\& &"),
    ],
)
def test_system_names_are_escaped(leaderboard, workspace, format_name, name, expected):
    write_entries(workspace.submissions / f"{name}.json", make_evidence())
    assert expected in leaderboard("--format", format_name).stdout


def test_csv_escapes_a_leading_equals_sign(leaderboard, workspace):
    write_entries(workspace.submissions / '=SUM(1,"2").json', make_evidence(rank=2))
    rows = list(csv.DictReader(leaderboard("--format", "csv").stdout.splitlines()))
    assert (rows[1]["system"], rows[1]["documents_map"]) == ('\'=SUM(1,"2")', "0.25")
    assert rows[1]["file"].startswith("'=")


def test_html_does_not_overwrite_a_submission(leaderboard, workspace):
    path = workspace.submissions / "12b-batch1-phaseA" / "2.json"
    assert leaderboard("--html", path).exit_code == 1
    assert samples.read_entries(path) == make_evidence()
