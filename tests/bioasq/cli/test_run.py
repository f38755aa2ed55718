import hashlib
import json
import shutil
import subprocess
import sys
import time

import pytest

from bioasq import Context, read_questions
from bioasq.core.measures.documents import compute_average_precision
from bioasq.models.inference.encoder import PairEncoder
from bioasq.pipeline.training import MAX_UNCONFIRMED_SECONDS
from rerankers.upwm import Upwm

TEST_SET = "BioASQ-task14bPhaseA-testset3.json"
USER_STAGE = """
import pathlib, time
from bioasq import Ranking

class Reverse:
    def __init__(self, log):
        self.log = pathlib.Path(log)

    def rerank(self, questions, candidates, context):
        assert not any(item.documents or item.snippets or item.answer.ideal for item in questions)
        if self.log.exists() and self.log.with_name("hang").exists():
            self.log.with_name("hanging").touch()
            time.sleep(600)
        with self.log.open("a") as log:
            log.writelines(question.id + "\\n" for question in questions)
        return [Ranking(ranking.ids[::-1], ranking.scores) for ranking in candidates]
"""


def append_config(workspace, text):
    with workspace.config_path.open("a") as config:
        config.write(text + "\n")


def run_submission(cli, workspace, *arguments):
    result = cli("-C", workspace.root, "run", *arguments)
    assert result.exit_code == 0, result.output
    return read_questions(result.stdout.strip())


