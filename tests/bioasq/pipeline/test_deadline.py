import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from bioasq import Workspace, read_questions
from bioasq.pipeline import deadline, phase_a
from bioasq.pipeline.deadline import estimate_depth


def make_slow_system(slot, seconds):
    stage = f"{{ stage = 'stages:Slow', seconds = {seconds} }}"
    return f"[systems.slow]\nextends = 'bm25'\n{slot}.slow = {stage}"


@pytest.fixture
def no_time_margins(monkeypatch):
    monkeypatch.setattr(deadline, "_MIN_MODEL_SECONDS", 0.5)
    monkeypatch.setattr(deadline, "_RESERVED_SECONDS", 0)


def test_a_long_deadline_changes_nothing(runner):
    limited = runner("--deadline", "1h 30min")
    assert limited.questions == runner().questions
    assert min(limited.record["deadline"]["depths"].values()) > 10


def test_cached_results_are_used_under_any_deadline(runner):
    assert runner().questions == runner("--deadline=1s").questions


def test_a_hanging_stage_is_interrupted_and_the_file_is_valid(runner, no_time_margins):
    result = runner("--system=slow", "--deadline=2s", tables=make_slow_system("rerank", 600))
    assert set(result.record["deadline"]["depths"].values()) == {0}
    assert "8 of the questions were ranked without a model" in result.stderr
    assert result.questions == runner("--system=bm25").questions


def test_the_fallback_is_computed_before_a_retriever_with_a_model_runs(
    runner, no_time_margins, monkeypatch
):
    calls, call_stage = [], phase_a._call_stage

    def record_call(step, *arguments):
        calls.append(step.name)
        return call_stage(step, *arguments)

    monkeypatch.setattr(phase_a, "_call_stage", record_call)
    tables = "[systems.slow]\nextends = 'bm25'\nretrieve.slow.stage = 'stages:HangingRetriever'"
    result = runner("--system=slow", "--deadline=8s", tables=tables)
    assert calls == ["bm25", "bm25-sentences", "stages:HangingRetriever"]
    assert result.questions == runner("--system=bm25").questions


def test_a_model_download_is_interrupted(runner, no_time_margins):
    tables = make_slow_system("rerank", 30).replace("stages:Slow", "stages:SlowDownload")
    result = runner("--system=slow", "--deadline=5s", tables=tables)
    assert set(result.record["deadline"]["depths"].values()) == {0}


def test_answers_that_come_too_late_are_made_without_a_model(runner, no_time_margins):
    result = runner(
        "--system=slow", "--phase=A+", "--deadline=2s", tables=make_slow_system("ideal", 600)
    )
    assert len(result.record["deadline"]["answered_without_models"]) == 8
    assert all(question.answer.ideal for question in result.questions)


def test_the_depth_follows_the_measured_speed(runner, monkeypatch):
    class FakeClock:
        """Time passes only in the reranker, at a second for each candidate."""

        now = 0.0

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds

    clock = FakeClock()
    runner("--system=slow", tables=make_slow_system("rerank", 0).replace("= 0", "= 0.0001"))
    monkeypatch.setattr(deadline, "time", clock)
    monkeypatch.setattr(sys.modules["stages"], "time", clock)
    tables = make_slow_system("rerank", 1).replace("systems.slow", "systems.slower")
    depths = runner("--system=slower", "--deadline=130s", tables=tables).record["deadline"][
        "depths"
    ]
    assert 110 < clock.now <= 130
    assert all(10 <= depth < 20 for depth in list(depths.values())[1:])


def test_the_depth_is_never_under_ten():
    assert estimate_depth([(100, 2.0), (50, 1.0)], 1.0) == 50
    assert estimate_depth([(100, 2.0)], 0.0) == 10


def test_training_that_cannot_fit_is_refused(cli, sample):
    result = cli("-C", sample.root, "run", "--batch=3", "--phase=A+", "--system=2", "--deadline=1s")
    assert (result.exit_code, "over half of the time left" in result.stderr) == (1, True)


@pytest.mark.parametrize("value", ["30", "soon", "-5m", "1d", ""])
def test_a_deadline_needs_its_unit(cli, sample, value):
    assert cli("-C", sample.root, "run", "--batch=3", f"--deadline={value}").exit_code == 2


def test_a_deadline_works_outside_the_main_thread(sample):
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(Workspace(sample.root).run, batch=3, system="bm25", deadline=600)
    (path,) = future.result()
    assert [len(question.documents) for question in read_questions(path)] == [10] * 8
