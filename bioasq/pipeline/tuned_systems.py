"""The stored format of tuned systems, in studies/."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from bioasq.core.errors import InputError
from bioasq.core.files import read_json, write_json
from bioasq.core.workspace import WorkspaceDirectory

_FORMAT_VERSION = 2


class TuningScores(Struct, frozen=True):
    """The exact scores of the untuned and the tuned system on the questions with these ids."""

    questions: tuple[str, ...]
    untuned: float
    tuned: float


class TunedSystem(Struct, frozen=True):
    """`system` is a resolved table, so later changes to `tuned_from` do not affect it."""

    system: dict[str, Any]
    tuned_from: str
    values: dict[str, Any]
    measure: str
    tuning: TuningScores
    held_out: TuningScores
    gain_interval: tuple[float, float]
    # A learned fusion has no study.
    study: str = ""
    trials: int = 0
    winner: int = 0


def get_tuned_system_path(workspace: WorkspaceDirectory, section: str, name: str) -> Path:
    return workspace.studies / section / f"{name}.json"


def save_tuned_system(path: Path, tuned_system: TunedSystem) -> None:
    write_json(path, {"format": _FORMAT_VERSION} | msgspec.to_builtins(tuned_system))


def load_tuned_tables(workspace: WorkspaceDirectory, section: str) -> dict[str, dict[str, Any]]:
    pattern = get_tuned_system_path(workspace, section, "[!.]*")
    return {path.stem: _read_table(path) for path in sorted(pattern.parent.glob(pattern.name))}


def _read_table(path: Path) -> dict[str, Any]:
    match read_json(path):
        case {"format": 1, "system": {"fusion": "scores"} as table}:
            # In format 1, score fusion was the weighted sum, not a scaled weighted mean.
            return {"fusion_scale": "sum", **table}
        case {"format": version, "system": dict(table)} if version in (1, _FORMAT_VERSION):
            return table
    raise InputError(
        f"{path}: is not a tuned system of format 1 or {_FORMAT_VERSION}. Delete it, and repeat "
        "`bioasq tune`."
    )
