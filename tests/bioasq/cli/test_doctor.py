import json
import shutil


def parse_statuses(result):
    return {line.split()[1]: line.split()[0] for line in result.stdout.splitlines()}


def test_a_ready_workspace_passes(cli, sample):
    result = cli("-C", sample.root, "doctor", "--system=all")
    assert result.exit_code == 0, result.output
    assert "13b 100%, 14b 100%" in result.stdout


def test_every_failed_check_is_listed(cli, sample):
    shutil.rmtree(sample.corpora)
    sample.config_path.write_text("models.encoder = './no/such/directory'")
    (sample.data / "BioASQ-task14bPhaseA-testset3.json").write_text("{")
    result = cli("-C", sample.root, "doctor")
    assert result.exit_code == 1
    statuses = parse_statuses(result)
    assert [statuses[name] for name in ("questions", "index", "models")] == ["fail"] * 3
    assert statuses["java"] == "ok"


def test_missing_gold_is_a_warning(cli, sample):
    golden = sample.data / "14B3_golden.json"
    golden.write_text(golden.read_text().replace("pubmed/99", "pubmed/88"))
    result = cli("-C", sample.root, "doctor", "--system=bm25")
    assert (result.exit_code, parse_statuses(result)["gold"]) == (0, "warn")


def test_init_does_not_modify_an_existing_workspace(cli, workspace):
    workspace.config_path.write_text("corpus = 'mine'")
    assert cli("init", workspace.root).exit_code == 0
    assert cli("init", workspace.root, "--demo").exit_code == 1
    assert workspace.config_path.read_text() == "corpus = 'mine'"
    assert not list(workspace.data.iterdir())


def test_doctor_agrees_with_run_about_snapshots(cli, sample):
    sample.config_path.write_text("snapshots = { round1 = 'june', 13 = 2025 }")
    for option, exit_code in (("--round=1", 1), ("--batch=3", 0)):
        for command in ("doctor", "run"):
            assert cli("-C", sample.root, command, option, "--system=rm3").exit_code == exit_code


def test_one_training_question_is_too_few(cli, sample):
    training = sample.data / "training14b.json"
    training.write_text(
        json.dumps({"questions": json.loads(training.read_text())["questions"][:1]})
    )
    assert parse_statuses(cli("-C", sample.root, "doctor", "--system=2"))["training"] == "fail"
