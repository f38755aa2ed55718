import shutil
import time
from functools import cache
from itertools import count
from typing import NamedTuple

import pytest
from filelock import FileLock

from bioasq.core.workspace import WorkspaceDirectory
from tests.faults.processes import (
    COMMANDS,
    SYSTEM_CONFIG,
    read_state,
    run_command,
    write_input_files,
)

PREREQUISITES = {"run": "train", "dense": "index"}


class ReferenceRun(NamedTuple):
    """A command's run without any fault. `state` is that of `final_workspace`."""

    initial_workspace: WorkspaceDirectory
    final_workspace: WorkspaceDirectory
    state: dict
    seconds: float


@pytest.fixture(scope="session")
def reference_runner(tmp_path_factory, cli, tiny_settings, worker_id):
    """A function from a key of `COMMANDS` to its `ReferenceRun`, which is computed once."""
    base_directory = tmp_path_factory.getbasetemp()
    # pytest-xdist's workers share the parent of their directories, and so the references.
    directory = (base_directory if worker_id == "master" else base_directory.parent) / "references"
    directory.mkdir(exist_ok=True)
    root = directory / "initial"
    with FileLock(directory / "initial.lock"):
        if not root.exists():
            assert cli("init", root).exit_code == 0
            (root / "bioasq.toml").write_text(tiny_settings + SYSTEM_CONFIG)
            write_input_files(root)
            assert cli("-C", root, "index", root / "pubmed27n0001.xml").exit_code == 0

    @cache
    def run_reference(name):
        initial_workspace = WorkspaceDirectory(root)
        if name in PREREQUISITES:
            initial_workspace = run_reference(PREREQUISITES[name]).final_workspace
        final_root, seconds_path = directory / name, directory / f"{name}.seconds"
        with FileLock(directory / f"{name}.lock"):
            if not seconds_path.exists():
                shutil.copytree(initial_workspace.root, final_root)
                start_time = time.monotonic()
                run_command(final_root, COMMANDS[name])
                seconds_path.write_text(str(time.monotonic() - start_time))
        workspace = WorkspaceDirectory(final_root)
        state = read_state(workspace)
        assert state != read_state(initial_workspace)
        return ReferenceRun(initial_workspace, workspace, state, float(seconds_path.read_text()))

    return run_reference


@pytest.fixture
def workspace_copier(tmp_path):
    indices = count()
    return lambda workspace: WorkspaceDirectory(
        shutil.copytree(workspace.root, tmp_path / f"copy{next(indices)}")
    )
