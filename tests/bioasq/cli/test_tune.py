import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean
from urllib.error import URLError
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import optuna
import pytest

from bioasq import Context, Workspace, read_questions
from bioasq.api.outputs import UsageError
from bioasq.api.tuning import tune_system
from bioasq.core.measures.documents import compute_average_precision
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.models.runtime import ModelRuntime
from bioasq.pipeline.batches import load_batch_file
from bioasq.pipeline.systems import load_systems
from bioasq.pipeline.tables import resolve_system_table
from bioasq.tuning.objectives import TrialObjective
from bioasq.tuning.questions import load_from_batches, load_from_edition, load_from_training
from bioasq.tuning.ranges import create_tunable_system
from bioasq.tuning.storage import open_journal
from tests.bioasq.corpus.samples import index_files, make_jsonl
from tests.bioasq.tuning.postgres import PASSWORD, find_free_port, postgres_url  # noqa: F401

BIN_DIRECTORY = Path(sys.executable).parent
CUSTOM_STAGES = """
from bioasq import Ranking

class Rotator:
    def __init__(self, offset=1, layers=(8,), ratio=0.5):
        self.offset = offset

    def rerank(self, questions, candidates, context):
        return [
            Ranking(ranking.ids[self.offset:] + ranking.ids[:self.offset], ranking.scores)
            for ranking in candidates
        ]

class ModelRotator(Rotator):
    def dependencies(self, context):
        return {}

class TopDocumentSelector:
    def __init__(self, disabled=True):
        self.disabled = disabled

    def select(self, questions, rankings, context):
        from bioasq.core.text.sentences import split_sentences

        def select_sentences(ranking):
            documents = context.corpus.documents(ranking.ids[:1]).values()
            return [sentence for document in documents for sentence in split_sentences(document)]

        return [[] if self.disabled else select_sentences(ranking) for ranking in rankings]
"""


@pytest.fixture(scope="module")
def demo_template(tmp_path_factory, cli):
    root = tmp_path_factory.mktemp("tune") / "workspace"
    assert cli("init", root, "--demo").exit_code == 0
    (root / "tuned_stages.py").write_text(CUSTOM_STAGES)
    return root


@pytest.fixture
def demo(tmp_path, demo_template):
    return WorkspaceDirectory(shutil.copytree(demo_template, tmp_path / "demo"))


@pytest.fixture
def tune_command(cli, demo):
    def run_command(*arguments, exit_code=0):
        result = cli("-C", demo.root, "tune", *arguments)
        assert result.exit_code == exit_code, result.output
        return result

    return run_command


def read_tuned_system(workspace, name="rm3-tuned", section="systems"):
    return json.loads((workspace.studies / section / f"{name}.json").read_text())


def load_trials(workspace, name="rm3-tuned", section="systems"):
    study_name = read_tuned_system(workspace, name, section)["study"]
    with open_journal(workspace.studies / section / study_name / "trials.log") as storage:
        return optuna.load_study(study_name=study_name, storage=storage.backend).trials


def parse_resumed_count(result):
    return int(result.stderr.split(" trials are done")[0].split()[-3])


def test_tuned_system_runs_and_reaches_the_reported_scores(cli, demo, tune_command):
    demo.config_path.write_text("[systems.poor]\nextends = 'rm3'\nretrieve.bm25.k1 = 0")
    config = demo.config_path.read_bytes()
    result = tune_command("--system", "poor", "--trials", 25, "--name", "mine")
    tuned = read_tuned_system(demo, "mine")
    assert "95% interval" in result.stdout and demo.config_path.read_bytes() == config
    assert list(load_trials(demo, "mine")[0].params.values()) == [0.6, 2, 16, 0, 0.9]
    assert tuned["tuning"]["tuned"] > tuned["tuning"]["untuned"]
    assert [path.read_bytes()[1:4] for path in demo.studies.rglob("*.png")] == [b"PNG"] * 2
    assert "mine        System poor, tuned" in cli("-C", demo.root, "systems").stdout
    training_path = demo.data / "training14b.json"
    gold = {question.id: question.documents for question in read_questions(training_path)}
    assert sorted(tuned["tuning"]["questions"] + tuned["held_out"]["questions"]) == sorted(gold)
    run_arguments = ["-C", demo.root, "run", "--questions", training_path, "--edition", 13]
    for system, score_key in {"mine": "tuned", "poor": "untuned"}.items():
        submission_path = cli(*run_arguments, "--system", system).stdout.strip()
        ranked = {question.id: question.documents for question in read_questions(submission_path)}
        for split in (tuned["tuning"], tuned["held_out"]):
            scores = [
                compute_average_precision(ranked[question_id], gold[question_id])
                for question_id in split["questions"]
            ]
            assert split[score_key] == pytest.approx(fmean(scores))


