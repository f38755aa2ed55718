"""An Optuna study that stores only completed trials, each in one write.

It uses ask and tell on an in-memory copy, not `Study.optimize` on the stored study. There, a kill
leaves a RUNNING trial that changes every later sample, and journal storage has no heartbeat to
fail it. Here the trial count seeds the sampler, so resuming gives the same trials as not stopping.
"""

import json
import secrets
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.samplers import TPESampler
from optuna.storages import BaseStorage
from optuna.trial import TrialState

from bioasq.tuning.space import ParameterRange, ParameterValues, SearchSpace, get_initial_values

type ObjectiveFunction = Callable[[ParameterValues], float]

RANDOM_TRIAL_COUNT = 20
_MIN_CONFIRMED_TRIALS = 2
_MAX_CONFIRMED_TRIALS = 10


class CompletedTrial(NamedTuple):
    number: int
    values: ParameterValues
    score: float


class ResumableStudy:
    def __init__(self, storage: BaseStorage, name: str, space: SearchSpace, seed: int = 0) -> None:
        self.stored_study = optuna.create_study(
            storage=storage, study_name=name, direction="maximize", load_if_exists=True
        )
        self._space = space
        self._distributions = create_distributions(space)
        self._memory_study = optuna.create_study(direction="maximize")
        self._seed = seed
        self._completed: dict[int, CompletedTrial] = {}
        self._running_count = 0
        self._expected_count = len(self.load_trials())

    def load_trials(self) -> list[CompletedTrial]:
        """Every completed trial, including those of other processes."""
        for trial in self.stored_study.get_trials(deepcopy=False, states=[TrialState.COMPLETE]):
            if trial.number not in self._completed:
                self._memory_study.add_trial(trial)
                values = decode_values(trial.params, self._space)
                self._completed[trial.number] = CompletedTrial(trial.number, values, *trial.values)
        return list(self._completed.values())

    def ask(self) -> tuple[optuna.Trial, ParameterValues]:
        completed_count = len(self.load_trials())
        if completed_count != self._expected_count:
            # Another process shares this study, and the same seed would duplicate its samples.
            self._seed, self._expected_count = secrets.randbits(32), completed_count
        trial_index = completed_count + self._running_count
        if not trial_index:
            values = get_initial_values(self._space)
            self._memory_study.enqueue_trial({name: _encode_value(values[name]) for name in values})
        self._memory_study.sampler = create_sampler(self._seed, trial_index)
        trial = self._memory_study.ask(self._distributions)
        self._running_count += 1
        return trial, decode_values(trial.params, self._space)

    def tell(self, trial: optuna.Trial, score: float) -> None:
        # The sampler ignores a failed trial, and gets this one when `load_trials` reads it back.
        record = self._memory_study.tell(trial, state=TrialState.FAIL)
        self._running_count -= 1
        if trial.number == 0 and self.load_trials():
            # Another process has stored the initial trial in the meantime.
            return
        record.state, record.value, record.system_attrs = TrialState.COMPLETE, score, {}
        self.stored_study.add_trial(record)
        self._expected_count += 1


def create_sampler(seed: int, trial_index: int) -> TPESampler:
    return TPESampler(
        seed=(seed * 1_000_003 + trial_index) % 2**32,
        n_startup_trials=RANDOM_TRIAL_COUNT,
        multivariate=True,
        constant_liar=True,
    )


def confirm_best_trials(
    trials: Sequence[CompletedTrial], score_exactly: ObjectiveFunction
) -> list[CompletedTrial]:
    """Rescore the first trial and the best few, and return them by descending exact score.

    It stops at the first estimate that does not exceed the best exact score so far.
    """

    def get_sort_key(trial: CompletedTrial) -> tuple[float, int]:
        return -trial.score, trial.number

    first_trial = min(trials, key=lambda trial: trial.number)
    confirmed = [first_trial._replace(score=score_exactly(first_trial.values))]
    for rank, trial in enumerate(sorted(trials, key=get_sort_key)[:_MAX_CONFIRMED_TRIALS]):
        if rank >= _MIN_CONFIRMED_TRIALS and trial.score <= min(confirmed, key=get_sort_key).score:
            break
        if trial is not first_trial:
            confirmed.append(trial._replace(score=score_exactly(trial.values)))
    return sorted(confirmed, key=get_sort_key)


def create_distributions(space: SearchSpace) -> dict[str, BaseDistribution]:
    return {parameter.name: _create_distribution(parameter.range) for parameter in space}


def _create_distribution(value_range: ParameterRange) -> BaseDistribution:
    if value_range.choices:
        return CategoricalDistribution(list(map(_encode_value, value_range.choices)))
    if value_range.is_integer:
        return IntDistribution(int(value_range.low), int(value_range.high), value_range.log)
    return FloatDistribution(value_range.low, value_range.high, value_range.log)


def _encode_value(value: Any) -> Any:
    """Optuna stores only scalars, but a choice may be a list or a table."""
    return json.dumps(value, sort_keys=True) if isinstance(value, list | tuple | dict) else value


def decode_values(params: dict[str, Any], space: SearchSpace) -> ParameterValues:
    values = dict(params)
    for parameter in space:
        if choices := parameter.range.choices:
            encoded_choices = list(map(_encode_value, choices))
            values[parameter.name] = choices[encoded_choices.index(params[parameter.name])]
    return values
