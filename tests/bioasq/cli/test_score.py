import gzip
import json
import shlex
import subprocess
import sys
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
def scorer(cli, workspace):
    add_batch(workspace)

    def run_score(questions, *options, name="run.json"):
        path = write_entries(workspace.submissions / name, questions)
        return cli("-C", workspace.root, "score", path, *options)

    return run_score


def add_answers(entries):
    return [entry | answers for entry, answers in zip(entries, make_answers(), strict=True)]


def test_gold_is_found_by_question_ids(scorer, workspace):
    add_batch(workspace, 2, samples.make_gold("other"))
    result = scorer(make_evidence(rank=2), "--json")
    assert json.loads(result.stdout)["documents_map"] == 0.25
    assert "12B1_golden.json" in result.stderr


def test_answers_get_only_the_answer_measures(scorer):
    scores = json.loads(scorer(make_answers(), "--json").stdout)
    assert (scores["yesno_macro_f1"], scores["factoid_mrr"], scores["list_f1"]) == (0.5, 1, 0.5)
    assert scores["rouge2_f1"] == scores["rougesu4_recall"] == 1
    assert "documents_map" not in scores
    assert "MRR 1.0000" in scorer(make_answers()).stdout


@pytest.mark.parametrize(
    ("questions", "name", "options", "phase"),
    [
        (make_answers(), "x.json", [], "B"),
        (make_answers(), "12b-batch1-phaseA+/x.json", [], "A+"),
        (make_answers(), "x.json", ["--phase", "a+"], "A+"),
        (make_evidence(), "phaseB.json", [], "A"),
        (add_answers(make_evidence(rank=1)), "x.json", [], "B"),
        (add_answers(make_evidence(rank=5)), "x.json", [], "A"),
        (add_answers(make_evidence(rank=5)), "x_phase_a_plus.json", [], "A+"),
        (add_answers(make_evidence(rank=1)), "x.json", ["--phase", "A"], "A"),
    ],
)
def test_phase_is_inferred(scorer, questions, name, options, phase):
    assert f"as Phase {phase} against" in scorer(questions, *options, name=name).stderr


def test_invalid_file_gets_a_working_repair_command_and_no_score(cli, scorer, workspace):
    questions = make_evidence()
    questions[0]["documents"] = ["https://pubmed.ncbi.nlm.nih.gov/10/"]
    result = scorer(questions, name="my run.json")
    assert (result.exit_code, result.stdout) == (1, "")
    command = shlex.split(result.stderr.partition("Repair a copy with: bioasq ")[2])
    assert cli(*command).exit_code == 0
    repaired = cli("-C", workspace.root, "score", command[-1], "--json")
    assert json.loads(repaired.stdout)["documents_map"] == 0.5


def test_non_pmid_ids_are_an_error(scorer):
    result = scorer([entry | {"documents": ["PMC10"]} for entry in make_evidence()])
    assert result.exit_code == 1 and "names no PubMed article" in result.stderr


def test_file_with_warnings_is_scored_unrepaired(scorer):
    questions = make_answers()
    questions[1]["exact_answer"] = [["pancreas "], ["liver"], ["liver"], ["pancreas"]]
    result = scorer(questions, "--json")
    assert json.loads(result.stdout)["factoid_mrr"] == 1 / 4
    assert "warning: an entry is repeated" in result.stderr


def test_dropped_question_is_accepted_and_unknown_question_is_an_error(cli, scorer, workspace):
    gold = write_entries(workspace.data / "12B1_golden.json", samples.make_gold()[:3])
    assert "3 questions" in scorer(make_evidence()).stdout
    assert "3 questions" in cli("score", workspace.submissions / "run.json", "--gold", gold).stdout
    assert "not in the test set" in scorer([*make_evidence(), {"id": "q9", "documents": []}]).stderr


def test_gold_may_be_compressed_and_unnormalized(cli, tmp_path):
    gold = samples.make_gold()
    gold[0]["documents"][0] = "https://pubmed.ncbi.nlm.nih.gov/10/"
    gold[0]["exact_answer"], gold[1]["exact_answer"] = "Yes.", ["gland", "pancreas"]
    content = json.dumps({"questions": gold}).encode("utf-8-sig")
    (tmp_path / "gold.gz").write_bytes(gzip.compress(content))
    with zipfile.ZipFile(tmp_path / "gold.zip", "w") as archive:
        archive.writestr("gold.json", content)
    phase_a = cli(
        "score",
        write_entries(tmp_path / "a", make_evidence()),
        "--gold",
        tmp_path / "gold.gz",
        "--json",
    )
    phase_b = cli(
        "score",
        write_entries(tmp_path / "b", make_answers()),
        "--gold",
        tmp_path / "gold.zip",
        "--json",
    )
    scores = json.loads(phase_a.stdout) | json.loads(phase_b.stdout)
    assert (scores["documents_map"], scores["yesno_accuracy"], scores["factoid_mrr"]) == (0.5, 1, 1)


def test_custom_gold_may_have_bare_ids(cli, tmp_path):
    gold = write_entries(
        tmp_path / "gold.json", [{"id": "q", "body": "?", "documents": ["7", "doc-a"]}]
    )
    path = write_entries(tmp_path / "run.json", [{"id": "q", "documents": [make_url(7), "doc-a"]}])
    assert json.loads(cli("score", path, "--gold", gold, "--json").stdout)["documents_map"] == 1


def test_wrong_or_missing_gold_is_reported(cli, scorer, workspace):
    assert "found no golden file" in scorer(make_evidence(prefix="z")).stderr
    gold = workspace.data / "12B1_golden.json"
    assert "none of its questions" in scorer(make_evidence(prefix="z"), "--gold", gold).stderr
    test_set = workspace.data / "BioASQ-task12bPhaseA-testset1"
    assert "has no gold for Phase A" in scorer(make_evidence(), "--gold", test_set).stderr
    assert scorer(make_evidence(), "--questions", test_set).exit_code == 0


def test_corrupt_file_of_another_batch_is_skipped(scorer, workspace):
    (workspace.data / "13B1_golden.json").write_text('{"questions": [')
    result = scorer(make_evidence())
    assert result.exit_code == 0 and "Skipping" in result.stderr


def test_metric_option_adds_a_ranx_metric(scorer):
    assert (
        json.loads(scorer(make_evidence(2), "--metric", "map@10", "--json").stdout)["map@10"]
        == 0.25
    )
    assert "none count here" in scorer(make_answers(), "--metric", "map@10").stderr


def test_scoring_imports_no_heavy_library(scorer, workspace):
    scorer(make_answers())
    script = (
        "import sys; from bioasq.cli import main; main(sys.argv[1:], standalone_mode=False);"
        "sys.exit(bool({'numpy', 'ranx', 'rich', 'torch'} & set(sys.modules)))"
    )
    arguments = ["-C", workspace.root, "score", workspace.submissions / "run.json"]
    assert subprocess.run([sys.executable, "-c", script, *arguments]).returncode == 0
