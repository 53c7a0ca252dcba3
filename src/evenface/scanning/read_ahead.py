"""An iterator that a background thread keeps filled, and that is read in batches."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from threading import Condition, Thread
from typing import Generic, Self, TypeVar

T = TypeVar("T")

PATIENCE_SECONDS = 2.0
"""How long items wait for their batch to fill, when the input is slow."""


class ReadAhead(Generic[T]):
    """Reads `items` from the moment it is made, pausing while those not yet taken weigh `limit` or more."""

    def __init__(self, items: Iterable[T], weigh: Callable[[T], int], limit: int) -> None:
        self._weigh, self._limit = weigh, limit
        self._ready: deque[T] = deque()
        self._weight = 0
        self._ended = False
        self._error: BaseException | None = None
        self._changed = Condition()
        # A daemon, since it may be waiting on standard input when the program ends.
        Thread(target=self._fill, args=(items,), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._end()

    def batches(self, size: int, patience: float = PATIENCE_SECONDS) -> Iterator[list[T]]:
        """The items in order, in lists that weigh about `size`. The input's error follows its last item."""
        while batch := self._take(min(size, self._limit), patience):
            yield batch
        if self._error:
            raise self._error

    def _take(self, size: int, patience: float) -> list[T]:
        with self._changed:
            self._changed.wait_for(lambda: self._ready or self._ended)
            self._changed.wait_for(lambda: self._weight >= size or self._ended, patience)
            batch, weight = [], 0
            while self._ready and weight < size:
                batch.append(self._ready.popleft())
                weight += self._weigh(batch[-1])
            self._weight -= weight
            self._changed.notify_all()
            return batch

    def _fill(self, items: Iterable[T]) -> None:
        try:
            for item in items:
                with self._changed:
                    self._ready.append(item)
                    self._weight += self._weigh(item)
                    self._changed.notify_all()
                    self._changed.wait_for(lambda: self._weight < self._limit or self._ended)
                    if self._ended:
                        break
        except BaseException as error:
            self._error = error
        finally:
            self._end()

    def _end(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify_all()