def test_python_interface_returns_the_result_and_prints_nothing(demo, capsys):
    result = Workspace(demo.root).tune(trials=2, questions=demo.data / "training14b.json")
    assert capsys.readouterr().out == ""
    assert (result.name, result.tuned_system.trials) == ("rm3-tuned", 2)
    assert result.untuned_values["retrieve.bm25.fb_terms"] == 16
    assert [path.exists() for path in result.paths] == [True] * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either --trials or --fusion"),
        ({"trials": 1, "fusion": True}, "either --trials or --fusion"),
        ({"fusion": True, "phase": "B"}, "applies to Phase A"),
        ({"trials": 1, "round": 1, "edition": 14}, "conflict with Synergy"),
        ({"trials": 1, "jobs": 0}, "jobs is 0"),
        ({"trials": 1, "method": "holdout"}, "method is 'holdout'"),
    ],
)
def test_invalid_options_raise_usage_error(workspace, options, message):
    with pytest.raises(UsageError, match=message):
        Workspace(workspace.root).tune(**options)


def test_usage_error_exits_with_code_2(tune_command):
    assert "either --trials or --fusion" in tune_command(exit_code=2).stderr


def test_held_out_gold_does_not_affect_the_tuned_values(demo, tune_command):
    tune_command("--trials", 8)
    before = read_tuned_system(demo)
    path = demo.data / "training14b.json"
    content = json.loads(path.read_text())
    for question in content["questions"]:
        if question["id"] in before["held_out"]["questions"]:
            question["documents"] = ["1"]
    path.write_text(json.dumps(content))
    shutil.rmtree(demo.studies)
    tune_command("--trials", 8)
    after = read_tuned_system(demo)
    assert after["values"] == before["values"]
    assert after["held_out"]["tuned"] == 0 < before["held_out"]["tuned"]


@pytest.mark.parametrize(
    ("task", "name", "section"),
    [("taskb", "rm3-tuned", "systems"), ("synergy", "4-tuned", "synergy")],
)
def test_simulated_trials_match_exact_trials(cli, demo, tune_command, task, name, section):
    tune_command("--task", task, "--trials", 6)
    tune_command("--task", task, "--trials", 6, "--exact", "--name", "exact")
    simulated_scores = [trial.value for trial in load_trials(demo, name, section)]
    exact_scores = [trial.value for trial in load_trials(demo, "exact", section)]
    study_name = read_tuned_system(demo, name, section)["study"]
    assert read_tuned_system(demo, "exact", section)["study"] != study_name
    assert len(set(exact_scores)) > 1
    assert simulated_scores == pytest.approx(exact_scores)
    target = ["--round", 1] if task == "synergy" else ["--batch", 3]
    assert cli("-C", demo.root, "run", *target, "--system", name).exit_code == 0


def test_default_synergy_space_includes_source_and_fusion(demo):
    space = create_tunable_system(
        "4", "synergy", resolve_system_table(demo, "synergy", "4"), demo
    ).space
    names = {parameter.name for parameter in space}
    assert {"rrf_k", "retrieve.snippets.weight", "retrieve.documents.source"} <= names
    for parameter in space:
        assert parameter.range.clamp(parameter.untuned_value) == parameter.untuned_value


