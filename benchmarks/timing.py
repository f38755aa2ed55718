"""Measuring the time and memory of subprocesses."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from threading import Event, Thread
from typing import NamedTuple

import psutil

type Command = Sequence[object]

_SAMPLE_INTERVAL_SECONDS = 0.5


class Measurement(NamedTuple):
    """`peak_gigabytes` is summed over a process and its children, and includes mapped files."""

    wall_seconds: float
    cpu_seconds: float
    peak_gigabytes: float
    stdout: str

    def __str__(self) -> str:
        return (
            f"{self.wall_seconds:7.2f} s wall {self.cpu_seconds:7.2f} s CPU "
            f"{self.peak_gigabytes:5.2f} GB"
        )


def measure_command(command: Command, quiet: bool = False) -> Measurement:
    argv, rss_samples, exit_event = list(map(str, command)), [0], Event()
    start_time, stderr = time.perf_counter(), subprocess.DEVNULL if quiet else None
    process = psutil.Popen(argv, stdout=subprocess.PIPE, stderr=stderr, text=True)

    def sample_memory() -> None:
        while not exit_event.wait(_SAMPLE_INTERVAL_SECONDS):
            with suppress(psutil.NoSuchProcess):
                process_tree = [process, *process.children(recursive=True)]
                rss_samples.append(sum(member.memory_info().rss for member in process_tree))

    Thread(target=sample_memory, daemon=True).start()
    stdout = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    wall_seconds = time.perf_counter() - start_time
    exit_event.set()
    if exit_code := os.waitstatus_to_exitcode(status):
        sys.exit(f"Exit code {exit_code} from: {' '.join(argv)}")
    peak_bytes = max(usage.ru_maxrss * 1024, *rss_samples)
    return Measurement(wall_seconds, usage.ru_utime + usage.ru_stime, peak_bytes / 1e9, stdout)


def measure_median(command: Command, run_count: int, quiet: bool = False) -> Measurement:
    return sorted(measure_command(command, quiet) for _ in range(run_count))[run_count // 2]
