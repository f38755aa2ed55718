"""Tuning a system: the implementation of `bioasq tune` and `Workspace.tune`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from bioasq.api.outputs import UsageError
from bioasq.core.settings import NonNegativeInt, PositiveInt
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.pipeline.batches import create_context, load_batch_file
from bioasq.pipeline.tables import Section, resolve_system_table
from bioasq.tuning.fusion import create_tunable_fusion
from bioasq.tuning.metrics import select_metric
from bioasq.tuning.objectives import TrialObjective
from bioasq.tuning.questions import (
    GoldMethod,
    load_from_batches,
    load_from_edition,
    load_from_feedback,
    load_from_training,
)
from bioasq.tuning.ranges import create_tunable_system
from bioasq.tuning.simulation.planning import plan_probes
from bioasq.tuning.tuner import TuningResult, run_study, tune_fusion


def tune_system(
    workspace: WorkspaceDirectory,
    system: str | None = None,
    *,
    trials: PositiveInt | None = None,
    fusion: bool = False,
    task: Literal["taskb", "synergy"] | None = None,
    phase: Literal["A", "B"] = "A",
    jobs: PositiveInt = 1,
    storage: str | None = None,
    edition: PositiveInt | None = None,
    questions: Sequence[Path] = (),
    round: PositiveInt | None = None,
    feedback: Sequence[Path] = (),
    method: GoldMethod | None = None,
    corpus: str | None = None,
    name: str | None = None,
    seed: NonNegativeInt = 0,
    exact: bool = False,
) -> TuningResult:
    """Run a study to `trials` trials, or learn the `fusion`, and save the result as `name`.

    Each keyword is the option of `bioasq tune` with the same name.
    """
    if fusion == bool(trials):
        raise UsageError("Pass either --trials or --fusion.")
    if fusion and phase == "B":
        raise UsageError("--fusion applies to Phase A, but --phase is B.")
    batches = [load_batch_file(workspace, path, edition, round, feedback) for path in questions]
    has_synergy_input = round or feedback or method or any(batch.synergy for batch in batches)
    is_synergy = task == "synergy" or has_synergy_input
    if is_synergy and (edition or task == "taskb" or phase == "B"):
        raise UsageError("--edition, --phase B and --task taskb conflict with Synergy's input.")
    system = system or ("best" if fusion else "4" if is_synergy else "1" if phase == "B" else "rm3")
    section: Section = "synergy" if is_synergy else "systems"
    table = resolve_system_table(workspace, section, system)
    if fusion:
        tunable_system = create_tunable_fusion(system, section, table, workspace)
    else:
        tunable_system = create_tunable_system(system, section, table, workspace, phase)
    file_questions = [question for batch in batches for question in batch.questions]
    # The files' own gold is used if they have any, unless `method` asks to derive it.
    if is_synergy and (method or not any(question.documents for question in file_questions)):
        round = round or min(filter(None, (batch.file.round for batch in batches)), default=None)
        dataset = load_from_feedback(workspace, round, feedback, method, file_questions)
    elif batches:
        dataset = load_from_batches(batches)
    elif edition:
        dataset = load_from_edition(workspace, edition)
    else:
        untuned_system = tunable_system.build_system({}, workspace)
        metric = select_metric(tunable_system.space)
        dataset = load_from_training(create_context(workspace, []), untuned_system, metric)
    plan = None if fusion or exact else plan_probes(tunable_system, workspace)
    objective = TrialObjective(workspace.root, corpus, tunable_system, dataset, plan)
    name = name or f"{system}-tuned"
    if trials:
        return run_study(objective, name, trials, jobs, storage, seed)
    return tune_fusion(objective, name)
