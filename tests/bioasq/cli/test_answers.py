"""Phases B and A+, and Synergy's answers, through the command line."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from bioasq import read_questions
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.models.training import loop
from tests import planted

# Randomly initialized models need far higher learning rates than pretrained ones.
FAST_SETTINGS = """
[systems.0]
shared.reader.spans.learning_rate = 0.01
ideal.ramses = { max_examples = 16, max_length = 20, beams = 2 }
[systems.best]
shared.reader.spans.learning_rate = 0.01
yesno.judge.learning_rate = 0.01
"""
CUSTOM_STAGE_SOURCE = """
from bioasq import Answer

class Fixed:
    def __init__(self, exact=None, ideal=()):
        self.reply = Answer(exact, ideal)

    def answer(self, questions, context):
        assert not any(question.answer.ideal for question in questions)
        assert self.reply.ideal or not any(question.answer.exact for question in questions)
        return [self.reply] * len(questions)
"""
CUSTOM_SYSTEM = "[systems.mine]\nextends = 'bm25'\n"


@pytest.fixture(scope="module")
def trained_root(tmp_path_factory, cli, tiny_settings):
    root = tmp_path_factory.mktemp("answers")
    (root / "data").mkdir()
    (root / "bioasq.toml").write_text(tiny_settings + FAST_SETTINGS)
    planted.write_data_files(root / "data", 600)
    result = cli("-C", root, "train", "--phase=B", "--system=best", "--system=0")
    assert result.exit_code == 0, result.output
    return root


@pytest.fixture
def workspace(tmp_path, trained_root, monkeypatch):
    """A workspace with Phase B's test set, trained models and no corpus."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "fixed", raising=False)
    root = shutil.copytree(trained_root, tmp_path / "workspace")
    (root / "fixed.py").write_text(CUSTOM_STAGE_SOURCE)
    return WorkspaceDirectory(root)


@pytest.fixture
def runner(cli):
    """Runs `bioasq run`, asserts success, and adds the parsed outputs to the result."""

    def run_system(workspace, *arguments, extra_config=""):
        append_config(workspace, extra_config)
        result = cli("-C", workspace.root, "run", *arguments)
        assert result.exit_code == 0, result.output
        result.paths = list(map(Path, result.stdout.split()))
        result.questions = read_questions(result.paths[-1])
        result.record = json.loads(result.paths[-1].with_suffix(".record.json").read_text())
        return result

    return run_system


def append_config(workspace, text):
    with workspace.config_path.open("a") as file:
        file.write(text + "\n")


def has_complete_answer(question):
    exact = question.answer.exact
    is_valid = {"yesno": exact in ("yes", "no"), "summary": exact is None}.get(question.type, exact)
    return bool(is_valid) and question.answer.ideal[0].endswith(tuple(".?!)\"']"))


@pytest.mark.parametrize("system", ["0", "1", "2", "3", "4", "bm25", "pretrained", "best"])
def test_every_system_fills_every_field(cli, runner, workspace, system):
    result = runner(workspace, "--batch=1", "--system", system)
    assert result.paths == [workspace.submissions / "14b-batch1-phaseB" / f"{system}.json"]
    assert len(result.questions) == 40
    assert all(map(has_complete_answer, result.questions))
    assert "To train" not in result.stderr
    validation = cli("-C", workspace.root, "validate", result.paths[0])
    assert (validation.exit_code, "warning:" in validation.output) == (0, False), validation.output


def test_training_learns_the_synthetic_rules(cli, runner, workspace):
    def score_system(system):
        path = runner(workspace, "--batch=1", "--system", system).paths[0]
        return json.loads(cli("-C", workspace.root, "score", path, "--json").stdout)

    untrained, trained = score_system("pretrained"), score_system("best")
    for metric in ("yesno_macro_f1", "factoid_mrr", "list_f1"):
        assert untrained[metric] < 0.7 < trained[metric], metric
    assert trained["rouge2_f1"] > 0.8


def test_record_lists_source_snippets(runner, workspace):
    result = runner(workspace, "--batch=1")
    gold = read_questions(workspace.data / "14B1_golden.json")[3]
    provenance = result.record["answers"][gold.id]["ideal"]
    assert provenance["stages"] == ["extractive"]
    assert [snippet["text"] for snippet in provenance["snippets"]] == list(gold.answer.ideal)
    assert result.record["corpus"] is None


