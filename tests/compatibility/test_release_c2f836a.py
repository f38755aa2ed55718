"""A workspace that release c2f836a stored opens whole: corpora, models, studies and submissions.

store_workspace_c2f836a.py made the archive. These tests use only the command line and the names
that `bioasq` exports, and read no message, so a failure calls for a change to the product.
"""

import json
import shutil
import sys
import tarfile
from hashlib import sha256
from pathlib import Path

import pytest
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend

from bioasq import read_questions

ARCHIVE = Path(__file__).with_name("workspace_c2f836a.tar.xz")
RUN_OPTIONS = {
    "14b-batch3-phaseA": "--batch=3 --phase=A",
    "14b-batch3-phaseA+": "--batch=3 --phase=A+",
    "14b-batch2-phaseB": "--batch=2 --phase=B",
    "synergy-round1": "--round=1",
    "synergy-round1-phaseA": "--round=1 --phase=A",
}
SYSTEMS = {
    "14b-batch3-phaseA": "rm3 2 best pretrained rm3-tuned best-tuned short custom",
    "14b-batch3-phaseA+": "rm3 best custom",
    "14b-batch2-phaseB": "2 best pretrained cutoff-tuned custom",
    "synergy-round1": "4 0-tuned",
    "synergy-round1-phaseA": "best",
}
SUBMISSIONS = [
    f"{directory}/{system}.json" for directory in SYSTEMS for system in SYSTEMS[directory].split()
]
STUDY_OPTIONS = {
    "systems/rm3": "--system=rm3 --questions=data/14B1_golden.json",
    "systems/cutoff": "--system=cutoff --questions=data/14B1_golden.json",
    "synergy/0": "--task=synergy --system=0 --round=1",
}


def extract_archive(root):
    # Extraction restores mtimes, which the revision of a local model depends on.
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(root, filter="data")
    return root


def read_json(path):
    return json.loads(path.read_bytes())


def fingerprint_trained_files(root):
    """Return the SHA-256 and mtime of each weights file, card and dense index, by path."""
    paths = [*root.glob("models/[!.]*"), *root.glob("corpora/*/vectors/*.sqlite")]
    return {
        path.relative_to(root): (sha256(path.read_bytes()).hexdigest(), path.stat().st_mtime_ns)
        for path in paths
    }


def read_confidences(submission_path):
    answers = read_json(submission_path.with_suffix(".record.json"))["answers"]
    return {(id, kind): answers[id][kind]["confidence"] for id in answers for kind in answers[id]}


def index_rows_by_file(leaderboard):
    return {row["file"]: row for board in leaderboard["boards"] for row in board["rows"]}


