"""Objectives for tests, in a module that a spawned worker can import."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from bioasq.core.errors import InputError


def score_unimodal(values):
    """The maximum is -1, at x = 0.7, n = 3 and one layer."""
    return -((values["x"] - 0.7) ** 2) - abs(values["n"] - 3) - len(values["layers"])


@dataclass
class WorkerKillingObjective:
    """Logs each completed trial. Once `worker_count` workers are in a trial, one is killed."""

    directory: Path
    worker_count: int
    parent_pid: int

    def __call__(self, values):
        if os.getpid() != self.parent_pid:
            (self.directory / f"{os.getpid()}.worker").touch()
            deadline = time.monotonic() + 120
            while len(marker_paths := list(self.directory.glob("*.worker"))) < self.worker_count:
                assert time.monotonic() < deadline
                time.sleep(0.05)
            if os.getpid() == min(int(path.stem) for path in marker_paths):
                kill_process(values)
        with (self.directory / "log").open("a") as log:
            log.write(f"{values['x']!r}\n")
        return score_unimodal(values)


def kill_process(values):
    os.kill(os.getpid(), signal.SIGKILL)


def raise_input_error(values):
    raise InputError("invalid trial")
