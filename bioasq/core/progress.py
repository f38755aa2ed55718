"""Progress of long operations: logged by default, or drawn by a display of the caller."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from bioasq.core.log import logger

type Advance = Callable[[float], None]
type ProgressDisplay = Callable[[str, float], AbstractContextManager[Advance]]

_LOG_INTERVAL_SECONDS = 30


def format_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@contextmanager
def _log_progress(description: str, total: float) -> Iterator[Advance]:
    start_time = last_log_time = time.monotonic()
    completed = 0.0

    def advance(amount: float) -> None:
        nonlocal completed, last_log_time
        completed += amount
        now = time.monotonic()
        if now - last_log_time >= _LOG_INTERVAL_SECONDS and 0 < completed < total:
            last_log_time = now
            remaining = format_duration((now - start_time) * (total - completed) / completed)
            logger.info(f"{description}: {completed / total:.0%}, about {remaining} left")

    yield advance


progress_display: ContextVar[ProgressDisplay] = ContextVar("display", default=_log_progress)


def track_progress(description: str, total: float) -> AbstractContextManager[Advance]:
    """A context manager that yields `advance(amount)`, where the amounts add up to `total`."""
    return progress_display.get()(description, total)