def test_round_ignores_later_feedback_and_later_round_replays_it(demo, tune_command):
    later_path = demo.data / "feedback_accompanying_round_2.json"
    later_path.write_text("not even JSON")
    assert "half of it hidden" in tune_command("--round=1", "--system=0", "--trials=1").stderr
    result = tune_command("--round=1", "--feedback", later_path, "--trials=1", exit_code=1)
    assert "gold of round 1" in result.stderr
    content = json.loads((demo.data / "golden_round_1.json").read_text())
    for question in content["questions"]:
        question["documents"] = [{"id": doc_id, "golden": True} for doc_id in question["documents"]]
        question["snippets"] = []
    later_path.write_text(json.dumps(content))
    assert "replayed" in tune_command("--task=synergy", "--system=0", "--trials=1").stderr


def test_gold_of_a_synergy_file_excludes_judged_documents(demo):
    path = demo.data / "golden_round_1.json"
    content = json.loads(path.read_text())
    (unjudged_id,) = content["questions"][0]["documents"]
    content["questions"][0]["documents"].append("990000050")
    path.write_text(json.dumps(content))
    question = load_from_batches([load_batch_file(demo, path, None, None, ())]).questions[0]
    assert question.documents == (unjudged_id,)
    assert question.feedback.relevant_documents == ("990000050",)


def test_default_questions_are_the_newest_outside_the_test_sets(demo, monkeypatch):
    demo.config_path.write_text("train_editions = [13, 14]")
    test_ids = {question.id for question in read_questions(demo.data / "14B3_golden.json")}
    context = Context(demo, edition=14)
    training_ids = {question.id for question in context.training}
    assert test_ids < training_ids
    monkeypatch.setattr("bioasq.tuning.questions.MAX_QUESTION_COUNT", 5)
    dataset = load_from_training(context, *load_systems(demo, ["rm3"]))
    expected = sorted(training_ids - test_ids, reverse=True)[:5]
    assert [question.id for question in dataset.questions] == expected


def test_custom_stages_can_have_ranges(demo, tune_command):
    demo.config_path.write_text(
        """[systems.mine]
        extends = "rm3"
        rerank.rotator.stage = "tuned_stages:Rotator"
        tune.rerank.rotator.offset = { low = 0, high = 2 }
        tune.rerank.rotator.ratio = { low = 0, high = 1 }
        tune.rerank.rotator.layers = { choices = [[4, 4], [8]] }
        tune.retrieve.bm25.b = { low = 0, high = 1 }
        [systems.selector]
        extends = "rm3"
        snippets = { bm25 = false, top.stage = "tuned_stages:TopDocumentSelector" }
        tune.snippets.top.disabled.choices = [true, false]"""
    )
    tune_command("--system", "mine", "--trials", 8, "--jobs", 2)
    first_trial, *other_trials = load_trials(demo, "mine-tuned")
    assert list(first_trial.params.values()) == ["[8]", 1, 0.5, 0.6]
    assert all(0 < trial.params["retrieve.bm25.b"] < 1 for trial in other_trials)
    assert all(0 < trial.params["rerank.rotator.ratio"] < 1 for trial in other_trials)
    assert read_tuned_system(demo, "mine-tuned")["system"]["rerank"]["rotator"]["offset"] == 0
    assert "snippet F1 0.0000 -> 0." in tune_command("--system", "selector", "--trials", 6).stdout
    assert read_tuned_system(demo, "selector-tuned")["values"] == {"snippets.top.disabled": False}


def test_models_are_released_only_when_their_settings_change(demo, monkeypatch):
    demo.config_path.write_text(
        """[systems.mine]
        extends = "rm3"
        rerank.rotator.stage = "tuned_stages:ModelRotator"
        tune.rerank.rotator.offset = { low = 0, high = 2 }
        tune.retrieve.bm25.b = { low = 0, high = 1 }"""
    )
    system = create_tunable_system(
        "mine", "systems", resolve_system_table(demo, "systems", "mine"), demo
    )
    objective = TrialObjective(demo.root, None, system, load_from_edition(demo, 14))
    objective({"rerank.rotator.offset": 0, "retrieve.bm25.b": 0.1})
    releases = []
    monkeypatch.setattr(ModelRuntime, "release_models", lambda runtime: releases.append(runtime))
    objective({"rerank.rotator.offset": 0, "retrieve.bm25.b": 0.2})
    assert not releases
    objective({"rerank.rotator.offset": 1, "retrieve.bm25.b": 0.2})
    assert releases == [objective.context.runtime]