def test_model_card_has_settings_curves_and_question_ids(runner, workspace):
    stage = runner(workspace, "--batch=1", "--system=2").record["stages"][0]
    card_path = (workspace.models / stage["models"]["weights"]).with_suffix(".json")
    card = json.loads(card_path.read_text())
    assert (card["settings"]["trained_layers"], card["settings"]["dropout"]) == (5, 0.4)
    assert len(card["held_out_macro_f1_majority"]) == 10
    assert len(card["loss"]) == 10 * -(-card["pairs"] // 64)
    assert set(card["held_out_questions"]) < set(card["seen_questions"])
    assert all(question_id.startswith("train") for question_id in card["seen_questions"])


@pytest.mark.parametrize("system", ["0", "bm25", "best"])
def test_edge_case_questions_are_answered(runner, workspace, tmp_path, system):
    cases = [[], [""], ["?!"], ["a <b\nc" * 2000], ["[SEP] </s> <doc-sep> 漢字 ((", "zora " * 900]]
    questions = [
        {"id": f"{question_type}{index}{len(body)}", "type": question_type, "body": body}
        | {"snippets": [{"document": "1", "text": text} for text in texts]}
        for question_type in planted.TYPES
        for index, texts in enumerate(cases)
        for body in ("?", "What is " + "zora < " * 400)
    ]
    path = tmp_path / "edge.json"
    path.write_text(json.dumps({"questions": questions}))
    result = runner(workspace, "--questions", path, "--phase=B", "--system", system)
    assert all(map(has_complete_answer, result.questions))
    assert "24 of the answers are guesses from no snippet" in result.stderr
    assert "edge-phaseB" in result.stdout
    assert f"{system}.json:" not in result.stderr


def test_only_optionally_trained_stages_run_without_training_data(cli, runner, workspace):
    (workspace.data / "training14b.json").unlink()
    result = runner(workspace, "--batch=1")
    assert all(map(has_complete_answer, result.questions))
    for stage in ("judge", "reader", "extractive"):
        assert result.stderr.count(f"{stage} runs untrained") == 1
    result = cli("-C", workspace.root, "run", "--batch=1", "--system=1")
    assert (result.exit_code, "or run `best`" in result.stderr) == (1, True)


def test_training_resumes_after_interrupt(cli, workspace, monkeypatch):
    (weights_path,) = workspace.models.glob("spans-*.safetensors")
    expected = weights_path.read_bytes()
    weights_path.unlink()
    save_checkpoint = loop._TrainingState.save

    def save_then_interrupt(state, path):
        save_checkpoint(state, path)
        if len(state.log["loss"]) == 9:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop._TrainingState, "save", save_then_interrupt)
    assert cli("-C", workspace.root, "train", "--phase=B").exit_code == 1
    assert "Resuming spans after step 9" in cli("-C", workspace.root, "train", "--phase=B").stderr
    assert weights_path.read_bytes() == expected
    assert not list(workspace.models.glob("*.checkpoint"))


@pytest.mark.parametrize(
    ("combine", "expected"), [("rrf", ["bacde", "ba"]), ("vote", ["bacde", "b"])]
)
def test_stages_are_combined(runner, workspace, combine, expected):
    def format_stage(slot, *variants):
        return f"{slot}.custom = {{ stage = 'fixed:Fixed', variants = [{', '.join(variants)}] }}\n"

    exact = [f"{{ exact = {list(map(list, letters))} }}" for letters in ("ab", "cB", "dbe")]
    ideal = [f"{{ ideal = ['{text}'] }}" for text in ("x y", "b a c", "b a d")]
    config = f"{CUSTOM_SYSTEM}combine = '{combine}'\n"
    config += format_stage(
        "yesno", "{ exact = 'yes' }", "{ exact = 'no' }", "{ exact = 'no' }", "{}"
    )
    config += format_stage("factoid", *exact) + format_stage("list", *exact)
    config += format_stage("ideal", *ideal)
    result = runner(workspace, "--batch=1", "--system=mine", extra_config=config)
    yesno, *entity_answers, summary = (question.answer for question in result.questions[:4])
    assert ["".join(answer.entries) for answer in entity_answers] == expected
    assert (yesno.exact, summary.ideal) == ("no", ("B a c.",))


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("yesno.custom = { stage = 'fixed:Fixed', exact = 'maybe' }", "'maybe' in place of"),
        ("list.custom = { stage = 'fixed:Fixed', exact = ['a', 'b'] }", "malformed answer"),
        ("yesno.reader = {}", "not a stage for yesno answers"),
        ("shared.raeder = {}", "no stage 'raeder'"),
        ("answers = 'mine'", "in a cycle"),
        ("factoid.reader.spans.seed = 2", "spans.seed is 2; expected 1"),
    ],
)
def test_invalid_stage_is_reported(cli, workspace, setting, message):
    append_config(workspace, CUSTOM_SYSTEM + setting)
    result = cli("-C", workspace.root, "run", "--batch=1", "--system=mine")
    assert (result.exit_code, message in result.stderr) == (1, True), result.stderr


