"""Measuring and pruning what a workspace stores."""

from collections.abc import Sequence
from pathlib import Path

from bioasq.core.errors import InputError, suggest_name
from bioasq.core.files import get_disk_usage
from bioasq.core.workspace import WorkspaceDirectory

# Without these pins, a newer upload of a model could change a season's results.
_PINNED_REVISIONS = "revisions"


def measure_storage(workspace: WorkspaceDirectory, kinds: Sequence[str]) -> dict[str, int]:
    """Bytes by kind of cache entry. Without `kinds`, also those of the other directories."""
    paths_by_kind = _find_cache_paths(workspace, kinds)
    if not kinds:
        for path in (workspace.corpora, workspace.models, workspace.studies, workspace.submissions):
            paths_by_kind[f"{path.name}/ (kept)"] = [path]
    return {kind: sum(map(get_disk_usage, paths)) for kind, paths in paths_by_kind.items()}


def prune_cache(workspace: WorkspaceDirectory, kinds: Sequence[str]) -> int:
    """Delete `kinds`, or else all that can be recomputed, and return the bytes freed."""
    freed_bytes = 0
    for kind, paths in _find_cache_paths(workspace, kinds).items():
        for path in paths if kinds or kind != _PINNED_REVISIONS else ():
            freed_bytes += get_disk_usage(path)
            path.unlink(missing_ok=True)
    return freed_bytes


def _find_cache_paths(workspace: WorkspaceDirectory, kinds: Sequence[str]) -> dict[str, list[Path]]:
    """Only files that this program writes, since cache/ may also hold the user's own."""
    pattern = workspace.cache.get_path("[!.]*")
    databases = sorted(pattern.parent.glob(pattern.name))
    paths_by_kind = {path.name.partition(".")[0]: [path] for path in databases}
    if models := list(workspace.quantized_models.glob(f"{'[0-9a-f]' * 32}-*.onnx")):
        paths_by_kind[workspace.quantized_models.name] = models
    for kind in kinds:
        if kind not in paths_by_kind:
            raise InputError(f"The cache holds no {kind!r}. {suggest_name(kind, paths_by_kind)}")
    return {kind: paths_by_kind[kind] for kind in kinds or paths_by_kind}
