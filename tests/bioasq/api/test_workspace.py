import json
import logging
import subprocess
import sys

import pytest

from bioasq import InputError, Workspace


def test_run_and_score_equal_the_commands_and_print_nothing(cli, sample, tmp_path, capfd):
    workspace = Workspace(str(sample.root / "data"))
    (path,) = workspace.run(batch=3, system=2)
    measures = workspace.score(str(path))
    assert capfd.readouterr() == ("", "")
    cli("-C", sample.root, "run", "--batch=3", "--system=2", "--out", tmp_path / "command.json")
    assert path.read_bytes() == (tmp_path / "command.json").read_bytes()
    assert measures == json.loads(cli("-C", sample.root, "score", path, "--json").stdout)


def test_create_index_and_search(tmp_path):
    workspace = Workspace.create(tmp_path / "season")
    (tmp_path / "records.jsonl").write_text('{"pmid": 7, "title": "Ember gout."}')
    assert "1 kept" in workspace.index(tmp_path / "records.jsonl")
    assert [hit.document.id for hit in workspace.search("gout")] == ["7"]


def test_train_reports_through_logging(sample, caplog):
    with caplog.at_level(logging.INFO, "bioasq"):
        Workspace(sample.root).train(system=["0", "1"], phase="A")
    assert caplog.messages == ["Nothing is left to train."]


def test_a_tuned_system_can_be_run(sample):
    workspace = Workspace(sample.root)
    workspace.tune("rm3", trials=3, questions=sample.data / "training14b.json")
    assert [path.name for path in workspace.run(batch=3, system="rm3-tuned")] == ["rm3-tuned.json"]


def test_an_edited_setting_takes_effect_in_the_next_call(sample):
    workspace = Workspace(sample.root)
    workspace.run(batch=3, system="bm25")
    sample.config_path.write_text("systems.bm25.retrieve.bm25.depth = 2")
    (path,) = workspace.run(batch=3, system="bm25")
    assert len(json.loads(path.read_text())["questions"][0]["documents"]) == 2


def test_a_directory_without_a_workspace_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="bioasq init"):
        Workspace(tmp_path)


def test_importing_a_record_loads_no_pipeline():
    code = "import sys; from bioasq import Ranking; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.split(".")[1] for name in modules if name.startswith("bioasq.")} == {"core"}


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("run", {"batch": 3, "phase": "a"}, r"phase is 'a'. Expected one of \('A', 'A\+', 'B'\)"),
        ("run", {"batch": "3"}, "batch is '3'. Expected `int"),
        ("run", {"batch": 0}, "batch is 0"),
        ("run", {"batch": 3, "system": []}, "system is empty"),
        ("run", {"batch": 3, "system": None}, "system is None"),
        ("run", {"batch": 3, "systems": ["rm3"]}, "no option 'systems'. Did you mean 'system'"),
        ("run", {"batch": 3, "deadline": "30m"}, "deadline is '30m'"),
        ("run", {"batch": 3, "deadline": float("nan")}, "deadline is nan"),
        ("run", {"batch": 3, "train": "no"}, "train is 'no'"),
        ("run", {"batch": 3, "system": "bm25", "out": "."}, "expected a file"),
        ("train", {"phase": "b"}, "phase is 'b'"),
        ("train", {"questions": 3}, "questions is 3"),
        ("search", {"text": "gout", "hits": 0}, "hits is 0"),
        ("search", {"text": "gout", "hit": 3}, "Did you mean 'hits'"),
        ("search", {"text": "gout", "edition": 2025}, "edition is 2025"),
        ("search", {"text": None}, "text is None"),
        ("index", {"dense": "no"}, "dense is 'no'"),
        ("score", {"path": "run.json", "phase": "a"}, "phase is 'a'"),
        ("score", {"path": "run.json", "metric": "map"}, "Did you mean 'metrics'"),
        ("tune", {"trials": 2.5}, "trials is 2.5"),
    ],
)
def test_an_invalid_option_is_named_in_an_input_error(sample, method, options, message):
    with pytest.raises(InputError, match=message):
        getattr(Workspace(sample.root), method)(**options)


def test_a_single_value_or_any_iterable_stands_for_a_list(sample):
    workspace = Workspace(sample.root)
    paths = workspace.run(batch=3, system=range(2))
    assert [path.name for path in paths] == ["0.json", "1.json"]
    measures = workspace.score(paths[0], metrics="recall@10")
    assert measures["recall@10"] == pytest.approx(measures["documents_recall"])
    assert workspace.tune(0, fusion=True, edition=14).name == "0-tuned"