def test_fusion_fits_a_reranker_of_weight_0_and_stores_the_scale(demo, tune_command):
    demo.config_path.write_text(
        """[systems.mine]
        extends = "rm3"
        first_stage_weight = 1
        rerank.identity = { stage = "tuned_stages:Rotator", offset = 0, weight = 0 }"""
    )
    tune_command("--system=mine", "--fusion")
    table = read_tuned_system(demo, "mine-tuned")["system"]
    reranker_weight = table["rerank"]["identity"]["weight"]
    retriever_weight = table["first_stage_weight"] * table["retrieve"]["bm25"]["weight"]
    assert reranker_weight > 0
    assert table["fusion_scale"] == pytest.approx(reranker_weight + retriever_weight)


def test_trials_train_on_other_questions_and_resume(demo, tune_command, tiny_encoder):
    demo.config_path.write_text(
        f"""models.encoder = '{tiny_encoder}'
        [systems.0]
        rerank.upwm = {{ seeds = [1], epochs = 2 }}
        tune.rerank.upwm.learning_rate = {{ low = 1e-4, high = 0.1, log = true }}"""
    )
    assert tune_command("--system", 0, "--trials", 2).stderr.count("To train") == 2
    tuned = read_tuned_system(demo, "0-tuned")
    study_ids = tuned["tuning"]["questions"] + tuned["held_out"]["questions"]
    model_bytes = b"".join(path.read_bytes() for path in demo.models.rglob("*") if path.is_file())
    for question in read_questions(demo.data / "training14b.json"):
        was_trained_on = f'"{question.id}"'.encode() in model_bytes.replace(b"\\", b"")
        assert was_trained_on != (question.id in study_ids)
    assert parse_resumed_count(tune_command("--system", 0, "--trials", 2)) == 2


def test_changed_input_starts_a_new_study(demo, tune_command):
    def count_resumed(*arguments):
        return parse_resumed_count(tune_command("--trials", 2, *arguments))

    assert [count_resumed(), count_resumed(), count_resumed("--edition", 14)] == [0, 2, 0]
    index_files(demo, make_jsonl({"new": "One more record"}))
    assert count_resumed() == 0
    demo.config_path.write_text("systems.rm3.tune.retrieve.bm25.k1 = { low = 1, high = 2 }")
    assert count_resumed() == 0


def test_only_a_custom_stage_source_is_part_of_the_study_name(demo, tune_command, monkeypatch):
    demo.config_path.write_text("systems.rm3.rerank.rotator.stage = 'tuned_stages:Rotator'")
    tune_command("--trials=1")
    read_bytes = Path.read_bytes

    def count_resumed_after_edit(file_name):
        def read_edited(path):
            return read_bytes(path) + (b"# edited" if path.name == file_name else b"")

        monkeypatch.setattr(Path, "read_bytes", read_edited)
        return parse_resumed_count(tune_command("--trials=1"))

    assert count_resumed_after_edit("bm25.py") == 1
    assert count_resumed_after_edit("tuned_stages.py") == 0


@pytest.fixture
def legacy_study_name(demo, monkeypatch):
    """A study of 4 trials, under a name of release 0.1.0 that cannot be recomputed."""
    with monkeypatch.context() as patch:
        patch.setattr("bioasq.tuning.tuner._compute_study_name", lambda *_: "rm3-0123456789ab")
        return tune_system(demo, trials=4).tuned_system.study


@pytest.mark.parametrize("was_interrupted", [False, True])
def test_legacy_study_is_resumed(demo, legacy_study_name, tune_command, was_interrupted):
    if was_interrupted:
        (demo.studies / "systems/rm3-tuned.json").unlink()
    assert parse_resumed_count(tune_command("--trials=5")) == 4
    assert parse_resumed_count(tune_command("--trials=6")) == 5
    assert read_tuned_system(demo)["study"] == legacy_study_name
    # From now on, its name stands for one corpus version.
    index_files(demo, make_jsonl({"new": "One more record"}))
    assert parse_resumed_count(tune_command("--trials=1")) == 0


