"""Building a runnable system from its table."""

import re
from collections.abc import Collection, Sequence
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from bioasq.core.errors import InputError
from bioasq.core.settings import parse_settings
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.pipeline.registry import build_stage
from bioasq.pipeline.tables import (
    ANSWER_SLOTS,
    SLOTS,
    Section,
    Slot,
    SystemSettings,
    Table,
    Weight,
    get_stage_tables,
    resolve_system_table,
)
from bioasq.stages.protocols import Answerer, Reranker, Retriever, SnippetSelector

MAX_STEPS = 1000
PAPER_SYSTEMS = ("0", "1", "2", "3", "4")
_PROTOCOLS: dict[Slot, type] = {
    "retrieve": Retriever,
    "rerank": Reranker,
    "snippets": SnippetSelector,
    **dict.fromkeys(ANSWER_SLOTS, Answerer),
}


class _StepOptions(Struct, frozen=True):
    """The keys of a stage's table that are not passed to the stage."""

    stage: str
    weight: Weight = 1
    fallback: bool = False
    seeds: Annotated[tuple[int, ...], Meta(min_length=1)] | None = None
    variants: Annotated[tuple[Table, ...], Meta(min_length=1)] = ({},)


class Step(Struct, frozen=True):
    """One run of one stage. `key` is the name of its table within the slot."""

    slot: Slot
    name: str
    settings: Table
    weight: float
    stage: Any
    key: str = ""
    fallback: bool = False

    @property
    def label(self) -> str:
        seed = self.settings.get("seed")
        return self.name if seed is None else f"{self.name} (seed {seed})"


class System(Struct, frozen=True):
    name: str
    settings: SystemSettings
    steps: tuple[Step, ...]

    def get_steps(self, slot: Slot) -> list[Step]:
        return [step for step in self.steps if step.slot == slot]

    def select_slots(self, slots: Collection[str]) -> System:
        """The steps that can affect these slots, so that no other is trained or run.

        A retriever of weight 0 has no share in the order, but still supplies candidates.
        """
        steps = (step for step in self.steps if step.weight or step.slot == "retrieve")
        return replace(self, steps=tuple(step for step in steps if step.slot in slots))


def build_default_step(slot: Slot, name: str, workspace: WorkspaceDirectory) -> Step:
    return Step(slot, name, {}, 1, build_stage(name, {}, workspace.root, name))


def load_systems(
    workspace: WorkspaceDirectory, names: Sequence[str], section: Section = "systems"
) -> list[System]:
    """The named systems, without duplicates. "all" stands for `PAPER_SYSTEMS`."""
    names = [item for name in names for item in (PAPER_SYSTEMS if name == "all" else [name])]
    return [
        build_system(name, resolve_system_table(workspace, section, name), workspace, section)
        for name in dict.fromkeys(names)
    ]


def build_system(
    name: str, table: Table, workspace: WorkspaceDirectory, section: Section
) -> System:
    location = f"{workspace.config_path}: {section}.{name}"
    if not re.fullmatch(r"\w[\w+-]*", name):
        raise InputError(f"{location}: a name becomes a file name; use letters, digits, _ and -.")
    enabled_stages = {
        slot: {key: stage for key, stage in stages.items() if stage is not False}
        for slot in SLOTS
        if (stages := get_stage_tables(table, slot))
    }
    settings = parse_settings(table | enabled_stages, SystemSettings, location)
    for slot in ("retrieve", "snippets"):
        if not getattr(settings, slot):
            raise InputError(f'{location}: has no {slot} stage. Add one, or `extends = "bm25"`.')
    steps = []
    for slot in SLOTS:
        for key, overrides in getattr(settings, slot).items():
            # A snippet stage named after a reranker uses the same trained models.
            inherited = settings.rerank.get(key, {}) if slot == "snippets" else {}
            stage_table = {"stage": key} | inherited | {"weight": 1} | overrides
            stage_location = f"{location}.{slot}.{key}"
            steps += _build_steps(slot, key, stage_table, workspace.root, stage_location)
            _check_step_count(len(steps), location)
        weights = [step.weight for step in steps if step.slot == slot]
        if weights and not any(weights) and not (slot == "rerank" and settings.first_stage_weight):
            raise InputError(f"{location}.{slot}: every weight is 0; expected one above 0.")
    return System(name, settings, tuple(steps))


def _build_steps(slot: Slot, key: str, table: Table, root: Path, location: str) -> list[Step]:
    option_names = _StepOptions.__struct_fields__
    option_table = {name: value for name, value in table.items() if name in option_names}
    options = parse_settings(option_table, _StepOptions, location)
    base_settings = {name: value for name, value in table.items() if name not in option_names}
    if options.seeds and "seed" in base_settings:
        raise InputError(f"{location}: has `seeds` already, so write `seeds = [{table['seed']}]`.")
    if options.fallback and slot not in ANSWER_SLOTS:
        raise InputError(f"{location}: only an answerer can be a fallback.")
    seeds = [{"seed": seed} for seed in options.seeds] if options.seeds else [{}]
    _check_step_count(len(options.variants) * len(seeds), location)
    name, steps = options.stage, []
    for variant, seed in product(options.variants, seeds):
        settings = base_settings | variant | seed
        stage = build_stage(name, settings, root, location, option_names)
        if not isinstance(stage, _PROTOCOLS[slot]):
            raise InputError(f"{location}: {name} is not a {_PROTOCOLS[slot].__name__}.")
        if slot not in getattr(stage, "slots", [slot]):
            raise InputError(f"{location}: {name} is not a stage for {slot} answers.")
        steps.append(Step(slot, name, settings, options.weight, stage, key, options.fallback))
    return steps


def _check_step_count(count: int, location: str) -> None:
    if count > MAX_STEPS:
        raise InputError(f"{location}: has over {MAX_STEPS} stages, seeds and variants, the limit.")
