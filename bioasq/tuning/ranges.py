"""Builds a system's search space from its `tune` table, or else from the default ranges."""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, get_args

from msgspec import Struct
from msgspec.structs import replace

from bioasq.core.errors import InputError, suggest_name
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.pipeline.systems import Step, System, build_system
from bioasq.pipeline.tables import SLOTS, Section, Slot, Table
from bioasq.search.bm25 import Bm25
from bioasq.tuning.space import (
    Hyperparameter,
    KeyPath,
    ParameterRange,
    ParameterValues,
    SearchSpace,
    apply_values,
    parse_ranges,
)
from synergy.expansion import FeedbackRm3, FeedbackSource
from yesno.classifier import PairClassifier
from yesno.voting import Voting

_BM25_RANGES = {
    "k1": ParameterRange(0.1, 2.0),
    "b": ParameterRange(0.0, 1.0),
    "fb_docs": ParameterRange(0, 10),
    "fb_terms": ParameterRange(4, 64, log=True),
    "original_query_weight": ParameterRange(0.1, 1.0),
}
_CLASSIFIER_RANGES = {
    "learning_rate": ParameterRange(1e-5, 3e-3, log=True),
    "batch_size": ParameterRange(choices=(16, 32, 64)),
    "epochs": ParameterRange(2, 15),
    "trained_layers": ParameterRange(0, 7),
    "dense": ParameterRange(choices=([], [192], [768], [768, 192])),
    "dropout": ParameterRange(0.0, 0.5),
    "paraphrase": ParameterRange(choices=(True, False)),
    "voting": ParameterRange(choices=get_args(Voting)),
}
_RRF_K_RANGE = ParameterRange(1.0, 200.0, log=True)
_WEIGHT_RANGE = ParameterRange(0.0, 3.0)
_SYSTEM_SETTINGS = ("depth", "rrf_k", "first_stage_weight", "fusion_scale")


class TunableSystem(Struct, frozen=True):
    """A system's table, without its `tune` key, and the space to search."""

    name: str
    section: Section
    table: Table
    space: SearchSpace = ()

    @property
    def untuned_values(self) -> ParameterValues:
        return {parameter.name: parameter.untuned_value for parameter in self.space}

    def build_system(self, values: ParameterValues, workspace: WorkspaceDirectory) -> System:
        """With empty `values`, this is the untuned system."""
        table = apply_values(self.table, self.space, values)
        try:
            return build_system(self.name, table, workspace, self.section)
        except InputError as error:
            if len(values) < 2:
                raise
            raise InputError(f"{error} Narrow its `tune` ranges, which allow {values}.") from None


def create_tunable_system(
    name: str, section: Section, table: Table, workspace: WorkspaceDirectory, phase: str = "A"
) -> TunableSystem:
    """`phase` selects the default ranges: retrieval and fusion (A), or the classifier (B)."""
    system = build_system(name, table, workspace, section)
    location = f"{workspace.config_path}: {section}.{name}.tune"
    base = TunableSystem(name, section, {key: table[key] for key in table if key != "tune"})

    def create_parameter(path: KeyPath, value_range: ParameterRange) -> Hyperparameter:
        return Hyperparameter(path, value_range, _get_untuned_value(path, system, location))

    space = [
        _validate_parameter(create_parameter(*entry), base, workspace, location)
        for entry in parse_ranges(system.settings.tune, location)
    ]
    if not space:
        iter_default_ranges = _iter_classifier_ranges if phase == "B" else _iter_ranking_ranges
        space = [_widen_range(create_parameter(*entry)) for entry in iter_default_ranges(system)]
    if not space:
        supported = "a single yes/no classifier" if phase == "B" else "BM25 or a fusion"
        raise InputError(
            f"{location} is missing, and only a system with {supported} has default ranges. "
            "Add that table."
        )
    return replace(base, space=tuple(sorted(space, key=lambda parameter: parameter.name)))


def _iter_classifier_ranges(system: System) -> Iterator[tuple[KeyPath, ParameterRange]]:
    steps = [step for step in system.get_steps("yesno") if isinstance(step.stage, PairClassifier)]
    if len(steps) == 1:
        for name, value_range in _CLASSIFIER_RANGES.items():
            yield ("yesno", steps[0].key, name), value_range


