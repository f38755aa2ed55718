import re
import subprocess
import sys
from pathlib import Path

from bioasq.core import records

CALLER = """\
from records import GoldQuestion, Question

def retrieve(questions: list[Question]) -> None: ...

gold = GoldQuestion("id", "body")
retrieve([gold.to_question(), gold.to_phase_b_question()])
retrieve([gold])
"""


def test_passing_gold_to_a_stage_is_a_type_error(tmp_path):
    # A copy, so that mypy does not follow the package's imports into torch.
    Path(records.__file__).copy_into(tmp_path)
    (tmp_path / "caller.py").write_text(CALLER)
    command = [sys.executable, "-m", "mypy", "caller.py"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert re.findall(r'(\S+): error: .*type "(\w+)"', output) == [("caller.py:7", "GoldQuestion")]
