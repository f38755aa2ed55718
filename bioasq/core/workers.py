"""Worker processes that do not outlive their parent."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

from bioasq.core.errors import InputError
from bioasq.core.log import logger

# Enough queued tasks that no worker is idle between two of them.
TASKS_PER_WORKER = 3


def count_cores() -> int:
    return os.process_cpu_count() or 1


@contextmanager
def create_process_pool(
    worker_count: int,
    initializer: Callable[..., object] | None = None,
    initargs: tuple[object, ...] = (),
) -> Iterator[ProcessPoolExecutor]:
    """Workers ignore Ctrl-C, exit with their parent, and are terminated if the block raises."""
    # A forked child of a process that has started the JVM is unusable.
    context = multiprocessing.get_context("spawn")
    worker_arguments = (logger.getEffectiveLevel(), initializer, initargs)
    with ProcessPoolExecutor(worker_count, context, _initialize_worker, worker_arguments) as pool:
        try:
            yield pool
        except BaseException:
            result_queue: Any = pool._result_queue
            pool.terminate_workers()
            # Without EOF on this pipe, the pool waits forever for a partly sent result, and the
            # interpreter cannot exit. There is no public API for it.
            if result_queue is not None:
                result_queue._writer.close()
            raise


def _initialize_worker(
    log_level: int, initializer: Callable[..., object] | None, initargs: tuple[object, ...]
) -> None:
    # A spawned process inherits no log handler, so it writes to the parent's stderr.
    logger.setLevel(log_level)
    logger.addHandler(logging.StreamHandler())
    logger.propagate = False
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if initializer:
        initializer(*initargs)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def map_in_order[Item, Result](
    executor: Executor, function: Callable[[Item], Result], items: Iterable[Item], buffer_size: int
) -> Iterator[Result]:
    """`executor.map`, but an InputError from `items` is raised after the earlier items' results."""
    input_error = None

    def iter_until_error() -> Iterator[Item]:
        nonlocal input_error
        try:
            yield from items
        except InputError as error:
            input_error = error

    yield from executor.map(function, iter_until_error(), buffersize=buffer_size)
    if input_error:
        raise input_error


def map_in_processes[Item, Result](
    function: Callable[[Item], Result],
    items: Iterable[Item],
    worker_count: int,
    tasks_per_worker: int = TASKS_PER_WORKER,
) -> Iterator[Result]:
    """`map` in `worker_count` processes, or in this process if `worker_count` is 0."""
    if not worker_count:
        yield from map(function, items)
        return
    try:
        with create_process_pool(worker_count) as pool:
            yield from map_in_order(pool, function, items, tasks_per_worker * worker_count)
    except BrokenExecutor:
        raise InputError(
            "A worker process died, possibly out of memory. Run the command again."
        ) from None
