import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from bioasq import InputError
from bioasq.tuning.space import Hyperparameter, ParameterRange
from bioasq.tuning.storage import StudyStore, open_database, open_journal
from bioasq.tuning.study import CompletedTrial, ResumableStudy, confirm_best_trials
from bioasq.tuning.workers import run_trials
from tests.bioasq.tuning.objectives import (
    WorkerKillingObjective,
    kill_process,
    raise_input_error,
    score_unimodal,
)
from tests.bioasq.tuning.postgres import postgres_url  # noqa: F401

SPACE = [
    Hyperparameter(("x",), ParameterRange(0.0, 1.0), 0.25),
    Hyperparameter(("n",), ParameterRange(1, 8, log=True), 20),
    Hyperparameter(("layers",), ParameterRange(choices=([64], [64, 16])), [64, 16]),
]


@pytest.fixture
def journal_path(tmp_path):
    return tmp_path / "trials.log"


def run_study(path, trial_count, objective=score_unimodal, worker_count=1):
    with open_journal(path) as storage:
        study = ResumableStudy(storage.backend, "study", SPACE)
        run_trials(study, objective, trial_count, worker_count)
        return study.load_trials()


def test_study_starts_at_the_clamped_untuned_values_and_converges(journal_path):
    trials = run_study(journal_path, 60)
    assert trials[0].values == {"x": 0.25, "n": 8, "layers": [64, 16]}
    assert max(trial.score for trial in trials) == pytest.approx(-1, abs=0.01)


def test_truncated_journal_resumes_to_the_same_trials(journal_path):
    expected = run_study(journal_path, 30)
    content = journal_path.read_bytes()
    for length in (10, len(content) // 3, len(content) * 5 // 6, len(content) - 1):
        journal_path.write_bytes(content[:length])
        assert run_study(journal_path, 30) == expected


def test_confirmation_continues_while_an_estimate_exceeds_the_exact_scores():
    scores = [(0.5, 0.5), (0.9, 0.4), (0.8, 0.45), (0.7, 0.65), (0.6, 0.6)]
    trials = [
        CompletedTrial(number, {"exact": exact}, estimate)
        for number, (estimate, exact) in enumerate(scores)
    ]
    confirmed = confirm_best_trials(trials, lambda values: values["exact"])
    expected = [(3, 0.65), (0, 0.5), (2, 0.45), (1, 0.4)]
    assert [(trial.number, trial.score) for trial in confirmed] == expected


def test_damaged_journal_raises_input_error(journal_path):
    journal_path.write_text("nonsense\nmore\n")
    with pytest.raises(InputError, match="damaged"):
        run_study(journal_path, 1)


def test_killing_one_of_eight_workers_loses_no_trial(tmp_path, journal_path, caplog):
    objective = WorkerKillingObjective(tmp_path, 8, os.getpid())
    trials = run_study(journal_path, 40, objective, worker_count=8)
    assert caplog.text.count("A worker died") == 1
    assert len(list(tmp_path.glob("*.worker"))) == 8
    logged_values = sorted(map(float, (tmp_path / "log").read_text().split()))
    assert sorted(trial.values["x"] for trial in trials) == logged_values
    assert len(set(logged_values)) == 40


@pytest.mark.parametrize(
    ("objective", "message"), [(kill_process, "Every worker"), (raise_input_error, "invalid trial")]
)
def test_worker_failure_raises_and_keeps_completed_trials(journal_path, objective, message):
    expected = run_study(journal_path, 2)
    with pytest.raises(InputError, match=message):
        run_study(journal_path, 9, objective, worker_count=2)
    assert run_study(journal_path, 2) == expected


@pytest.mark.parametrize("backend", ["journal", "database"])
def test_concurrent_commands_share_one_study(request, tmp_path, backend):
    url = request.getfixturevalue("postgres_url") if backend == "database" else None
    store = StudyStore(tmp_path, url)

    def run_command(_):
        with store.open_storage("shared") as storage:
            study = ResumableStudy(storage.backend, "shared", SPACE)
            run_trials(study, score_unimodal, 40)
            return study.load_trials()

    with ThreadPoolExecutor(4) as threads:
        trials = max(threads.map(run_command, range(4)), key=len)
    assert 40 <= len(trials) < 44
    assert len({trial.values["x"] for trial in trials}) > 32
    assert store.list_study_names() == ["shared"]


@pytest.mark.parametrize(
    "url",
    [
        "mysql://me:secret@127.0.0.1/studies",
        "postgresql://me:secret",
        "postgresql://me:top@secret@127.0.0.1/studies",
        "secret",
    ],
)
def test_invalid_url_is_not_quoted_in_the_error(url):
    with pytest.raises(InputError, match="PostgreSQL URL") as raised, open_database(url):
        pass
    assert "secret" not in str(raised.value)
