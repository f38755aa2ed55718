"""Resumes the studies of release 0.1.0, whose names cannot be recomputed.

Their digest included the source of the built-in stages. Such a study is adopted, under its
existing name, if the current command reproduces it.
"""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import optuna
from optuna.trial import FrozenTrial, TrialState

from bioasq.core.files import read_json
from bioasq.core.log import logger
from bioasq.tuning.holdout import list_question_ids
from bioasq.tuning.objectives import TrialObjective
from bioasq.tuning.space import get_initial_values
from bioasq.tuning.storage import StudyStore
from bioasq.tuning.study import (
    RANDOM_TRIAL_COUNT,
    create_distributions,
    create_sampler,
    decode_values,
)

# Current names end in 16 digits.
_LEGACY_SUFFIX = "-[0-9a-f]{12}"
# The user attribute of an adopted study that holds the name it would have today.
_ALIAS_KEY = "bioasq:alias"


def resolve_study_name(name: str, store: StudyStore, objective: TrialObjective, seed: int) -> str:
    """Return the name of the legacy study that is adopted for `name`, or else `name` itself."""
    stored_names = store.list_study_names()
    if name in stored_names:
        return name
    legacy_pattern = re.compile(re.escape(objective.tunable_system.name) + _LEGACY_SUFFIX)
    candidates: dict[str, list[FrozenTrial]] = {}
    for legacy_name in filter(legacy_pattern.fullmatch, stored_names):
        with store.open_storage(legacy_name) as storage:
            # A kill can leave a journal that holds no study yet.
            if legacy_name not in optuna.get_all_study_names(storage.backend):
                continue
            study = optuna.load_study(study_name=legacy_name, storage=storage.backend)
            if study.user_attrs.get(_ALIAS_KEY) == name:
                return legacy_name
            if _ALIAS_KEY not in study.user_attrs:
                candidates[legacy_name] = study.get_trials(states=[TrialState.COMPLETE])
    for legacy_name, trials in sorted(candidates.items(), key=lambda item: -len(item[1])):
        has_same_questions = _has_same_questions(legacy_name, store.directory, objective)
        if not (has_same_questions and _has_same_settings(trials, objective, seed)):
            continue
        if not _reproduces_scores(trials, objective):
            logger.info(f"Study {legacy_name} is not resumed: its trials now get other scores.")
            continue
        with store.open_storage(legacy_name) as storage:
            study = optuna.load_study(study_name=legacy_name, storage=storage.backend)
            study.set_user_attr(_ALIAS_KEY, name)
        return legacy_name
    return name


def _has_same_settings(trials: Sequence[FrozenTrial], objective: TrialObjective, seed: int) -> bool:
    """Compare the search space, the initial values and the seed."""
    space = objective.tunable_system.space
    distributions = create_distributions(space)
    if not trials or trials[0].distributions != distributions:
        return False
    if decode_values(trials[0].params, space) != get_initial_values(space):
        return False
    # The seed is not stored, but it determines the random trials. With several workers, their
    # order varies and some may be lost.
    stored_params = [trial.params for trial in trials]
    return len(trials) == 1 or any(
        optuna.create_study(sampler=create_sampler(seed, index)).ask(distributions).params
        in stored_params
        for index in range(1, RANDOM_TRIAL_COUNT)
    )


def _has_same_questions(study_name: str, directory: Path, objective: TrialObjective) -> bool:
    """Only a tuned system records the question ids, so an interrupted study passes this check."""
    question_ids = list(list_question_ids(objective.tuning_questions))
    for path in directory.glob("[!.]*.json"):
        match read_json(path):
            case {"study": name, "tuning": {"questions": recorded_ids}} if name == study_name:
                return bool(recorded_ids == question_ids)
    return True


def _reproduces_scores(trials: Sequence[FrozenTrial], objective: TrialObjective) -> bool:
    """Rescore the first and the best trial, which checks the corpus, the gold and the models."""
    objective.prepare()
    space = objective.tunable_system.space
    return all(
        math.isclose(objective(decode_values(trial.params, space)), trial.values[0], abs_tol=1e-6)
        for trial in (trials[0], max(trials, key=lambda trial: trial.values[0]))
    )
