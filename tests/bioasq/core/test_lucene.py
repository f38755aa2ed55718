import subprocess
import sys

DEEP_RECURSION_SCRIPT = """
import json
from bioasq.core.lucene import count_terms
count_terms("fever")
try:
    json.loads("[" * 10**7)
except RecursionError:
    print("RecursionError")
"""


def test_deep_recursion_raises_after_the_jvm_has_started():
    output = subprocess.check_output([sys.executable, "-c", DEEP_RECURSION_SCRIPT], text=True)
    assert output == "RecursionError\n"
