"""A system is data: a TOML table, laid over the tables that it extends."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from bioasq.core.errors import InputError, suggest_name
from bioasq.core.files import MAX_NESTING
from bioasq.core.settings import PositiveInt, UnknownSettingError, parse_settings
from bioasq.core.workspace import WorkspaceDirectory, read_toml
from bioasq.pipeline.tuned_systems import load_tuned_tables

Table = dict[str, Any]
AnswerSlot = Literal["yesno", "factoid", "list", "ideal"]
Slot = Literal["retrieve", "rerank", "snippets", AnswerSlot]
# Task B's systems, and Synergy's.
Section = Literal["systems", "synergy"]
Weight = Annotated[float, Meta(ge=0)]

EVIDENCE_SLOTS: tuple[Slot, ...] = ("retrieve", "rerank", "snippets")
# Each is named after the question type that it answers.
EXACT_SLOTS: tuple[AnswerSlot, ...] = ("yesno", "factoid", "list")
ANSWER_SLOTS: tuple[AnswerSlot, ...] = (*EXACT_SLOTS, "ideal")
SLOTS: tuple[Slot, ...] = (*EVIDENCE_SLOTS, *ANSWER_SLOTS)


class TuningData(Struct, frozen=True):
    """The gold that chose a system's settings: Task B's questions, or Synergy's up to a round."""

    questions: frozenset[str] = frozenset()
    round: int = 0


class SystemSettings(Struct, frozen=True):
    """The keys of a resolved system table, described in docs/systems.md."""

    description: str = ""
    depth: PositiveInt | None = None
    fusion: Literal["rrf", "scores"] = "rrf"
    fusion_scale: Annotated[float, Meta(gt=0)] | Literal["sum"] | None = None
    rrf_k: Weight = 60
    first_stage_weight: Weight = 0
    retrieve: dict[str, Table] = {}
    rerank: dict[str, Table] = {}
    snippets: dict[str, Table] = {}
    combine: Literal["rrf", "vote"] = "rrf"
    yesno: dict[str, Table] = {}
    factoid: dict[str, Table] = {}
    list: dict[str, Table] = {}
    ideal: dict[str, Table] = {}
    # Search ranges, which only `tune` reads.
    tune: Table = {}
    # Written by `tune` into the table, so that every system that extends this one inherits it.
    tuned_on: TuningData = TuningData()


# `resolve_system_table` consumes the first three.
_SYSTEM_KEYS = ("extends", "answers", "shared", *SystemSettings.__struct_fields__)


def load_system_tables(workspace: WorkspaceDirectory | None, section: Section) -> dict[str, Table]:
    """A section's tables as written. One in bioasq.toml is laid over any other of its name."""
    tables = _load_stored_tables(workspace, section)
    if not workspace:
        return tables
    user_tables = getattr(workspace.config, section)
    for name, table in user_tables.items():
        location = f"{workspace.config_path}: {section}.{name}"
        for key in table:
            if key not in _SYSTEM_KEYS:
                raise UnknownSettingError(location, key, _SYSTEM_KEYS)
        # These two are read before the system is built, so they are validated now.
        early_settings = {key: table[key] for key in ("description", "tuned_on") if key in table}
        parse_settings(early_settings, SystemSettings, location)
    return _merge_tables(tables, user_tables)


def resolve_system_table(
    workspace: WorkspaceDirectory | None, section: Section, name: str
) -> Table:
    """A system's table with everything that it inherits. Synergy can run Task B's systems too."""
    stored_tables = _load_stored_tables(workspace, section)
    tables = load_system_tables(workspace, section)
    chain: list[str] = []

    # Cached, or systems that share parents would take exponential time.
    @cache
    def resolve(name: str) -> Table:
        if name not in tables:
            task_b_tables = load_system_tables(workspace, "systems")
            if name in task_b_tables:
                return resolve_system_table(workspace, "systems", name)
            hint = suggest_name(name, tables | task_b_tables)
            raise InputError(f"There is no system {name!r}. {hint}")
        if name in chain:
            raise InputError(f"Systems extend each other in a cycle: {' > '.join([*chain, name])}.")
        if len(chain) > MAX_NESTING:
            raise InputError(
                f"{section}.{chain[0]}: extends a chain of over {MAX_NESTING} systems."
            )
        chain.append(name)
        overrides, inherited = dict(tables[name]), Table()
        parents = overrides.pop("extends", [])
        for parent in parents if isinstance(parents, list) else [parents]:
            inherited = _merge_tables(inherited, resolve(str(parent)))
        if (source := overrides.pop("answers", None)) is not None:
            source_table = resolve(str(source)) if section == "systems" else None
            source_table = source_table or resolve_system_table(workspace, "systems", str(source))
            inherited = _replace_answer_slots(inherited, source_table)
        chain.pop()
        location = f"{section}.{name}"
        inherited = _apply_shared(overrides.pop("shared", {}), inherited, overrides, location)
        _check_removals(overrides, _merge_tables(inherited, stored_tables.get(name, {})), location)
        return _merge_tables(inherited | {"description": ""}, overrides)

    return resolve(name)


def get_stage_tables(table: Table, slot: Slot) -> Table:
    """Empty for a malformed slot, which is reported when the system is built."""
    return table[slot] if isinstance(table.get(slot), dict) else {}


def _load_stored_tables(workspace: WorkspaceDirectory | None, section: Section) -> dict[str, Table]:
    built_in_tables = read_toml(Path(__file__).with_name("systems.toml"))[section]
    return built_in_tables | (load_tuned_tables(workspace, section) if workspace else {})


def _replace_answer_slots(table: Table, source: Table) -> Table:
    old_ids, new_ids = (item.get("tuned_on", {}).get("questions", []) for item in (table, source))
    if new_ids:
        tuned_on = {"questions": list(dict.fromkeys(old_ids + new_ids))}
        table = _merge_tables(table, {"tuned_on": tuned_on})
    slots = {slot: source.get(slot, {}) for slot in ANSWER_SLOTS}
    return table | slots | {"combine": source.get("combine", SystemSettings().combine)}


def _apply_shared(shared: object, inherited: Table, overrides: Table, location: str) -> Table:
    """`shared` settings take precedence over `inherited`, and `overrides` over both."""
    if not (isinstance(shared, dict) and all(isinstance(item, dict) for item in shared.values())):
        raise InputError(f"{location}.shared: holds settings by stage, such as shared.llm.model.")
    merged = _merge_tables(inherited, overrides)
    slots_by_key: dict[str, list[Slot]] = {}
    for slot in SLOTS:
        for key, stage_table in get_stage_tables(merged, slot).items():
            if stage_table is not False:
                slots_by_key.setdefault(key, []).append(slot)
    for key, settings in shared.items():
        if key not in slots_by_key:
            hint = suggest_name(key, sorted(slots_by_key))
            raise InputError(f"{location}.shared: the system has no stage {key!r}. {hint}")
        inherited = _merge_tables(inherited, {slot: {key: settings} for slot in slots_by_key[key]})
    return inherited


def _check_removals(overrides: Table, inherited: Table, location: str) -> None:
    for slot in SLOTS:
        inherited_stages = get_stage_tables(inherited, slot)
        for key, stage_table in get_stage_tables(overrides, slot).items():
            if stage_table is False and key not in inherited_stages:
                hint = suggest_name(key, inherited_stages)
                raise InputError(f"{location}.{slot}: there is no {key!r} to remove. {hint}")


def _merge_tables(base: Table, overrides: Table) -> Table:
    merged = dict(base)
    for key, value in overrides.items():
        is_nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge_tables(base[key], value) if is_nested else value
    return merged
