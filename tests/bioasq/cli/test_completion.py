import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
eval "$(_BIOASQ_COMPLETE=bash_source bioasq)"
COMP_WORDS=(bioasq "$@")
COMP_CWORD=$#
_bioasq_completion bioasq
echo "${COMPREPLY[@]}"
"""


@pytest.mark.parametrize(
    ("command_line", "expected"),
    [
        ("tr", "train trec"),
        ("--v", "--version"),
        ("run --de", "--deadline"),
        ("tune --task s", "synergy"),
        ("-C workspace run --cluster nowhere --system b", "bm25 best bold"),
        ("systems b", "bm25 best"),
    ],
)
def test_bash_completes(workspace, command_line, expected):
    workspace.config_path.write_text("systems.bold.extends = 'rm3'")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    command = ["bash", "-c", SCRIPT, "bash", *command_line.split()]
    output = subprocess.check_output(command, cwd=workspace.root.parent, env=environment, text=True)
    assert output.strip() == expected
