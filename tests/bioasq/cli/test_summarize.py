import json

import pytest

from tests.planted import NAMES

SETTINGS = "[systems.0.ideal.ramses]\nlearning_rate = 0.01\nepochs = 8\nmin_length = 0\nbeams = 2\n"


@pytest.fixture
def workspace(workspace, tiny_settings):
    workspace.config_path.write_text(tiny_settings + SETTINGS)
    return workspace


@pytest.fixture
def train_path(tmp_path):
    return write_clusters(tmp_path / "train", NAMES[:16] * 2)


@pytest.fixture
def input_path(tmp_path):
    return write_clusters(tmp_path / "input", NAMES[16:])


def write_clusters(path, names):
    records = [
        {"context": name, "documents": [f"{name} binds", "a"], "target": "a remedy in cells"}
        for name in names
    ]
    path.write_text("\n".join(map(json.dumps, records)))
    return path


def append_setting(workspace, line):
    workspace.config_path.write_text(workspace.config_path.read_text() + line)


def test_train_then_summarize(cli, workspace, train_path, input_path, tmp_path):
    result = cli("-C", workspace.root, "train", "--summaries", train_path)
    assert "To train: ramses" in result.stderr
    command = ["-C", workspace.root, "summarize", "--trained-on", train_path]
    output_path = tmp_path / "output"
    result = cli(*command, input_path, "--out", output_path)
    assert result.stderr == ""
    expected = {"scored": 4, "rouge1": 1, "rouge2": 1, "rougeL": 1, "aggregate": 1}
    assert json.loads(result.stdout) == expected
    record = json.loads(output_path.read_text().splitlines()[0])
    assert (record["id"], record["summary"]) == ("1", "a remedy in cells")
    assert sum(record["weights"]) == pytest.approx(1, abs=1e-3)
    assert cli(*command, input_path).stdout == output_path.read_text()
    assert "trained on 32 of these" in cli(*command, train_path).stderr


def test_input_file_is_not_overwritten(cli, workspace, input_path):
    original = input_path.read_text()
    assert cli("-C", workspace.root, "summarize", input_path, "--out", input_path).exit_code != 0
    assert input_path.read_text() == original


def test_system_without_ramses_is_rejected(cli, workspace, input_path):
    result = cli("-C", workspace.root, "summarize", input_path, "--system=bm25")
    assert (result.exit_code, "has 0 ramses stages" in result.stderr) == (1, True)


def test_configured_training_file_is_not_overwritten(cli, workspace, train_path, input_path):
    original = train_path.read_text()
    append_setting(workspace, "trained_on = '../train'")
    assert cli("-C", workspace.root, "summarize", input_path, "--out", train_path).exit_code != 0
    assert train_path.read_text() == original


def test_max_length_over_model_limit_is_rejected_before_training(cli, workspace, train_path):
    append_setting(workspace, "max_length = 2000")
    result = cli("-C", workspace.root, "train", "--summaries", train_path)
    assert (result.exit_code, "Lower max_length from 2000" in result.stderr) == (1, True)
    assert not list(workspace.models.glob("[!.]*"))
