"""Locating pretrained models, on the Hugging Face hub or in a directory, and pinning revisions."""

import math
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field

from bioasq.core.cache import Cache, compute_digest
from bioasq.core.errors import InputError, get_first_line
from bioasq.core.log import logger
from bioasq.core.profiles import PROFILES
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.models.layout import describe_pooling, list_modules

# Neither pickled weights nor code is ever downloaded.
_FILE_PATTERNS = ["*.json", "*.txt", "*.model", "*.safetensors", "*.jinja"]
# Subdirectories hold other formats, except sentence-transformers' modules, such as 2_Dense.
_IGNORED_PATTERNS = ["[!0-9]*/*"]
_EMBEDDING_NAME = re.compile(r"embed|shared|lm_head")

Pooling = Literal["mean", "first"]


class PretrainedModel(Struct, frozen=True):
    """`revision` is a hub commit, or a digest of the files in `local_directory`."""

    name: str
    revision: str
    # The encoded name is part of cache keys.
    local_directory: str | None = field(default=None, name="local_folder")

    def get_directory(self) -> Path:
        """Return the directory of the model's files, downloading them if necessary."""
        if self.local_directory:
            return Path(self.local_directory)
        return _fetch_snapshot(self.name, self.revision)

    def get_pooling(self) -> str:
        """Return a `Pooling`, or another name, such as "lasttoken" or "mean+Dense"."""
        return describe_pooling(self.get_directory())

    def count_parameters(self) -> int:
        """Count the parameters that each token is multiplied by, which excludes embeddings."""
        from safetensors import SafetensorError, safe_open

        parameter_count = 0
        for path in self.get_directory().glob("*.safetensors"):
            try:
                with safe_open(path, "numpy") as tensors:
                    parameter_count += sum(
                        math.prod(tensors.get_slice(name).get_shape())
                        for name in tensors.offset_keys()
                        if not _EMBEDDING_NAME.search(name)
                    )
            except SafetensorError as error:
                raise InputError(f"The model {self.name} cannot be loaded: {error}") from None
        return parameter_count


class _MissingSafetensorsError(InputError):
    pass


def locate_model(
    workspace: WorkspaceDirectory, role: str, name: str | None = None
) -> PretrainedModel:
    """Return the model called `name`, or else the workspace's model for `role`."""
    name = name or workspace.config.models.get(role) or PROFILES[workspace.config.profile][role]
    directory = workspace.root / Path(name).expanduser()
    if directory.is_dir():
        return PretrainedModel(name, _compute_directory_digest(directory), str(directory))
    # Pinned, so that a newer upload cannot change results during an edition.
    (revision,) = Cache(workspace.cache.directory, disposable=False).get_or_compute(
        "revisions", [name], str, lambda _: [_find_safetensors_revision(name)]
    )
    return PretrainedModel(name, revision)


def _compute_directory_digest(directory: Path) -> str:
    """Stored weights and vectors are keyed on it. It covers only modules that have weights."""
    directories = {directory, *(path.parent for path in directory.glob("[0-9]*/*.safetensors"))}
    paths = [
        path for parent in directories for glob in _FILE_PATTERNS for path in parent.glob(glob)
    ]
    return compute_digest(
        [
            (path.relative_to(directory).as_posix(), path.stat().st_size, path.stat().st_mtime_ns)
            for path in sorted(paths)
        ]
    )


def _find_safetensors_revision(name: str) -> str:
    try:
        return _fetch_snapshot(name, "main").name
    except _MissingSafetensorsError as error:
        from huggingface_hub import HfApi

        # The hub's bot offers converted copies of older checkpoints as pull requests.
        try:
            pull_requests = HfApi().get_repo_discussions(
                name, author="SFconvertbot", discussion_type="pull_request"
            )
            reference = next(filter(None, (request.git_reference for request in pull_requests)))
        except Exception:
            raise error from None
        return _fetch_snapshot(name, reference).name


@cache
def _fetch_snapshot(name: str, revision: str) -> Path:
    """Return a hub model's directory. The network is used only if the cache may lack files."""
    from huggingface_hub import get_cached_repo_tree, snapshot_download
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    options: dict[str, Any] = {
        "revision": revision,
        "allow_patterns": _FILE_PATTERNS,
        "ignore_patterns": _IGNORED_PATTERNS,
    }
    with suppress(OSError, ValueError, CachedRepoTreeNotFoundError):
        directory = Path(snapshot_download(name, local_files_only=True, **options))
        if not (directory / "modules.json").exists():
            # Raises unless the file listing is cached, with which the client checked the snapshot.
            get_cached_repo_tree(name, revision=revision)
        if any(directory.glob("*.safetensors")) and not _list_missing_modules(directory):
            return directory
    logger.info(f"Fetching the model {name}.")
    try:
        # Without a network, the client falls back to the cached snapshot.
        directory = Path(snapshot_download(name, **options))
        if missing_modules := _list_missing_modules(directory):
            raise FileNotFoundError(f"its module {missing_modules[0]} is missing")
    except Exception as error:  # The hub client also raises its HTTP library's errors.
        raise InputError(
            f"The model {name} is not a directory, and could not be downloaded "
            f"({get_first_line(error)}). Check its name and the network, set HF_TOKEN if it is "
            "gated, or name a directory in bioasq.toml's [models]."
        ) from None
    if not any(directory.glob("*.safetensors")):
        raise _MissingSafetensorsError(
            f"The model {name} has no weights in safetensors format, and pickled weights are never "
            "loaded. Convert it, and name the directory in bioasq.toml's [models]."
        )
    return directory


def _list_missing_modules(directory: Path) -> list[str]:
    return [
        module.path
        for module in list_modules(directory)
        if module.class_name != "Normalize" and not (directory / module.path).is_dir()
    ]
