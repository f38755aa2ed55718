"""Mutual exclusion between processes."""

from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from bioasq.core.log import logger


def acquire_lock(path: Path, holder: str) -> AbstractContextManager[object]:
    """Acquire a file lock for a `with` block. If `holder` has it, log a message and wait."""
    lock = FileLock(path)
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        logger.info(f"Waiting for {holder} to finish with {path.parent}.")
    return lock.acquire()
