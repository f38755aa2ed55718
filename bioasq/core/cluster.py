"""Running pure functions on a Ray cluster. Its nodes need bioasq, but no workspace."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from bioasq.core.errors import InputError
from bioasq.core.log import logger
from bioasq.core.version import __version__
from bioasq.core.workers import TASKS_PER_WORKER, map_in_order

_active_cluster: ContextVar[RayCluster | None] = ContextVar("cluster", default=None)


class _RayExecutor(Executor):
    def __init__(self, remote_function: Any) -> None:
        self._remote_function = remote_function

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return self._remote_function.remote(__version__, function, *args).future()


class RayCluster:
    def __init__(self, address: str) -> None:
        import ray

        self._address = address
        self._remote_function: Any = ray.remote(_call_on_node)
        resources = ray.cluster_resources()
        self.core_count, self.gpu_count = (int(resources.get(name, 0)) for name in ("CPU", "GPU"))
        if not self.core_count:
            raise InputError(f"The cluster at {address} has 0 CPU cores. Start a node with CPUs.")

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item], on_gpus: bool = False
    ) -> Iterator[Result]:
        """Yield results in the order of `items`. Ray retries a task whose node dies."""
        from ray.exceptions import RayError, RayTaskError

        executor = _RayExecutor(self._remote_function.options(num_gpus=int(on_gpus)))
        try:
            yield from map_in_order(executor, function, items, TASKS_PER_WORKER * self.core_count)
        except RayError as error:
            if isinstance(error, RayTaskError) and isinstance(error.cause, InputError):
                raise error.cause from None
            cause = str(error).strip().rpartition("\n")[2]
            raise InputError(
                f"The cluster at {self._address} failed ({cause}). Check that each node has "
                f"bioasq {__version__}, and run the command again."
            ) from None


def _call_on_node(expected_version: str, function: Callable[[Any], Any], item: object) -> Any:
    if expected_version != __version__:
        raise InputError(f"A cluster node has bioasq {__version__}. Install {expected_version}.")
    return function(item)


def get_cluster() -> RayCluster | None:
    return _active_cluster.get()


@contextmanager
def connect_cluster(address: str) -> Iterator[None]:
    try:
        import ray
    except ImportError:
        raise InputError("--cluster needs Ray. Install bioasq with its extra, `[ray]`.") from None
    logger.info(f"Connecting to the cluster at {address}.")
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except Exception as error:  # Ray's errors have no narrower base class.
        cause = " ".join(str(error).split())
        raise InputError(f"The cluster at {address} cannot be reached ({cause}).") from None
    try:
        with _active_cluster.set(RayCluster(address)):
            yield
    finally:
        ray.shutdown()
