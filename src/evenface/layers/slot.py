"""Handing a batch's values to hooks on layers deep inside a network."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from torch import Tensor

T = TypeVar("T")


class Slot(Generic[T]):
    """A value that lasts for one pass. Hooks that find it empty do nothing."""

    def __init__(self) -> None:
        self.value: T | None = None

    @contextmanager
    def holding(self, value: T) -> Iterator[None]:
        self.value = value
        try:
            yield
        finally:
            self.value = None


def for_each_copy(values: Tensor, x: Tensor) -> Tensor:
    """Per-image `values` for the rows of `x`, in which a detector may have stacked several copies of the batch."""
    return values if len(values) == len(x) else values.repeat(len(x) // len(values), *[1] * (values.ndim - 1))
