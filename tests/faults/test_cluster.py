"""Two Ray nodes on loopback, one of which is killed during each command."""

import gzip
import os
import secrets
import subprocess
import sys
import tempfile

import pytest

from tests.faults.processes import COMMANDS, read_state, run_command, start_command

# Ray's dashboard process would query cloud metadata services, even with usage statistics off.
CLUSTER_CODE = """
import sys
from unittest.mock import patch
from ray.cluster_utils import Cluster
patch("ray._private.node.Node.start_api_server").start()
cluster, options = Cluster(), {"node_ip_address": "127.0.0.1"}
health_checks = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 200}
cluster.add_node(no_monitor=True, _system_config=health_checks, **options)
for _ in sys.stdin:
    (raylet,) = cluster.add_node(**options).all_processes["raylet"]
    print(cluster.address, raylet.process.pid, flush=True)
"""
KILL_NODE_CODE = """
import itertools, os, signal
from bioasq.core.cluster import _RayExecutor, get_cluster
original_submit, task_indices = _RayExecutor.submit, itertools.count()
def submit_and_kill(*arguments):
    future = original_submit(*arguments)
    if next(task_indices) == 10:
        os.kill({pid}, signal.SIGKILL)
        print("killed one of", get_cluster().core_count)
    return future
_RayExecutor.submit = submit_and_kill
"""
LOOPBACK_ENVIRONMENT = os.environ | {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(),
}


@pytest.fixture(scope="module")
def node_factory():
    """A function that adds a node, and returns the cluster's address and the node's process id."""
    # Not tmp_path, which is too long for the path of a Unix socket.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory,
        subprocess.Popen(
            [sys.executable, "-c", CLUSTER_CODE],
            env=LOOPBACK_ENVIRONMENT | {"RAY_TMPDIR": directory},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process,
    ):

        def add_node():
            print(file=process.stdin, flush=True)
            return process.stdout.readline().split()

        yield add_node


@pytest.mark.parametrize("name", ["index", "dense", "run"])
def test_results_match_a_local_run_after_a_node_is_killed(
    reference_runner, workspace_copier, node_factory, name
):
    reference = reference_runner(name)
    workspace, (address, pid) = workspace_copier(reference.initial_workspace), node_factory()
    arguments, setup_code = [*COMMANDS[name], "--cluster", address], KILL_NODE_CODE.format(pid=pid)
    stdout = run_command(workspace.root, arguments, setup_code, env=LOOPBACK_ENVIRONMENT)
    assert "killed one of 2" in stdout
    assert read_state(workspace) == reference.state


def test_a_parse_error_on_a_node_has_the_local_message(
    reference_runner, workspace_copier, node_factory
):
    root = workspace_copier(reference_runner("index").initial_workspace).root
    address, _ = node_factory()
    (root / "updates/pubmed27n0003.xml.gz").write_bytes(
        gzip.compress(b"<PubmedArticleSet><Other/>")
    )
    local_message, cluster_message = (
        start_command(root, arguments, env=LOOPBACK_ENVIRONMENT).communicate()[1].splitlines()[-1]
        for arguments in (COMMANDS["index"], [*COMMANDS["index"], "--cluster", address])
    )
    assert "pubmed27n0003.xml.gz: line 1" in local_message
    assert cluster_message == local_message
