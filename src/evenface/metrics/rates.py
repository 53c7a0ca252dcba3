"""Rates with exact binomial intervals, in which a whole video or person counts as one trial."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv, stdtrit

ALPHA = 0.05


def binomial_interval(share: ArrayLike, trials: ArrayLike, alpha: float = ALPHA) -> tuple[NDArray, NDArray]:
    """Clopper and Pearson's interval. `trials` need not be whole."""
    hits = np.multiply(share, trials)
    others = np.subtract(trials, hits)
    return (
        np.where(hits > 0, betaincinv(hits, others + 1, alpha / 2), 0.0),
        np.where(others > 0, betaincinv(hits + 1, others, 1 - alpha / 2), 1.0),
    )


def effective_trials(units: NDArray) -> float:
    """How many trials these rows are worth if those of one unit always agree (Kish's effective size)."""
    sizes = np.unique(units, return_counts=True)[1]
    return len(units) ** 2 / float(np.square(sizes).sum()) if len(units) else 0.0


@dataclass(frozen=True)
class Rate:
    count: float
    total: int
    trials: float

    @classmethod
    def of(cls, events: NDArray, units: NDArray) -> "Rate":
        """The mean of `events`: a truth value, or a share from 0 to 1, for each row."""
        return cls(events.sum().item(), len(events), effective_trials(units))

    @property
    def value(self) -> float | None:
        return self.count / self.total if self.total else None

    @property
    def interval(self) -> list[float] | None:
        return None if self.value is None else [float(x) for x in binomial_interval(self.value, self.trials)]


def margin_of_mean(deviations: NDArray, units: NDArray) -> float | None:
    """Half the interval around a mean, from each row's deviation from it. None for a single unit."""
    totals = np.bincount(np.unique(units, return_inverse=True)[1], deviations)
    if len(totals) < 2:
        return None
    standard_error = totals.std(ddof=1) * np.sqrt(len(totals)) / len(deviations)
    return float(stdtrit(len(totals) - 1, 1 - ALPHA / 2) * standard_error)
