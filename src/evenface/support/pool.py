"""One ordered map over this machine's cores or a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from evenface.support.errors import EvenfaceError, missing_extra
from evenface.support.progress import say

T = TypeVar("T")
R = TypeVar("R")

AHEAD = 4
"""Items in flight for each worker: enough to keep it busy behind a slow item, few enough to bound memory."""
CONNECT_SECONDS = 15


def ordered_map(
    function: Callable[[T], R],
    items: Iterable[T],
    *,
    workers: int | None = None,
    cluster: str | None = None,
) -> Generator[R, None, None]:
    """`function(item)` for each item, in order, taking items only a little ahead of the results.

    Calls run in threads, here or on the `cluster`'s workers. That fills the cores because decoding and the face
    search happen in processes of their own. A cluster repeats the calls of a worker that dies, so `function`
    should only return its result, and leave writing to the caller.
    """
    with _dask(cluster) if cluster else _local(workers) as (executor, capacity):
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(executor.submit(function, item))
            while pending and (pending[0].done() or len(pending) >= AHEAD * capacity):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _local(workers: int | None) -> Iterator[tuple[Executor, int]]:
    count = workers or usable_cores()
    executor = ThreadPoolExecutor(count)
    try:
        yield executor, count
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def _dask(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client, KilledWorker
        from distributed.client import ClosedClientError
    except ImportError:
        raise missing_extra("cluster", "--cluster") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EvenfaceError(f"No Dask scheduler answers at {address} ({error}).") from None
    with client:
        if not client.nthreads():
            say(f"Waiting for a worker to join {address}.")
            client.wait_for_workers(1)
        try:
            yield client.get_executor(pure=False), max(1, sum(client.nthreads().values()))
        except (KilledWorker, CancelledError, ClosedClientError) as error:
            raise EvenfaceError(
                f"The cluster at {address} lost its scheduler, or too many workers ({type(error).__name__})."
            ) from None