def read_trials(journal_path):
    storage = JournalStorage(JournalFileBackend(str(journal_path)))
    (study,) = storage.get_all_studies()
    trials = storage.get_all_trials(storage.get_study_id_from_name(study.study_name))
    return [(trial.state, trial.params, trial.values) for trial in trials]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """The workspace as it was stored. No command runs in it."""
    return extract_archive(tmp_path_factory.mktemp("original"))


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A copy of the workspace, as the current directory, with its own offline model hub cache."""
    root = extract_archive(tmp_path / "workspace")
    monkeypatch.chdir(root)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(root / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield root
    for module_name in ("shortest", "custom_stages"):
        sys.modules.pop(module_name, None)


@pytest.fixture
def run_command(cli, root):
    """Run a command in `root`, require exit code 0, and return its stdout."""

    def run(*arguments):
        result = cli("-C", root, *arguments)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def assert_documents_readable(run_command, corpus, documents):
    for expected in documents:
        actual = json.loads(run_command("show", expected["id"], "--corpus", corpus, "--json"))
        assert {key: actual[key] for key in expected} == expected


def search_ids(run_command, *arguments):
    return [line.split()[0] for line in run_command("search", *arguments).splitlines()]


def test_archive_covers_every_stored_format(original):
    stages = {read_json(card)["stage"] for card in original.glob("models/*.json")}
    assert stages == {
        *("upwm", "parade", "cross-encoder", "windows", "classifier", "judge"),
        *("spans", "opinion", "reader", "extractive", "ramses"),
    }
    for pattern in ("texts.dictionary", "vectors/*.sqlite", "generation-*/passages-*"):
        assert list(original.glob(f"corpora/pubmed/{pattern}")), pattern
    records = original.glob("submissions/*/*.record.json")
    names = {f"{path.parent.name}/{path.name.replace('.record', '')}" for path in records}
    assert names == set(SUBMISSIONS)


@pytest.mark.parametrize("submission", SUBMISSIONS)
def test_system_reproduces_its_submission_without_training(run_command, root, original, submission):
    path = root / "submissions" / submission
    path.unlink()
    run_command("run", *RUN_OPTIONS[path.parent.name].split(), "--system", path.stem)
    assert fingerprint_trained_files(root) == fingerprint_trained_files(original)
    stored_path = original / "submissions" / submission
    assert read_questions(path) == read_questions(stored_path)
    # A yes/no answer alone could match by chance, with wrongly loaded weights.
    assert read_confidences(path) == pytest.approx(read_confidences(stored_path), abs=1e-3)


def test_head_trained_at_default_precision_is_reused(run_command, root, original):
    """Rankings are not compared, since int8 scores depend on the processor."""
    shutil.copy(root / "default_precision.toml", root / "bioasq.toml")
    run_command("train", "--batch=3", "--phase=A", "--system=upwm")
    assert fingerprint_trained_files(root) == fingerprint_trained_files(original)


def test_submissions_validate_and_keep_their_scores(run_command, root):
    expected_rows = index_rows_by_file(read_json(root / "expected_leaderboard.json"))
    for submission in SUBMISSIONS:
        path = root / "submissions" / submission
        run_command("validate", path)
        scores = json.loads(run_command("score", path, "--json"))
        expected = expected_rows[submission]["scores"]
        expected.pop("map@10", None)  # Only the leaderboard has this measure.
        assert {key: scores[key] for key in expected} == pytest.approx(expected), submission


def test_leaderboard_lists_every_submission(run_command, root):
    expected_rows = index_rows_by_file(read_json(root / "expected_leaderboard.json"))
    # After this renaming, only the stored record gives the system's name.
    directory = root / "submissions/14b-batch3-phaseA"
    for suffix in (".json", ".record.json"):
        (directory / f"short{suffix}").rename(directory / f"renamed{suffix}")
    expected_rows[f"{directory.name}/renamed.json"] = expected_rows.pop(
        f"{directory.name}/short.json"
    )

    rows = index_rows_by_file(json.loads(run_command("leaderboard", "--json")))
    assert rows.keys() == expected_rows.keys()
    for file, expected in expected_rows.items():
        assert rows[file]["system"] == expected["system"]
        scores = {key: rows[file]["scores"][key] for key in expected["scores"]}
        assert scores == pytest.approx(expected["scores"]), file


@pytest.mark.parametrize("study", STUDY_OPTIONS)
def test_study_resumes_and_keeps_its_trials(run_command, root, original, study):
    journal_paths = set(root.glob("studies/*/*/trials.log"))
    (journal_path,) = root.glob(f"studies/{study}-*/trials.log")
    stored_trials = read_trials(journal_path)
    run_command("tune", *STUDY_OPTIONS[study].split(), "--trials", len(stored_trials) + 1)
    assert set(root.glob("studies/*/*/trials.log")) == journal_paths, "tune started a new study"
    assert read_trials(journal_path)[:-1] == stored_trials
    assert fingerprint_trained_files(root) == fingerprint_trained_files(original)


@pytest.mark.parametrize("corpus", ["pubmed", "cord19"])
def test_every_document_is_readable(run_command, root, corpus):
    documents = read_json(root / "expected_documents.json")[corpus]
    assert_documents_readable(run_command, corpus, documents)
    assert documents[-1]["id"] in search_ids(
        run_command, documents[-1]["title"], "--corpus", corpus
    )


def test_corpus_accepts_an_update(run_command, root):
    documents = {
        entry["id"]: entry for entry in read_json(root / "expected_documents.json")["pubmed"]
    }
    query = ("dropsy", "--hits=1000")
    all_ids = set(search_ids(run_command, *query))
    snapshot_ids = set(search_ids(run_command, *query, "--edition=14"))
    assert all_ids - snapshot_ids == {"4000"}

    added = {"id": "6000", "title": "Quillwort for dropsy.", "abstract": "A new record."}
    replaced = {"id": "990000050", "title": "Quillwort.", "abstract": "A replaced record."}
    (root / "update.jsonl").write_text("\n".join(map(json.dumps, [added, replaced])))
    run_command("index", root / "update.jsonl")

    assert set(search_ids(run_command, "quillwort")) == {"6000", "990000050"}
    assert set(search_ids(run_command, *query)) == all_ids - {"990000050"} | {"6000"}
    assert set(search_ids(run_command, *query, "--edition=14")) == snapshot_ids - {"990000050"}
    documents |= {"6000": added, "990000050": replaced}
    assert_documents_readable(run_command, "pubmed", documents.values())
    # Both of these read the updated corpus: the first extends the vectors, the second the passages.
    run_command("index", "--dense")
    run_command("run", "--round=1", "--phase=A", "--system=2")