def run_failing_command(cli, workspace, *arguments):
    result = cli("-C", workspace.root, *arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    return result.stderr


@pytest.fixture
def encoded_texts(monkeypatch):
    """The texts that go through the encoder."""
    texts, encode = [], PairEncoder.encode

    def record_and_encode(self, question, batch, max_tokens):
        texts.extend(batch)
        return encode(self, question, batch, max_tokens)

    monkeypatch.setattr(PairEncoder, "encode", record_and_encode)
    return texts


@pytest.fixture
def user_stage_log(sample, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "user_stage", raising=False)
    (sample.root / "user_stage.py").write_text(USER_STAGE)
    stage = f"{{ stage = 'user_stage:Reverse', log = '{tmp_path / 'log'}' }}"
    append_config(
        sample, f"[systems.user_stage]\nextends = 'bm25'\ndepth = 10\nrerank.reverse = {stage}"
    )
    return tmp_path / "log"


def test_the_demo_with_the_real_model(cli, tmp_path):
    assert cli("init", tmp_path / "demo", "--demo").exit_code == 0
    result = cli("-C", tmp_path / "demo", "run", "--batch", 3, "--system", 2)
    assert result.exit_code == 0, result.output
    gold = read_questions(tmp_path / "demo/data/14B3_golden.json")
    pairs = list(zip(read_questions(result.stdout.strip()), gold, strict=True))
    assert (
        sum(
            compute_average_precision(submitted.documents, expected.documents)
            for submitted, expected in pairs
        )
        > 6.4
    )
    assert (
        sum(submitted.snippets[0].document in expected.documents for submitted, expected in pairs)
        >= 6
    )


@pytest.mark.parametrize("system", ["0", "1", "2", "3", "4", "bm25", "rm3"])
def test_ten_documents_and_ten_snippets_that_match_their_offsets(cli, sample, system):
    questions = run_submission(cli, sample, "--batch", 3, "--system", system)
    assert len(questions) == 8
    for question in questions:
        documents = Context(sample).corpus.documents(question.documents)
        assert len(documents) == len(question.snippets) == 10
        for snippet in question.snippets:
            section = documents[snippet.document].section(snippet.section)
            assert section[snippet.begin : snippet.end] == snippet.text


def test_the_record_and_the_model_card(cli, sample):
    run_submission(cli, sample, "--batch", 3, "--system", 2)
    record = json.loads((sample.submissions / "14b-batch3-phaseA/2.record.json").read_text())
    checksum = hashlib.sha256((sample.data / TEST_SET).read_bytes()).hexdigest()
    assert (record["system"], record["input"]["sha256"]) == ("2", checksum)
    assert record["corpus"]["version"] == Context(sample).corpus.version
    assert record["stages"][0]["settings"]["fb_terms"] == 16
    weights = sample.models / record["stages"][1]["models"]["weights"]
    training_ids = json.loads(weights.with_suffix(".json").read_text())["seen_questions"]
    assert training_ids == [
        question.id for question in read_questions(sample.data / "training14b.json")
    ]


def test_the_other_systems_encode_and_train_nothing_after_system_2(cli, sample, encoded_texts):
    run_submission(cli, sample, "--batch", 3, "--system", 2)
    encoded_count = len(encoded_texts)
    result = cli("-C", sample.root, "run", "--batch", 3, "--system", "all")
    assert (len(result.stdout.split()), result.stderr) == (5, "")
    assert len(encoded_texts) == encoded_count > 0


def test_a_new_seed_trains_on_the_stored_encodings(cli, sample, encoded_texts):
    append_config(sample, "systems.0.rerank.upwm.seeds = [1, 99]")
    assert "upwm (seed 99)." in cli("-C", sample.root, "train", "--system=0", "--phase=A").stderr
    assert encoded_texts == []


def test_a_repeated_run_loads_neither_torch_nor_java(cli, sample):
    run_submission(cli, sample, "--batch", 3, "--system", 2)
    script = (
        "import sys; from bioasq.cli import main; main(standalone_mode=False);"
        "print({'torch', 'jnius', 'transformers'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, "-C", sample.root, "run", "--batch=3", "--system=2"]
    assert subprocess.check_output(command, text=True).endswith("set()\n")


def test_changes_never_return_a_stale_result(cli, sample, tmp_path):
    def run_first_question():
        return run_submission(cli, sample, "--batch", 3, "--system", "bm25")[0]

    assert len(run_first_question().documents) == 10
    append_config(sample, "systems.bm25.retrieve.bm25.depth = 3")
    assert len(run_first_question().documents) == 3
    added = tmp_path / "added.jsonl"
    added.write_text(json.dumps({"pmid": "5", "title": run_first_question().body, "abstract": ""}))
    cli("-C", sample.root, "index", added)
    assert run_first_question().documents[0] == "5"
    test_set = sample.data / TEST_SET
    test_set.write_text(
        test_set.read_text().replace(run_first_question().body, "Quenchostat trial")
    )
    assert run_first_question().documents[0] == "990000021"


@pytest.mark.parametrize("change", ["precision = 'fp32'", "systems.0.rerank.upwm.epochs = 1"])
def test_a_changed_model_setting_trains_again(cli, sample, change):
    append_config(sample, change)
    assert "To train" in cli("-C", sample.root, "train", "--system", 0).stderr


def test_corrupt_weights_are_retrained(cli, sample):
    weights = next(sample.models.glob("upwm-seed1-*.safetensors"))
    original_bytes = weights.read_bytes()
    weights.write_bytes(original_bytes[:-4] + bytes(4))
    run_submission(cli, sample, "--batch", 3, "--system", 0)
    assert weights.read_bytes() == original_bytes


def test_a_user_stage_runs_on_a_golden_batch_without_its_gold(cli, sample, user_stage_log):
    (sample.data / TEST_SET).unlink()
    baseline, reversed_run = (
        run_submission(cli, sample, "--batch=3", "--system", name)
        for name in ("bm25", "user_stage")
    )
    assert reversed_run[0].documents == baseline[0].documents[::-1]
    (sample.root / "user_stage.py").write_text(USER_STAGE.replace("[::-1]", ""))
    del sys.modules["user_stage"]
    assert (
        run_submission(cli, sample, "--batch=3", "--system=user_stage")[0].documents
        == baseline[0].documents
    )


def test_a_rehearsal_scores_although_the_gold_dropped_a_question(cli, sample):
    (sample.data / TEST_SET).rename(sample.data / TEST_SET.replace("PhaseA", "PhaseB"))
    golden = sample.data / "14B3_golden.json"
    golden.write_text(json.dumps({"questions": json.loads(golden.read_text())["questions"][1:]}))
    assert len(run_submission(cli, sample, "--batch=3", "--phase=A", "--system=bm25")) == 7
    result = cli("-C", sample.root, "score", sample.submissions / "14b-batch3-phaseA/bm25.json")
    assert (result.exit_code, "7 questions" in result.stdout) == (0, True)


def test_a_killed_run_resumes_without_repeating_work(cli, sample, user_stage_log):
    questions = sample.data / "training14b.json"
    arguments = ["--questions", questions, "--system", "user_stage"]
    user_stage_log.with_name("hang").touch()
    script = "from bioasq.cli import main; main()"
    with subprocess.Popen(
        [sys.executable, "-c", script, "-C", sample.root, "run", *arguments]
    ) as process:
        while process.poll() is None and not user_stage_log.with_name("hanging").exists():
            time.sleep(0.05)
        process.kill()
    assert len(user_stage_log.read_text().split()) == 8
    assert not sample.submissions.exists()
    user_stage_log.with_name("hang").unlink()
    ids = [question.id for question in run_submission(cli, sample, *arguments)]
    assert user_stage_log.read_text().split() == ids


def test_a_stage_edited_while_it_runs_is_run_again(cli, sample, user_stage_log):
    edit = "pathlib.Path(__file__).write_text(pathlib.Path(__file__).read_text() + '#')"
    (sample.root / "user_stage.py").write_text(
        USER_STAGE.replace("assert not", f"{edit}; assert not")
    )
    for _ in range(2):
        run_submission(cli, sample, "--batch=3", "--system=user_stage")
        del sys.modules["user_stage"]
    assert len(user_stage_log.read_text().split()) == 16


@pytest.mark.parametrize(
    ("scores", "is_accepted"),
    [("()", False), ("__import__('numpy').float32(ranking.scores)", True)],
)
def test_a_user_stages_return_value_is_validated(cli, sample, user_stage_log, scores, is_accepted):
    (sample.root / "user_stage.py").write_text(USER_STAGE.replace("ranking.scores", scores))
    result = cli("-C", sample.root, "run", "--batch=3", "--system=user_stage")
    assert (result.exit_code == 0, "must return a Ranking" not in result.stderr) == (
        is_accepted,
    ) * 2


def test_an_excerpt_does_not_replace_the_file_to_upload(cli, sample, tmp_path):
    run_submission(cli, sample, "--batch=3", "--system=rm3")
    (tmp_path / TEST_SET).write_text('{"questions": [{"id": "sample-09-1", "body": "Dropsy?"}]}')
    assert len(run_submission(cli, sample, "--questions", tmp_path / TEST_SET, "--system=rm3")) == 1
    assert len(read_questions(sample.submissions / "14b-batch3-phaseA/rm3.json")) == 8


def test_a_synergy_snapshot_leaves_task_bs_models_trained(cli, sample):
    append_config(sample, "snapshots.round9 = 2026")
    assert "Nothing is left" in cli("-C", sample.root, "train").stderr


def test_empty_long_and_special_character_questions(cli, sample, tmp_path):
    long_body = " ".join(f"word{number}" for number in range(2000)) + " ember gout"
    bodies = ["", "the of", long_body, 'gout^2 AND (title:"[SEP]" *', "ember 🐉\0 gout"]
    questions = [{"id": f"my {number}", "body": body} for number, body in enumerate(bodies)]
    (tmp_path / "odd.json").write_text(json.dumps({"questions": questions}))
    arguments = ["--questions", tmp_path / "odd.json", "--edition=14", "--system=2"]
    assert cli("-C", sample.root, "run", *arguments, "--out", tmp_path / "out.json").exit_code == 0
    entries = json.loads((tmp_path / "out.json").read_text())["questions"]
    assert [bool(question["snippets"]) for question in entries] == [False, False, True, True, True]
    assert (tmp_path / "out.record.json").exists()


def test_long_training_requires_confirmation(cli, sample, monkeypatch):
    shutil.rmtree(sample.models)
    monkeypatch.setattr(Upwm, "estimate", lambda *_: {"all": MAX_UNCONFIRMED_SECONDS + 1})
    message = run_failing_command(cli, sample, "run", "--batch=3", "--system=0")
    assert f"`bioasq -C {sample.root} train --system 0 --batch 3`" in message
    assert not sample.models.exists()
    assert cli("-C", sample.root, "doctor", "--system=0").exit_code == 1
    assert run_submission(cli, sample, "--batch=3", "--system=0", "--train")


def test_input_errors_get_one_clear_message(cli, sample):
    assert "it has batches 3" in run_failing_command(cli, sample, "run", "--batch=4")
    assert "Did you mean 'best'" in run_failing_command(
        cli, sample, "run", "--batch=3", "--system=bets"
    )
    assert "No such file" in run_failing_command(cli, sample, "run", "--questions=absent.json")
    assert "is an input" in run_failing_command(
        cli, sample, "run", "--batch=3", "--out", sample.data / TEST_SET
    )
    (sample.data / "training14b.json").unlink()
    assert "must be trained" in run_failing_command(cli, sample, "run", "--batch=3", "--system=2")
    shutil.rmtree(sample.corpora)
    assert "bioasq index" in run_failing_command(cli, sample, "run", "--batch=3")


@pytest.mark.parametrize(
    "arguments", [[], ["--batch=3", "--questions=x"], ["--batch=3", "--system=all", "--out=x"]]
)
def test_usage_errors_exit_with_status_2(cli, sample, arguments):
    assert cli("-C", sample.root, "run", *arguments).exit_code == 2
