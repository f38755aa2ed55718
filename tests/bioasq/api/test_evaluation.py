import json
import shlex

import pytest

from bioasq import InputError
from bioasq.api.evaluation import build_leaderboard, score_submission, validate_submission
from tests.submissions.samples import add_batch, make_answers, make_evidence, write_entries


def test_score_submission_returns_what_the_command_prints(cli, workspace, tmp_path, capsys):
    gold = add_batch(workspace)
    path = write_entries(tmp_path / "run.json", make_evidence(rank=2))
    scores = score_submission(workspace, path)
    assert capsys.readouterr().out == ""
    assert (scores.track, scores.question_counts) == ("A", {"documents": 4, "snippets": 4})
    assert scores.measures == json.loads(cli("-C", workspace.root, "score", path, "--json").stdout)
    assert score_submission(None, path, gold=gold).measures == scores.measures


def test_repair_command_names_the_workspace_only_from_outside(workspace, tmp_path, monkeypatch):
    add_batch(workspace)
    path = write_entries(tmp_path / "run.json", make_evidence()[:3])
    result, command = validate_submission(workspace, path)
    assert [error.question_id for error in result.errors] == ["q4"]
    assert shlex.split(command)[:4] == ["bioasq", "-C", str(workspace.root), "validate"]
    monkeypatch.chdir(workspace.data)
    assert validate_submission(workspace, path)[1].startswith("bioasq validate ")


def test_named_corpus_requires_a_workspace(tmp_path):
    path = write_entries(tmp_path / "run.json", make_evidence())
    with pytest.raises(InputError, match="corpus is 'pubmed', but there is no workspace"):
        validate_submission(None, path, corpus="pubmed")


def test_build_leaderboard_returns_boards_and_prints_nothing(workspace, capsys):
    add_batch(workspace)
    write_entries(workspace.submissions / "mine.json", make_answers())
    [board] = build_leaderboard(workspace, edition=12).boards
    assert [(row.system, row.scores["factoid_mrr"]) for row in board.rows] == [("mine", 1)]
    assert capsys.readouterr().out == ""
