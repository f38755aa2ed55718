"""Kills, full disks, corruption and concurrency. BIOASQ_TEST_KILLS sets the kills per command."""

import os
import random
import re
import signal
import subprocess
from contextlib import suppress

import pytest

from tests.faults.processes import (
    COMMANDS,
    read_state,
    run_command,
    start_command,
    wait_for_success,
)

KILL_COUNT = int(os.environ.get("BIOASQ_TEST_KILLS", "1"))
RESUME_PATTERNS = {"index": "Resuming after [1-7] ", "tune": r"\b[1-9]\d? of 60"}


def assert_no_partial_results(workspace, reference):
    """The corpus is the initial or the final one, and every visible file is complete."""
    state = read_state(workspace)
    is_subset = state.items() <= reference.state.items()
    assert is_subset or state == read_state(reference.initial_workspace)


@pytest.mark.parametrize("name", ["index", "train", "tune", "run"])
def test_a_rerun_after_a_kill_matches_the_reference(reference_runner, workspace_copier, name):
    reference, rng, kill_count = reference_runner(name), random.Random(name), 0
    while kill_count < KILL_COUNT:
        workspace = workspace_copier(reference.initial_workspace)
        process = start_command(workspace.root, COMMANDS[name])
        with suppress(subprocess.TimeoutExpired):
            process.wait(rng.uniform(0.1, 1) * reference.seconds)
        process.kill()
        process.communicate()
        if process.returncode == -signal.SIGKILL:
            kill_count += 1
            assert_no_partial_results(workspace, reference)
            run_command(workspace.root, COMMANDS[name])
        assert read_state(workspace) == reference.state


@pytest.mark.parametrize(
    ("name", "max_bytes"),
    [("index", 400_000), ("train", 100_000), ("tune", 55_000), ("run", 30_000)],
)
def test_a_failed_write_is_reported_and_loses_no_data(
    reference_runner, workspace_copier, name, max_bytes
):
    """RLIMIT_FSIZE causes a partial write, as a full disk does."""
    reference = reference_runner(name)
    workspace = workspace_copier(reference.initial_workspace)
    setup_code = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({max_bytes},) * 2)"
    process = start_command(workspace.root, COMMANDS[name], setup_code)
    _, stderr = process.communicate()
    assert (process.returncode, "Traceback" in stderr) == (1, False), stderr
    assert stderr.splitlines()[-1].startswith("Error: ")
    assert_no_partial_results(workspace, reference)
    _, stderr = start_command(workspace.root, COMMANDS[name]).communicate()
    assert read_state(workspace) == reference.state, stderr
    if name in RESUME_PATTERNS:
        assert re.search(RESUME_PATTERNS[name], stderr)


@pytest.mark.parametrize("name", ["index", "train", "run"])
def test_concurrent_commands_match_the_reference(reference_runner, workspace_copier, name):
    reference = reference_runner(name)
    workspace = workspace_copier(reference.initial_workspace)
    for process in [start_command(workspace.root, COMMANDS[name]) for _ in range(2)]:
        wait_for_success(process)
    assert read_state(workspace) == reference.state


def test_corrupt_caches_and_weights_are_recomputed(reference_runner, workspace_copier):
    reference, rng = reference_runner("run"), random.Random(0)
    workspace = workspace_copier(reference.final_workspace)
    paths = [*workspace.cache.directory.rglob("*.*"), *workspace.models.glob("*.safetensors")]
    assert {path.suffix for path in paths} == {".sqlite", ".onnx", ".safetensors"}
    for path in paths:
        with path.open("rb+") as stream:
            stream.seek(path.stat().st_size // 2)
            stream.write(rng.randbytes(path.stat().st_size // 3))
    run_command(workspace.root, COMMANDS["run"])
    assert read_state(workspace) == reference.state
