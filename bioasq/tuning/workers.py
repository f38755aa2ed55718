"""Runs a study's trials, in this process or in worker processes.

Workers only score; this process samples and stores, so a dead worker loses no completed trial.
Optuna's `n_jobs` is not used: it runs threads, which delay Ctrl-C until their trials end, and
with `MaxTrialsCallback` it exceeds the trial count.
"""

import contextvars
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack

from optuna import Trial

from bioasq.core.errors import InputError
from bioasq.core.log import logger
from bioasq.core.progress import progress_display, track_progress
from bioasq.core.workers import create_process_pool
from bioasq.tuning.space import ParameterValues
from bioasq.tuning.study import ObjectiveFunction, ResumableStudy

_worker_objective: ObjectiveFunction


def run_trials(
    study: ResumableStudy, objective: ObjectiveFunction, trial_count: int, worker_count: int = 1
) -> None:
    """Run until `study` has `trial_count` completed trials. Each worker copies `objective`."""
    completed_count = len(study.load_trials())
    with track_progress("Trials", trial_count - completed_count) as advance, ExitStack() as cleanup:
        # A stage's progress bar would draw over the study's, so stages get the default display.
        cleanup.enter_context(progress_display.set(contextvars.Context().run(progress_display.get)))

        def count_remaining() -> int:
            nonlocal completed_count
            previous_count, completed_count = completed_count, len(study.load_trials())
            advance(completed_count - previous_count)
            return trial_count - completed_count

        # The first trial runs alone, so that shared models and results are computed once.
        while count_remaining() > 0 and (worker_count == 1 or not completed_count):
            trial, values = study.ask()
            study.tell(trial, objective(values))
        # One pool for each worker, since a worker's death breaks its entire pool.
        pools = [
            cleanup.enter_context(create_process_pool(1, _initialize_worker, (objective,)))
            for _ in range(min(worker_count, count_remaining()))
        ]
        _dispatch_trials(study, pools, count_remaining)


def _dispatch_trials(
    study: ResumableStudy, idle_pools: list[ProcessPoolExecutor], count_remaining: Callable[[], int]
) -> None:
    running: dict[Future[float], tuple[ProcessPoolExecutor, Trial, ParameterValues]] = {}
    retry_queue: list[tuple[Trial, ParameterValues]] = []
    while running or count_remaining() > 0:
        while idle_pools and count_remaining() > len(running):
            pool = idle_pools.pop()
            trial, values = retry_queue.pop() if retry_queue else study.ask()
            running[_submit_trial(pool, values)] = pool, trial, values
        if not (running or idle_pools):
            raise InputError(
                "Every worker died, possibly out of memory. Repeat the command with fewer --jobs; "
                "completed trials are stored."
            )
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            pool, trial, values = running.pop(future)
            if isinstance(future.exception(), BrokenProcessPool):
                logger.warning("A worker died. Its trial is retried on another worker.")
                retry_queue.append((trial, values))
            else:
                study.tell(trial, future.result())
                idle_pools.append(pool)


def _submit_trial(pool: ProcessPoolExecutor, values: ParameterValues) -> Future[float]:
    try:
        return pool.submit(_score_in_worker, values)
    except (BrokenProcessPool, BrokenPipeError) as error:
        future: Future[float] = Future()
        future.set_exception(BrokenProcessPool(error))
        return future


def _initialize_worker(objective: ObjectiveFunction) -> None:
    global _worker_objective
    _worker_objective = objective


def _score_in_worker(values: ParameterValues) -> float:
    return _worker_objective(values)
