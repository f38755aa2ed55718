import os
import subprocess
import sys

import pytest

from bioasq.core.java import find_java_home
from tests.faults.processes import NO_NETWORK_CODE

OPT_OUT_VARIABLES = ("TELEMETRY", "USAGE_STATS", "DO_NOT_TRACK")
PYTHON_INTERFACE = """
from bioasq import Workspace
Workspace().run(batch=3, phase="A", system="pretrained")
"""
COMMAND_LINE = """
from bioasq.cli import main
main(["run", "--batch=3", "--phase=A", "--system=pretrained"])
"""


def run_python(code, home, working_directory):
    """Run `code` without a network, and without the variables that would hide a default."""
    excluded_parts = (*OPT_OUT_VARIABLES, "XDG_", "HF_HOME")
    environment = {
        name: value
        for name, value in os.environ.items()
        if not any(part in name for part in excluded_parts)
    }
    home.mkdir()
    environment |= {"HOME": str(home), "JAVA_HOME": str(find_java_home())}
    command = [sys.executable, "-c", NO_NETWORK_CODE + code]
    result = subprocess.run(
        command, env=environment, cwd=working_directory, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("code", [COMMAND_LINE, PYTHON_INTERFACE], ids=["cli", "api"])
def test_an_int8_run_opens_no_socket_and_stores_no_device_id(code, sample, tmp_path):
    run_python(code, tmp_path / "home", sample.root)
    assert (sample.submissions / "14b-batch3-phaseA/pretrained.json").exists()
    assert list((sample.root / "cache/int8").glob("*.onnx"))
    home_files = [path for path in (tmp_path / "home").rglob("*") if path.is_file()]
    assert [path for path in home_files if "bioasq" not in path.relative_to(tmp_path).parts] == []


@pytest.mark.parametrize(
    "imports", ["bioasq, huggingface_hub.constants", "huggingface_hub.constants, bioasq"]
)
def test_the_hub_client_and_ray_report_no_usage(imports, tmp_path):
    code = f"""
import {imports}
from huggingface_hub.utils import build_hf_headers
from ray._common.usage.usage_lib import usage_stats_enabled
print("torch" in build_hf_headers()["user-agent"], usage_stats_enabled())
"""
    assert run_python(code, tmp_path / "home", tmp_path) == "False False\n"
