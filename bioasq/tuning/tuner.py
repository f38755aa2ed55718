"""Runs a study or learns a fusion, and saves the result as a tuned system."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from bioasq.core.cache import compute_digest
from bioasq.core.errors import InputError
from bioasq.core.log import logger
from bioasq.pipeline import tuned_systems
from bioasq.pipeline.registry import BUILT_IN_STAGES
from bioasq.pipeline.systems import build_system
from bioasq.pipeline.tables import load_system_tables
from bioasq.pipeline.training import train_systems
from bioasq.pipeline.tuned_systems import TunedSystem, TuningScores
from bioasq.stages.protocols import Dependent
from bioasq.tuning.fusion import learn_fusion
from bioasq.tuning.holdout import compute_gain_interval, list_question_ids
from bioasq.tuning.migration import resolve_study_name
from bioasq.tuning.objectives import TrialObjective
from bioasq.tuning.space import ParameterValues, SearchSpace, apply_values, get_initial_values
from bioasq.tuning.storage import StudyStore
from bioasq.tuning.study import ResumableStudy, confirm_best_trials
from bioasq.tuning.workers import run_trials

# The checksum of trained weights appears only after the first trial, and both it and the resolved
# precision differ between the machines that share a study.
_MACHINE_SPECIFIC_KEYS = ("sha256", "precision")


class TuningResult(NamedTuple):
    """`paths` are the files written. `storage_url` is for optuna-dashboard; a fusion has none."""

    name: str
    tuned_system: TunedSystem
    untuned_values: ParameterValues
    paths: list[Path]
    storage_url: str = ""


def run_study(
    objective: TrialObjective,
    name: str,
    trial_count: int,
    worker_count: int,
    storage_url: str | None,
    seed: int,
) -> TuningResult:
    from bioasq.tuning.plots import save_plots

    base, path = objective.tunable_system, _validate_request(objective, name)
    store = StudyStore(path.parent, storage_url)
    study_name = resolve_study_name(_compute_study_name(objective, seed), store, objective, seed)
    with store.open_storage(study_name) as storage:
        study = ResumableStudy(storage.backend, study_name, base.space, seed)
        completed_count = len(study.load_trials())
        logger.info(
            f"Study {study_name}: {len(base.space)} settings, on "
            f"{len(list_question_ids(objective.tuning_questions))} questions of "
            f"{objective.dataset.description}; "
            f"{len(list_question_ids(objective.held_out_questions))} more are held out. "
            f"{completed_count} of {trial_count} trials are done."
        )
        _log_clamped_values(base.space)
        if completed_count < trial_count:
            objective.prepare()
        run_trials(study, objective, trial_count, worker_count)
        trials = study.load_trials()
        if objective.plan:
            logger.info("Confirming the best trials on Lucene.")
        confirmed_trials = confirm_best_trials(trials, objective.score_exactly)
        best_trial = confirmed_trials[0]
        tuned = _evaluate_values(objective, best_trial.values, best_trial.score)
        tuned = replace(tuned, study=study_name, trials=len(trials), winner=best_trial.number)
        tuned_systems.save_tuned_system(path, tuned)
        directory, metric_name = path.with_name(study_name), objective.metric.name
        plot_paths = save_plots(study.stored_study, confirmed_trials, metric_name, directory)
    return TuningResult(name, tuned, base.untuned_values, [path, *plot_paths], storage.url)


def tune_fusion(objective: TrialObjective, name: str) -> TuningResult:
    """`objective.tunable_system` must come from `create_tunable_fusion`."""
    base, path = objective.tunable_system, _validate_request(objective, name)
    # A stage of weight 0 would be dropped, and get no learned weight.
    weight_names = [parameter.name for parameter in base.space if parameter.path[-1] == "weight"]
    system = objective.build_system(dict.fromkeys(weight_names, 1.0))
    train_systems([system], objective.context)
    values = learn_fusion(system, objective.tuning_questions, objective.context)
    tuned = _evaluate_values(objective, values, objective.score_exactly(values))
    tuned_systems.save_tuned_system(path, tuned)
    return TuningResult(name, tuned, base.untuned_values, [path])


def _evaluate_values(
    objective: TrialObjective, values: ParameterValues, tuning_score: float
) -> TunedSystem:
    """Compare `values` with the untuned system on the held-out questions."""
    base, metric, dataset = objective.tunable_system, objective.metric, objective.dataset
    tuning_ids = list_question_ids(objective.tuning_questions)
    held_out_questions = objective.held_out_questions
    tuned_rows = objective.compute_rows(values, held_out_questions)
    untuned_rows = objective.compute_rows({}, held_out_questions)
    inherited = objective.build_system({}).settings.tuned_on
    table = apply_values(base.table, base.space, values)
    table["description"] = f"System {base.name}, tuned on {dataset.description}"
    table["tuned_on"] = {
        "questions": sorted(inherited.questions.union(tuning_ids)),
        "round": max(inherited.round, dataset.round),
    }
    tuning = TuningScores(tuning_ids, objective.score_exactly({}), tuning_score)
    held_out_scores = map(metric.aggregate_rows, (untuned_rows, tuned_rows))
    held_out = TuningScores(list_question_ids(held_out_questions), *held_out_scores)
    interval = compute_gain_interval(held_out_questions, tuned_rows, untuned_rows, metric.aggregate)
    return TunedSystem(table, base.name, values, metric.name, tuning, held_out, interval)


def _validate_request(objective: TrialObjective, name: str) -> Path:
    """Fail before any trial runs, or else return the path of the tuned system."""
    context, dataset, base = objective.context, objective.dataset, objective.tunable_system
    workspace, section = context.workspace, base.section
    replaceable_names = tuned_systems.load_tuned_tables(workspace, section).keys() - {base.name}
    if name in {"all", base.name, *load_system_tables(workspace, section)} - replaceable_names:
        raise InputError(f"The system name {name!r} is taken. Pass another with --name.")
    if name in getattr(workspace.config, section):
        raise InputError(
            f"{workspace.config_path}: {section}.{name} would override the tuned settings. Remove "
            "that table, or pass another name with --name."
        )
    build_system(name, base.table, workspace, section)
    if objective.metric.needs_corpus and not any(
        context.corpus.filter_visible(question.documents, context.corpus.get_scope(question))
        for question in dataset.questions
    ):
        raise InputError(
            f"No gold document of {dataset.description} is in the corpus {context.corpus.name!r}, "
            "so every trial would score 0. Index the documents that the questions were judged on."
        )
    return tuned_systems.get_tuned_system_path(workspace, section, name)


def _compute_study_name(objective: TrialObjective, seed: int) -> str:
    """Digest the inputs of a trial's score, so that changing any of them starts a new study.

    The source of built-in stages is excluded, or every upgrade would abandon the stored trials.
    """
    context, base = objective.context, objective.tunable_system
    questions = objective.tuning_questions
    steps = objective.build_system({}).steps
    dependent_steps = [step for step in steps if isinstance(step.stage, Dependent)]
    parts = [
        base.table | {"description": ""},
        [(parameter.path, parameter.range) for parameter in base.space],
        questions,
        objective.plan is not None,
        seed,
        context.workspace.config.precision if dependent_steps else None,
        [
            _drop_machine_specific_keys(step.stage.dependencies(context))
            if step.name in BUILT_IN_STAGES
            else step.stage.dependencies(context)
            for step in dependent_steps
        ],
        [
            Path(inspect.getfile(type(step.stage))).read_bytes()
            for step in base.build_system({}, context.workspace).steps
            if step.slot in objective.metric.slots and step.name not in BUILT_IN_STAGES
        ],
    ]
    if objective.metric.needs_corpus:
        parts += [context.corpus.version, list(map(context.corpus.get_scope, questions))]
    return f"{base.name}-{compute_digest(parts)[:16]}"


def _drop_machine_specific_keys(dependencies: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _drop_machine_specific_keys(value) if isinstance(value, Mapping) else value
        for key, value in dependencies.items()
        if key not in _MACHINE_SPECIFIC_KEYS
    }


def _log_clamped_values(space: SearchSpace) -> None:
    for parameter, value in zip(space, get_initial_values(space).values(), strict=True):
        if parameter.untuned_value not in (None, value):
            logger.info(
                f"{parameter.name} = {parameter.untuned_value} is outside its range, so the first "
                f"trial uses {value}."
            )
