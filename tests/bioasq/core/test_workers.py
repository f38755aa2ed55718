import logging
import os
import subprocess
import sys

import pytest

from bioasq.core.errors import InputError
from bioasq.core.log import logger
from bioasq.core.workers import map_in_processes

# One worker is blocked in a task, and the other is sending results larger than a pipe's buffer.
RAISING_SCRIPT = """
import time
from bioasq.core.workers import create_process_pool
with create_process_pool(2) as pool:
    pool.submit(time.sleep, 600)
    next(pool.map(bytes, [2**26] * 8))
    time.sleep(0.05)
    raise SystemExit(7)
"""


def test_input_error_is_raised_after_the_earlier_results():
    def iter_items():
        yield from (-1, -2, -3)
        raise InputError("truncated")

    results = map_in_processes(abs, iter_items(), worker_count=2)
    assert [next(results) for _ in range(3)] == [1, 2, 3]
    with pytest.raises(InputError, match="truncated"):
        next(results)


@pytest.mark.parametrize(
    ("level", "expected"), [(logging.INFO, "Loading\n"), (logging.WARNING, "")]
)
def test_workers_log_to_stderr_at_the_parent_level(caplog, capfd, level, expected):
    caplog.set_level(level, logger.name)
    list(map_in_processes(logger.info, ["Loading"], worker_count=1))
    assert capfd.readouterr().err == expected


def test_worker_exit_is_reported():
    with pytest.raises(InputError, match="worker process died"):
        list(map_in_processes(os._exit, [1], worker_count=1))


def test_exception_terminates_busy_workers():
    result = subprocess.run(
        [sys.executable, "-c", RAISING_SCRIPT], capture_output=True, timeout=120
    )
    assert (result.returncode, result.stderr) == (7, b"")