def _iter_ranking_ranges(system: System) -> Iterator[tuple[KeyPath, ParameterRange]]:
    for key, step in {step.key: step for step in system.get_steps("retrieve")}.items():
        ranges = dict(_BM25_RANGES) if isinstance(step.stage, Bm25) else {}
        if isinstance(step.stage, FeedbackRm3):
            ranges["source"] = ParameterRange(choices=get_args(FeedbackSource))
            if step.stage.pseudo_query_weight is not None:
                ranges["pseudo_query_weight"] = ranges["original_query_weight"]
        for name, value_range in ranges.items():
            yield ("retrieve", key, name), value_range
    slots: tuple[Slot, ...] = ("retrieve", "rerank")
    for slot in slots:
        # Only the ratios of the weights matter, so the first is fixed.
        for key in list(getattr(system.settings, slot))[1:]:
            yield (slot, key, "weight"), _WEIGHT_RANGE
    fuses_first_stage = system.get_steps("rerank") and system.settings.first_stage_weight
    if fuses_first_stage:
        yield ("first_stage_weight",), _WEIGHT_RANGE
    uses_rrf = system.settings.fusion == "rrf" or not system.get_steps("rerank")
    if uses_rrf and (fuses_first_stage or any(len(system.get_steps(slot)) > 1 for slot in slots)):
        yield ("rrf_k",), _RRF_K_RANGE


def _widen_range(parameter: Hyperparameter) -> Hyperparameter:
    """Extend a default range to include the untuned value and, on a log scale, twice that value."""
    default, value = parameter.range, parameter.untuned_value
    if default.choices:
        return parameter
    number_type = type(default.low)
    low = min(default.low, number_type(value))
    high = max(default.high, number_type(value * 2 if default.log else value))
    return replace(parameter, range=ParameterRange(low, high, default.log and value > 0))


def _get_untuned_value(path: KeyPath, system: System, location: str) -> Any:
    """The explicit or default value of the setting at `path`, or None if it is unknown."""
    if len(path) == 1 and path[0] in _SYSTEM_SETTINGS:
        return getattr(system.settings, path[0])
    if path[0] not in SLOTS or len(path) < 3:
        valid_names = [*_SYSTEM_SETTINGS, *(f"{slot}.STAGE.SETTING" for slot in SLOTS)]
        hint = suggest_name(path[0], valid_names)
        raise InputError(f"{location}.{'.'.join(path)}: is not a setting. {hint}")
    slot, key, *stage_path = path
    stage_tables = getattr(system.settings, slot)
    if key not in stage_tables:
        hint = suggest_name(key, stage_tables)
        raise InputError(f"{location}.{slot}: the system has no stage {key!r}. {hint}")
    steps = [step for step in system.steps if (step.slot, step.key) == (slot, key)]
    if stage_path[0] == "variants" and len(stage_path) > 1:
        variant_count = len(stage_tables[key].get("variants", ()))
        if len(stage_path) < 3 or stage_path[1] not in map(str, range(variant_count)):
            raise InputError(
                f"{location}.{slot}.{key}: has {variant_count} variants. Expected a variant's "
                "zero-based index and a setting, as in variants.0.k1."
            )
        step = steps[int(stage_path[1]) * len(steps) // variant_count]
        return _get_nested_value(_get_step_settings(step), stage_path[2:])
    if (explicit_value := _get_nested_value(stage_tables[key], stage_path)) is not None:
        return explicit_value
    # A variant that overrides the setting does not show the stage's default.
    step = next((step for step in steps if stage_path[0] not in step.settings), steps[0])
    return _get_nested_value(_get_step_settings(step), stage_path)


def _get_step_settings(step: Step) -> dict[str, Any]:
    parameters = inspect.signature(type(step.stage)).parameters
    if isinstance(step.stage, Struct):
        settings = {name: getattr(step.stage, name) for name in parameters}
    else:
        settings = {
            name: parameter.default
            for name, parameter in parameters.items()
            if parameter.default is not parameter.empty
        } | step.settings
    return settings | {"weight": step.weight}


def _get_nested_value(value: Any, path: list[str]) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else getattr(value, key, None)
    return list(value) if isinstance(value, tuple) else value


def _validate_parameter(
    parameter: Hyperparameter, base: TunableSystem, workspace: WorkspaceDirectory, location: str
) -> Hyperparameter:
    """Check every bound or choice. Integer bounds become floats if the setting is a float."""
    value_range = parameter.range

    def build_with_value(value: Any) -> System:
        return replace(base, space=(parameter,)).build_system({parameter.name: value}, workspace)

    for value in value_range.choices or (value_range.low, value_range.high):
        try:
            build_with_value(value)
        except (InputError, TypeError, AttributeError, LookupError, ValueError) as error:
            cause = str(error).removeprefix(f"{workspace.config_path}: ")
            message = f"{location}.{parameter.name}: {value!r} is not a valid value. {cause}"
            raise InputError(message) from None
    if value_range.is_integer:
        with suppress(InputError, TypeError):
            steps = build_with_value(value_range.low + 0.5).steps
            stages = [step.stage for step in steps if (step.slot, step.key) == parameter.path[:2]]
            # A plain class accepts any number, so there the untuned value's type decides.
            is_type_checked = all(isinstance(stage, Struct) for stage in stages)
            is_weight = parameter.path[2:] == ("weight",)
            if is_type_checked or is_weight or isinstance(parameter.untuned_value, float):
                low, high = float(value_range.low), float(value_range.high)
                return replace(parameter, range=ParameterRange(low, high, value_range.log))
    return parameter
