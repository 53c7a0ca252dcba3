"""A bounded memory of which files a model has seen, from which no picture can be had."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

CAPACITY = 16_384


@dataclass(frozen=True, eq=False)
class Sketch:
    """The smallest 64-bit prefixes of the files' hashes: all of a small set, an even sample of a large one."""

    prefixes: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64))

    @classmethod
    def of(cls, hashes: Iterable[str]) -> "Sketch":
        return cls() | cls(_prefixes(hashes))

    def __or__(self, other: "Sketch") -> "Sketch":
        return Sketch(np.union1d(self.prefixes, other.prefixes)[:CAPACITY])

    @property
    def complete(self) -> bool:
        """False if it is a sample, so that `contains` finds only some of the files seen."""
        return len(self.prefixes) < CAPACITY

    def contains(self, hashes: Iterable[str]) -> NDArray[np.bool_]:
        return np.isin(_prefixes(hashes), self.prefixes)


def _prefixes(hashes: Iterable[str]) -> NDArray[np.uint64]:
    return np.fromiter((int(digest[:16], 16) for digest in hashes), np.uint64)