def test_each_phase_with_a_test_set_is_run(cli, runner, sample):
    shutil.copy(sample.data / "14B3_golden.json", sample.data / "BioASQ-task14bPhaseB-testset3")
    result = runner(sample, "--batch=3", "--system=rm3")
    assert [path.parent.name[-7:] for path in result.paths] == ["-phaseA", "-phaseB"]
    assert cli("-C", sample.root, "run", "--batch=3", "--out=output.json").exit_code == 2


def test_phase_a_plus_answers_from_retrieved_snippets(runner, sample):
    snippets = runner(sample, "--batch=3", "--system=rm3").questions[0].snippets
    result = runner(sample, "--batch=3", "--system=rm3", "--phase=a+")
    assert result.paths[0].parent.name == "14b-batch3-phaseA+"
    assert result.questions[0].answer.ideal[0].startswith(snippets[0].text)
    assert all(map(has_complete_answer, result.questions))
    assert not any(question.snippets for question in result.questions)


def test_synergy_answers_only_ready_questions(runner, sample):
    is_ready = [
        question.answer_ready for question in read_questions(sample.data / "testset_1.json")
    ]
    assert set(is_ready) == {True, False}
    result = runner(sample, "--round=1", "--system=0")
    assert [bool(question.answer.ideal) for question in result.questions] == is_ready
    assert all(question.documents for question in result.questions)
    phase_a_questions = runner(sample, "--round=1", "--system=0", "--phase=A").questions
    assert not any(question.answer.ideal for question in phase_a_questions)
    assert read_questions(result.paths[0]) == result.questions


def test_ramses_summarizes_abstracts(runner, sample, monkeypatch):
    # A random model generates no complete sentence, so a fallback stage would answer.
    monkeypatch.setattr("summarizer.ramses.drop_truncated_sentence", "It wrote {}".format)
    config = CUSTOM_SYSTEM + "ideal.ramses = { documents = 'abstracts', k = 1 }"
    result = runner(sample, "--batch=3", "--phase=B", "--system=mine", extra_config=config)
    assert "holds more snippets" in result.stderr
    for answer in result.record["answers"].values():
        assert len({snippet["document"] for snippet in answer["ideal"]["snippets"]}) == 1


def test_tune_classifier(cli, runner, workspace):
    result = cli("-C", workspace.root, "tune", "--phase=B", "--trials=3")
    assert result.exit_code == 0, result.output
    assert "yesno.classifier.trained_layers" in result.stdout
    assert "Yes/no macro-F1" in result.stdout
    study = json.loads((workspace.studies / "systems/1-tuned.json").read_text())
    evaluation_ids = {*study["tuning"]["questions"], *study["held_out"]["questions"]}
    cards = [json.loads(path.read_text()) for path in workspace.models.glob("classifier-*.json")]
    assert sum(evaluation_ids.isdisjoint(card["seen_questions"]) for card in cards) >= 3
    questions = runner(workspace, "--batch=1", "--system=1-tuned").questions
    assert all(map(has_complete_answer, questions))


def test_tune_list_cut_off(cli, workspace):
    append_config(workspace, "tune.list.reader.cut_off = { low = 0.01, high = 1.0 }")
    result = cli("-C", workspace.root, "tune", "--system=best", "--edition=14", "--trials=3")
    assert (result.exit_code, "List F1" in result.stdout) == (0, True), result.output


def test_doctor_loads_the_systems_models(cli, workspace, tiny_models):
    command = ["-C", workspace.root, "doctor", "--batch=1", "--system=pretrained"]
    assert cli(*command).exit_code == 0
    bart_path = tiny_models["generator"]
    append_config(workspace, f"[systems.pretrained]\nyesno.judge.judge = '{bart_path}'")
    result = cli(*command)
    assert (result.exit_code, "T5 family" in result.stdout) == (1, True)


def test_unused_model_need_not_exist(runner, workspace):
    config = f"""{CUSTOM_SYSTEM}
    yesno.classifier = {{ paraphrase = false, paraphraser = './missing', epochs = 1 }}
    ideal.ramses = {{ weight = 0, generator = './missing' }}
    ideal.lead = {{}}"""
    result = runner(workspace, "--batch=1", "--system=mine", extra_config=config)
    assert len(result.record["stages"]) == 2


def test_each_seed_trains_a_separate_reader(runner, workspace):
    runner(workspace, "--batch=1", extra_config="list.reader.seeds = [1, 2]")
    counts = [len(list(workspace.models.glob(f"{name}-*.json"))) for name in ("spans", "opinion")]
    assert counts == [2, 1]