@pytest.mark.parametrize(
    ("arguments", "config"),
    [
        (["--seed=1"], ""),
        (["--edition=14"], ""),
        ([], "systems.rm3.retrieve.bm25.k1 = 0.7"),
        ([], "systems.rm3.retrieve.bm25.depth = 1"),
        ([], "systems.rm3.tune.retrieve.bm25.k1 = { low = 0.1, high = 2.0 }"),
    ],
    ids=["seed", "questions", "initial values", "scores", "search space"],
)
def test_legacy_study_that_differs_is_not_resumed(
    demo, legacy_study_name, tune_command, arguments, config
):
    demo.config_path.write_text(config)
    assert parse_resumed_count(tune_command("--trials=1", *arguments)) == 0
    assert read_tuned_system(demo)["study"] != legacy_study_name


def test_killed_command_resumes_to_the_uninterrupted_result(demo, tune_command):
    tune_command("--trials", 60)
    expected = read_tuned_system(demo)
    expected_params = [trial.params for trial in load_trials(demo)]
    shutil.rmtree(demo.studies)
    log = demo.studies / "systems" / expected["study"] / "trials.log"
    command = [BIN_DIRECTORY / "bioasq", "-C", demo.root, "tune", "--trials", "60"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not (log.exists() and log.read_text().count("\n") > 10):
            time.sleep(0.01)
        process.kill()
    assert parse_resumed_count(tune_command("--trials", 60)) > 0
    assert read_tuned_system(demo) == expected
    assert [trial.params for trial in load_trials(demo)] == expected_params


def test_simulating_workers_need_no_java(demo, tune_command, monkeypatch):
    tune_command("--trials", 1)
    # The JVM of this process is running already; a worker's would fail to start.
    monkeypatch.setenv("_JAVA_OPTIONS", "-XX:NoSuchOption")
    assert "died" not in tune_command("--trials", 7, "--jobs", 2).stderr
    assert len(load_trials(demo)) == 7


def fetch_dashboard_trials(stdout, **environment):
    """Start the dashboard command that `stdout` prints, and request its only study."""
    program, *arguments = shlex.split(stdout.partition("Browse the trials: ")[2])
    port = find_free_port()
    command = [BIN_DIRECTORY / program, *arguments, "--port", str(port), "--quiet"]
    open_url, url = build_opener(ProxyHandler({})).open, f"http://127.0.0.1:{port}/api/studies"
    with subprocess.Popen(command, env=os.environ | environment) as server:
        try:
            while server.poll() is None:
                try:
                    with open_url(url) as response:
                        (study,) = json.load(response)["study_summaries"]
                except URLError as error:
                    assert isinstance(error.reason, ConnectionError), error
                    time.sleep(0.1)
                else:
                    with open_url(f"{url}/{study['study_id']}") as response:
                        return json.load(response)["trials"]
        finally:
            server.kill()
    raise AssertionError("the dashboard did not start")


def test_dashboard_opens_the_study(tune_command):
    assert len(fetch_dashboard_trials(tune_command("--trials", 3).stdout)) == 3


def test_postgresql_stores_the_study_without_leaking_the_password(
    demo,
    tune_command,
    postgres_url,  # noqa: F811
):
    first = tune_command("--trials", 3, "--storage", postgres_url)
    shutil.rmtree(demo.studies)
    query_url = postgres_url.replace(f":{quote(PASSWORD)}", "") + f"?password={quote(PASSWORD)}"
    second = tune_command("--trials", 5, "--storage", query_url)
    assert "3 of 5 trials are done" in second.stderr
    assert len(fetch_dashboard_trials(second.stdout, PGPASSWORD=PASSWORD)) == 5
    wrong_password_url = postgres_url.replace("s3cret", "s3cret2")
    rejected = tune_command("--trials", 5, "--storage", wrong_password_url, exit_code=1)
    assert "authentication failed" in rejected.stderr
    closed_port_url = f"postgresql://tuner:s3cret@127.0.0.1:{find_free_port()}/postgres"
    unreachable = tune_command("--trials", 5, "--storage", closed_port_url, exit_code=1)
    assert "refused" in unreachable.stderr
    assert not any("s3cret" in result.output for result in (first, second, rejected, unreachable))
    assert not any(
        b"s3cret" in path.read_bytes() for path in demo.root.rglob("*") if path.is_file()
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("retrieve.bm25.kl = { low = 0, high = 1 }", "unknown setting 'kl'"),
        ("retrieve.bm52.k1 = { low = 0, high = 1 }", "Did you mean 'bm25'"),
        ("rrfk = { low = 0, high = 1 }", "Did you mean 'rrf_k'"),
        ("retrieve.bm25.b = { low = 0, high = 2 }", "2 is not a valid value"),
        ("retrieve.bm25.b = { low = 1, high = 0 }", "a `high` above it"),
        ("retrieve.bm25.b = { low = 0, hihg = 1 }", "Did you mean 'high'"),
        ("retrieve.bm25.b = { low = 0, high = 1, log = true }", "above 0"),
        ("retrieve.bm25.b = { choices = [] }", "length >= 1"),
        ("retrieve.bm25.b = { choices = [1], low = 0 }", "`choices` alone"),
        ("retrieve.bm25.b = [0, 1]", "is not a range"),
        ("retrieve.bm25.k1.x = { low = 0, high = 1 }", "is not a valid value"),
        ("retrieve.bm25.fb_docs = { low = 0.5, high = 3 }", "0.5 is not a valid value"),
        ("retrieve.bm25.variants.0.k1 = { low = 0, high = 1 }", "has 0 variants"),
        ("rrf_k = { low = 0, high = inf }", "finite"),
    ],
)
def test_invalid_range_is_explained(demo, tune_command, line, message):
    demo.config_path.write_text(f"[systems.rm3.tune]\n{line}")
    assert message in tune_command("--trials", 1, exit_code=1).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--name best", "is taken"),
        ("--name ../out", "letters, digits"),
        ("--edition 3", "No question of edition 3"),
        ("--method replay", "needs the feedback of two rounds"),
    ],
)
def test_invalid_option_is_explained(tune_command, arguments, message):
    assert message in tune_command("--trials", 1, *arguments.split(), exit_code=1).stderr


