"""Checks on what a caller asks to have written."""

from collections.abc import Iterable
from pathlib import Path

from bioasq.core.catalog import identify_file
from bioasq.core.errors import InputError
from bioasq.core.files import walk_files
from bioasq.core.workspace import WorkspaceDirectory


class UsageError(InputError):
    """Options that conflict or are missing. A command exits with status 2."""


def refuse_overwriting_inputs(
    workspace: WorkspaceDirectory | None, output_path: Path, input_paths: Iterable[Path | None]
) -> None:
    """Protect `input_paths`, gold and feedback files, and the workspace's data and settings."""
    if not output_path.exists():
        return
    if workspace:
        # Compared file by file, because data/ may link to downloads elsewhere.
        data_paths = walk_files(workspace.data) if workspace.data.is_dir() else ()
        input_paths = [*input_paths, workspace.config_path, *data_paths]
    is_official = (file := identify_file(output_path)) and file.kind != "testset"
    existing_paths = (path for path in input_paths if path and path.exists())
    if is_official or any(map(output_path.samefile, existing_paths)):
        raise InputError(
            f"{output_path}: is an input, and is never overwritten. Choose another name."
        )
