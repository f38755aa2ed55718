"""A directory with a bioasq.toml: the user's data, and everything that the program stores."""

import re
import shlex
import tomllib
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from msgspec import Struct

from bioasq.core import files
from bioasq.core.cache import Cache
from bioasq.core.catalog import Catalog
from bioasq.core.errors import InputError, suggest_name
from bioasq.core.profiles import PROFILES
from bioasq.core.settings import parse_settings

CONFIG_NAME = "bioasq.toml"
MAX_CONFIG_BYTES = 256 * 2**10

# tomllib's time and memory are quadratic in the number of parts of a dotted key.
_KEY_PART = r"""(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
_LONG_KEY = re.compile(rf"(?:\.[ \t]*{_KEY_PART}[ \t]*){{{files.MAX_NESTING}}}")


class WorkspaceConfig(Struct, frozen=True):
    """The top level of bioasq.toml, described in docs/workspace.md."""

    corpus: str = "pubmed"
    train_editions: tuple[int, ...] | None = None
    profile: Literal["compact", "biomedical"] = "compact"
    precision: Literal["auto", "int8", "bf16", "fp32"] = "auto"
    models: dict[str, str] = {}
    snapshots: dict[str, str | int] = {}
    systems: dict[str, dict[str, Any]] = {}
    synergy: dict[str, dict[str, Any]] = {}


class WorkspaceDirectory:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.config_path = root / CONFIG_NAME
        self.data = root / "data"
        self.corpora = root / "corpora"
        self.models = root / "models"
        self.studies = root / "studies"
        self.submissions = root / "submissions"
        self.cache = Cache(root / "cache")
        self.quantized_models = root / "cache" / "int8"
        self.catalog = Catalog(self.data)

    @classmethod
    def find(cls, start: Path) -> Self | None:
        """The nearest workspace that contains `start`, or None."""
        start = start.resolve()
        for directory in (start, *start.parents):
            if (directory / CONFIG_NAME).is_file():
                return cls(directory)
        return None

    @cached_property
    def config(self) -> WorkspaceConfig:
        table = read_toml(self.config_path)
        _check_top_level_settings(table, self.config_path)
        config = parse_settings(table, WorkspaceConfig, str(self.config_path))
        roles = PROFILES[config.profile]
        for role in config.models:
            if role not in roles:
                hint = suggest_name(role, roles)
                raise InputError(f"{self.config_path}: [models] has no role {role!r}. {hint}")
        return config


def _check_top_level_settings(table: dict[str, Any], path: Path) -> None:
    """A line appended to the file belongs to its last table, where it might be ignored."""
    for key, value in table.items():
        if key not in ("models", "snapshots", "systems", "synergy") or not isinstance(value, dict):
            continue
        subtables = {
            f"{key}.{name}": item for name, item in value.items() if isinstance(item, dict)
        }
        for header, settings in ({key: value} | subtables).items():
            for name in ("corpus", "train_editions", "profile", "precision"):
                if not isinstance(settings.get(name, {}), dict):
                    raise InputError(
                        f"{path}: {name} is under [{header}]. Move it above the first [table]."
                    )


def read_toml(path: Path) -> dict[str, Any]:
    try:
        text = files.read_bytes(path, MAX_CONFIG_BYTES).decode("utf-8-sig")
        if _LONG_KEY.search(text):
            raise files.LimitExceededError
        table = tomllib.loads(text)
        files.check_nesting_depth(table)
    except files.LimitExceededError, RecursionError:
        raise InputError(f"{path}: {files.NESTING_ERROR_MESSAGE}.") from None
    except ValueError as error:
        raise InputError(f"{path}: is not TOML in UTF-8 ({error}).") from None
    return table


def format_command(workspace: WorkspaceDirectory | None, *arguments: object) -> str:
    """A shell command that uses `workspace` from the current directory."""
    default = WorkspaceDirectory.find(Path())
    if workspace and not (default and default.root == workspace.root.resolve()):
        arguments = ("-C", workspace.root, *arguments)
    return shlex.join(map(str, ("bioasq", *arguments)))