def test_run_warns_of_questions_that_were_tuned_on(cli, demo, tune_command):
    tune_command("--trials=2", "--edition=14")
    demo.config_path.write_text("systems.child.extends = 'rm3-tuned'")
    arguments = ["-C", demo.root, "run", "--system=child"]
    assert "tuned on 6 of these questions" in cli(*arguments, "--batch=3").stderr
    assert "tuned on" not in cli(*arguments, "--questions", demo.data / "training14b.json").stderr


def test_run_warns_only_of_a_round_whose_gold_was_tuned_on(cli, demo, tune_command):
    arguments = ["-C", demo.root, "run", "--round=1", "--system=0-tuned"]
    tune_command("--trials=1", "--system=0", "--round=1")
    assert "tuned on" not in cli(*arguments).stderr
    tune_command("--trials=1", "--system=0", "--questions", demo.data / "golden_round_1.json")
    assert "was tuned on" in cli(*arguments).stderr


def test_tuned_system_with_a_removed_stage_runs(cli, demo, tune_command):
    table = "extends = 'rm3', snippets = { bm25 = false, other.stage = 'bm25-sentences' }"
    demo.config_path.write_text(f"systems.mine = {{ {table} }}")
    tune_command("--trials=1", "--system=mine")
    assert cli("-C", demo.root, "run", "--batch=3", "--system=mine-tuned").exit_code == 0


def test_config_table_that_would_override_the_result_is_rejected(demo, tune_command):
    tune_command("--trials=1")
    demo.config_path.write_text("systems.rm3-tuned.retrieve.bm25.k1 = 2")
    assert "would override" in tune_command("--trials=2", exit_code=1).stderr
