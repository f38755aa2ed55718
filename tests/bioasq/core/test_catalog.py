import gzip
import json
import zipfile
from pathlib import Path

import pytest

from bioasq import InputError
from bioasq.core.catalog import identify_file
from bioasq.core.splits import load_training_questions


def make_questions_json(*ids):
    entries = [{"id": question_id, "body": "?", "documents": [1]} for question_id in ids]
    return json.dumps({"questions": entries})


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("BioASQ-task13bPhaseA-testset3", ("testset", 13, 3, "A", None)),
        ("bioasq-task9bphaseb-testset2 (1).txt", ("testset", 9, 2, "B", None)),
        ("BioASQ-task12bPhaseA+-testset1.json", ("testset", 12, 1, "A+", None)),
        ("10B6_golden.json.gz", ("golden", 10, 6, None, None)),
        ("training13b.json", ("training", 13, None, None, None)),
        ("BioASQ-trainingDataset6b.json", ("training", 6, None, None, None)),
        ("BioASQ-taskSynergy-testset4.json", ("testset", None, None, None, 4)),
        ("BioASQ-taskSynergy_2025-feedback_round3.json", ("feedback", None, None, None, 3)),
        ("feedback_accompanying_round_2 (1).json", ("feedback", None, None, None, 2)),
        ("golden_round_1.json", ("golden", None, None, None, 1)),
    ],
)
def test_official_file_names_are_identified(name, expected):
    file = identify_file(Path(name))
    assert (file.kind, file.edition, file.batch, file.phase, file.round) == expected


@pytest.mark.parametrize("name", ["README", "feedback-notes-2025.txt", "training13b.pdf"])
def test_other_file_names_are_ignored(name):
    assert identify_file(Path(name)) is None


def test_find_unique_accepts_copies_and_rejects_differing_versions(workspace):
    (workspace.data / "9B1_golden.json").write_text(make_questions_json("a"))
    (workspace.data / "9B2_golden.json").write_text(make_questions_json("b"))
    with zipfile.ZipFile(workspace.data / "Task9BGoldenEnriched.zip", "w") as archive:
        archive.writestr("Task9B/9B1_golden.json", make_questions_json("a"))
        archive.writestr("Task9B/9B2_golden.json", make_questions_json("changed"))
    assert workspace.catalog.find_unique(edition=9, batch=1).read_questions()[0].id == "a"
    with pytest.raises(InputError, match="differ"):
        workspace.catalog.find_unique(edition=9, batch=2)


def test_training_split_excludes_later_editions_and_test_questions(workspace):
    id_from_2021, id_from_2023 = "6020" + "0" * 20, "6402" + "0" * 20
    (workspace.data / "9B1_golden.json").write_text(make_questions_json("a", "tested"))
    (workspace.data / "10B1_golden.json").write_text(make_questions_json("b"))
    (workspace.data / "training13b.json").write_text(
        make_questions_json("b", "c", id_from_2021, id_from_2023)
    )

    def load_editions(edition):
        questions = load_training_questions(workspace, edition, {"tested"})
        return {question.id: question.edition for question in questions}

    assert load_editions(10) == {"a": 9, id_from_2021: 9}
    assert load_editions(None) == {"a": 9, id_from_2021: 9, "b": 10, id_from_2023: 11, "c": 12}


def test_train_editions_overrides_the_default_split(workspace):
    (workspace.data / "8B1_golden.json").write_text(make_questions_json("a"))
    (workspace.data / "9B1_golden.json").write_text(make_questions_json("b"))
    workspace.config_path.write_text("train_editions = [8]")
    assert [question.id for question in load_training_questions(workspace, 12)] == ["a"]


def test_corrupt_archive_is_skipped_with_a_warning_and_gzipped_member_is_read(workspace, caplog):
    (workspace.data / "slides.zip").write_text("x")
    with zipfile.ZipFile(workspace.data / "golden.zip", "w") as archive:
        archive.writestr("9B1_golden.json.gz", gzip.compress(make_questions_json("a").encode()))
    assert workspace.catalog.find_unique(edition=9).read_questions()[0].id == "a"
    assert "slides.zip" in caplog.text
