"""Decides whether a study's trials can be simulated, and which probe searches that needs."""

from collections.abc import Iterable
from itertools import product
from math import prod

from msgspec.structs import replace

from bioasq.core.records import MAX_DOCUMENTS
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.pipeline.registry import BUILT_IN_STAGES
from bioasq.pipeline.systems import Step, System
from bioasq.pipeline.tables import ANSWER_SLOTS
from bioasq.search.bm25 import Bm25
from bioasq.tuning.metrics import MAP
from bioasq.tuning.ranges import TunableSystem
from bioasq.tuning.simulation.probing import INTEGER_SETTINGS, ProbePlan, get_family_key
from bioasq.tuning.space import Hyperparameter, ParameterValues, get_initial_values

# Each probe's position in a setting's range, 0.5 by default. The two are far apart, so that
# together they find the documents that any other settings rank highly.
_PROBE_FRACTIONS = (
    {"k1": 0.1, "b": 0.15, "fb_docs": 0.8, "fb_terms": 0.7, "original_query_weight": 0.3},
    {"k1": 0.6, "b": 0.9, "fb_docs": 0.3, "fb_terms": 0.5, "original_query_weight": 0.5},
)
_MAX_COMBINATIONS = 256


def limit_depth(system: System) -> System:
    """BM25 alone has the same top ten at any depth, and is fastest at depth 10."""
    step, *other_steps = system.steps
    if other_steps or not _is_built_in_bm25(step):
        return system
    depth = min(step.stage.depth, MAX_DOCUMENTS)
    stage, settings = replace(step.stage, depth=depth), step.settings | {"depth": depth}
    return replace(system, steps=(replace(step, stage=stage, settings=settings),))


def plan_probes(tunable_system: TunableSystem, workspace: WorkspaceDirectory) -> ProbePlan | None:
    """None if a trial needs more than BM25, RM3 and fusion, or could need too many indexes."""
    space = tunable_system.space
    numeric_parameters = [parameter for parameter in space if not parameter.range.choices]
    choices = {item.name: item.range.choices for item in space if item.range.choices}
    if not all(map(_can_simulate, space)) or prod(map(len, choices.values())) > _MAX_COMBINATIONS:
        return None

    def build_steps(values: ParameterValues) -> tuple[Step, ...]:
        system = tunable_system.build_system(get_initial_values(space) | values, workspace)
        return limit_depth(system.select_slots(MAP.slots)).steps

    maxima = {parameter.name: parameter.range.high for parameter in numeric_parameters}
    combinations = [dict(zip(choices, row, strict=True)) for row in product(*choices.values())]
    deepest_steps = [step for values in combinations for step in build_steps(maxima | values)]
    if not all(map(_is_built_in_bm25, deepest_steps)):
        return None
    probes: list[Bm25] = []
    for fractions in _PROBE_FRACTIONS:
        values = {
            parameter.name: parameter.range.interpolate(fractions.get(parameter.path[-1], 0.5))
            for parameter in numeric_parameters
        }
        probes += _get_stage_by_family(build_steps(values)).values()
    probed_families = set(map(get_family_key, probes))
    stages = _get_stage_by_family(step for values in combinations for step in build_steps(values))
    probes += [stage for family, stage in stages.items() if family not in probed_families]
    limits = (max(getattr(step.stage, name) for step in deepest_steps) for name in INTEGER_SETTINGS)
    return ProbePlan(probes, *limits)


def _is_built_in_bm25(step: Step) -> bool:
    return step.name in BUILT_IN_STAGES and isinstance(step.stage, Bm25)


def _can_simulate(parameter: Hyperparameter) -> bool:
    if parameter.path[0] in ("rerank", "snippets", *ANSWER_SLOTS):
        return False
    return not parameter.range.is_integer or parameter.path[-1] in INTEGER_SETTINGS


def _get_stage_by_family(steps: Iterable[Step]) -> dict[str, Bm25]:
    """The first stage of each family."""
    stages: dict[str, Bm25] = {}
    for step in steps:
        stages.setdefault(get_family_key(step.stage), step.stage)
    return stages
