"""The pipeline's time budget, which sets the reranking depth, and stops late stages."""

import math
import signal
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from traceback import walk_stack
from types import FrameType
from typing import NamedTuple, Self

from bioasq.core.progress import track_progress
from bioasq.core.records import MAX_DOCUMENTS

# Loading a model takes about this long, so a shorter budget starts none.
_MIN_MODEL_SECONDS = 10
# For a model to stop, and for validating and writing a file.
_RESERVED_SECONDS = 3
# A margin for questions that are slower than the previous ones.
_PLANNED_FRACTION = 0.9
_SIGNAL_INTERVAL_SECONDS = 0.2
_TIMING_WINDOW = 5
# A year, which the interval timer accepts on every platform.
_MAX_SECONDS = 365 * 24 * 3600


class _DeadlineExceeded(BaseException):
    """Not an `Exception`, so that no library's error handler catches it."""


class TimeBudget(NamedTuple):
    """`end_time` is on the monotonic clock."""

    end_time: float

    @classmethod
    def from_seconds(cls, seconds: float) -> Self:
        return cls(time.monotonic() + min(seconds, _MAX_SECONDS) - _RESERVED_SECONDS)

    @property
    def is_limited(self) -> bool:
        return self.end_time < math.inf

    @property
    def remaining_seconds(self) -> float:
        return max(0.0, self.end_time - time.monotonic())

    def allocate(self, fraction: float) -> TimeBudget:
        """A budget of `fraction` of the remaining time."""
        if (seconds := fraction * self.remaining_seconds) < _MIN_MODEL_SECONDS:
            return CACHE_ONLY
        return TimeBudget(time.monotonic() + seconds)

    @contextmanager
    def enforce(self) -> Iterator[None]:
        """Exit the block at `end_time`. Without signals (Windows, other threads) it runs on."""
        is_main_thread = threading.current_thread() is threading.main_thread()
        if not (math.isfinite(self.end_time) and is_main_thread and hasattr(signal, "setitimer")):
            yield
            return
        previous_handler = signal.signal(signal.SIGALRM, _interrupt)
        try:
            with suppress(_DeadlineExceeded):
                try:
                    # A late block gets long enough to compute a cache key.
                    delay = max(self.remaining_seconds, _SIGNAL_INTERVAL_SECONDS)
                    signal.setitimer(signal.ITIMER_REAL, delay, _SIGNAL_INTERVAL_SECONDS)
                    yield
                finally:
                    signal.setitimer(signal.ITIMER_REAL, 0)
        finally:
            signal.signal(signal.SIGALRM, previous_handler)

    def plan_depths(self, candidate_counts: Mapping[int, int]) -> Iterator[tuple[int, int]]:
        """Yield each question's index and depth, timing the caller's work between yields."""
        timings: deque[tuple[int, float]] = deque(maxlen=_TIMING_WINDOW)
        with track_progress("Ranking", len(candidate_counts)) as advance:
            for done_count, (index, candidate_count) in enumerate(candidate_counts.items()):
                seconds = self.remaining_seconds / (len(candidate_counts) - done_count)
                if not seconds:
                    return
                depth = min(candidate_count, estimate_depth(timings, _PLANNED_FRACTION * seconds))
                start_time = time.monotonic()
                yield index, depth
                timings.append((depth, time.monotonic() - start_time))
                advance(1)


UNLIMITED = TimeBudget(math.inf)
CACHE_ONLY = TimeBudget(-math.inf)


def estimate_depth(timings: Sequence[tuple[int, float]], seconds: float) -> int:
    """The depth that fits into `seconds`, given recent (depth, duration) pairs."""
    candidate_count = sum(depth for depth, _ in timings)
    if not candidate_count:
        return 10**9 if seconds >= _MIN_MODEL_SECONDS / 2 else 3 * MAX_DOCUMENTS
    rate = candidate_count / max(sum(duration for _, duration in timings), 1e-6)
    return max(MAX_DOCUMENTS, int(seconds * rate))


def _interrupt(_: int, frame: FrameType | None) -> None:
    # A partly imported module would break every later use, so the signal repeats instead.
    if not any("importlib._" in caller.f_code.co_filename for caller, _ in walk_stack(frame)):
        raise _DeadlineExceeded
