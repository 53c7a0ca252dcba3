"""One ordered map over threads, worker processes or a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from evenface.support.errors import EvenfaceError, missing_extra
from evenface.support.worker import Worker, WorkerLost

T = TypeVar("T")
R = TypeVar("R")
Submit = Callable[[Any], Future[Any]]

AHEAD = 4
"""Items in flight for each worker: enough to keep it busy behind a slow item, few enough to bound memory."""
CONNECT_SECONDS = 15


def ordered_map(
    function: Callable[[T], R],
    items: Iterable[T],
    *,
    workers: int | None = None,
    cluster: str | None = None,
    threads: bool = False,
    timeout: float | None = None,
    on_lost: Callable[[T, str], R] | None = None,
) -> Generator[R, None, None]:
    """`function(item)` for each item, in order, taking items only a little ahead of the results.

    Each call runs in a worker process, here or on the `cluster`, so `function` must be importable. If that
    process crashes, or takes over `timeout` seconds, the item's result is `on_lost(item, cause)` and the
    others carry on. `threads` calls it in this process, or in the Dask worker itself, with no such protection.
    """
    backend = _dask(function, cluster, threads, timeout) if cluster else _local(function, workers, threads, timeout)
    with backend as (submit, capacity):
        pending: deque[tuple[T, Future[R]]] = deque()

        def oldest() -> R:
            item, future = pending.popleft()
            try:
                return future.result()
            except WorkerLost as lost:
                if on_lost is None:
                    raise EvenfaceError(f"Work on {item} failed: {lost}.") from None
                return on_lost(item, str(lost))

        for item in items:
            pending.append((item, submit(item)))
            while pending and (pending[0][1].done() or len(pending) >= AHEAD * capacity()):
                yield oldest()
        while pending:
            yield oldest()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Workers:
    """Worker processes, started as concurrent calls need them."""

    def __init__(self) -> None:
        self._idle: list[Worker] = []
        self._all: list[Worker] = []

    def call(self, function: Callable[[T], R], timeout: float | None, item: T) -> R:
        worker = self._take()
        try:
            return worker.call(function, item, timeout)
        finally:
            self._idle.append(worker)

    def _take(self) -> Worker:
        while True:
            try:
                worker = self._idle.pop()
            except IndexError:
                self._all.append(worker := Worker())
                return worker
            if worker.alive:
                return worker

    def kill(self) -> None:
        for worker in self._all:
            worker.kill()

    def close(self) -> None:
        for worker in self._all:
            worker.close()


@contextmanager
def _local(
    function: Callable[[T], R], workers: int | None, threads: bool, timeout: float | None
) -> Iterator[tuple[Submit, Callable[[], int]]]:
    count = workers or usable_cores()
    processes = _Workers()
    executor = ThreadPoolExecutor(count)
    call = function if threads else partial(processes.call, function, timeout)
    try:
        yield partial(executor.submit, call), lambda: count
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        processes.kill()
        executor.shutdown()
        processes.close()


_DASK_WORKERS = _Workers()


def _call_on_dask_worker(function: Callable[[T], R], timeout: float | None, item: T) -> R:
    return _DASK_WORKERS.call(function, timeout, item)


@contextmanager
def _dask(
    function: Callable[[T], R], address: str, threads: bool, timeout: float | None
) -> Iterator[tuple[Submit, Callable[[], int]]]:
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("cluster", "--cluster") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EvenfaceError(f"No Dask scheduler answers at {address}: {error}") from None
    call = function if threads else partial(_call_on_dask_worker, function, timeout)
    with client:
        count = max(1, sum(client.nthreads().values()))
        yield partial(client.get_executor(pure=False).submit, call), lambda: count
