"""Intervals by resampling whole units, at a cost that barely grows with the number of faces.

Faces are counted once into a table of blocks of units by bins of scores. A resampling is then a weighting
of the table's rows, and a thousand of them are one matrix product. A small set is counted exactly.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from evenface.metrics.detection import Curve, Ranking
from evenface.metrics.rates import ALPHA, binomial_interval, effective_trials

ROUNDS = 1000
MOST_BLOCKS = 512
FEW_TRIALS = 10
# Bins end at these shares of each class: evenly spread, and close together in the tails.
BIN_SHARES = np.union1d(np.linspace(0, 1, 101), 1 / (1 + np.exp(np.linspace(-9, 9, 120))))
MOST_BINS = 2 * len(BIN_SHARES)


@lru_cache(maxsize=8)
def _weights(blocks: int) -> NDArray[np.float32]:
    return np.random.default_rng(0).multinomial(blocks, [1 / blocks] * blocks, ROUNDS).astype(np.float32)


class Bootstrap:
    """One fixed series of resamplings, so that two detectors' figures can be compared round by round."""

    def __init__(self, units: NDArray) -> None:
        distinct, numbers = np.unique(units, return_inverse=True)
        self.units, self.count = units, min(len(distinct), MOST_BLOCKS)
        # Shuffled: units numbered by score would give blocks that are too alike, and too narrow an interval.
        self.blocks = (np.random.default_rng(0).permutation(len(distinct)) % self.count)[numbers]

    def _totals(self, chosen: NDArray[np.bool_], bins: NDArray, width: int) -> NDArray:
        cells = np.bincount((self.blocks * width + bins)[chosen], minlength=self.count * width)
        return _weights(self.count) @ cells.reshape(-1, width).astype(np.float32)

    def rate(self, events: NDArray[np.bool_], among: NDArray[np.bool_]) -> NDArray:
        """In each round, the share of the rows `among` that have an event."""
        totals = self._totals(among, events, 2).astype(float)
        with np.errstate(invalid="ignore"):
            return totals[:, 1] / totals.sum(1)

    def ranking_figures(self, ranking: Ranking) -> dict[str, NDArray]:
        """Each round's `RANKING_FIGURES`; NaN in a round that drew one class only."""
        curve, bins = ranking.curve, ranking.ranks
        if binned := len(ranking.scores) > MOST_BINS:
            ends = np.union1d(*(np.searchsorted(rate[1:], BIN_SHARES) for rate in (curve.fpr, curve.tpr)))
            bins = np.searchsorted(ends, np.arange(len(ranking.scores)))[bins]
        width, classes = int(bins.max()) + 1, (~ranking.fake, ranking.fake)
        rounds = Curve(*(self._totals(chosen, bins, width) for chosen in classes)).figures(binned=binned)
        if binned:  # binning moves a figure a little: take that back
            coarse = Curve(*(np.bincount(bins[c], minlength=width) for c in classes)).figures(binned=True)
            rounds = {name: rounds[name] + exact - coarse[name] for name, exact in curve.figures().items()}
        return rounds


def percentile_interval(value: float, rounds: NDArray) -> list[float]:
    low, high = np.quantile(rounds[~np.isnan(rounds)], [ALPHA / 2, 1 - ALPHA / 2])
    return [min(float(low), value), max(float(high), value)]


def ranking_intervals(
    ranking: Ranking, figures: dict[str, float | None], units: NDArray
) -> dict[str, list[float] | None]:
    """An interval for each of `ranking`'s figures."""
    intervals: dict[str, list[float] | None] = dict.fromkeys(figures)
    if not ranking.has_both:
        return intervals
    rounds = Bootstrap(units).ranking_figures(ranking)
    trials = min(effective_trials(units[~ranking.fake]), effective_trials(units[ranking.fake]))
    for name, value in figures.items():
        if value is None:
            continue
        bounds = percentile_interval(value, rounds[name])
        # Resampling can't find an error that the set doesn't hold, and would call a perfect figure certain.
        if trials < FEW_TRIALS or not 1e-12 < value < 1 - 1e-12:
            bounds += [float(x) for x in binomial_interval(value, trials)]
        intervals[name] = [max(min(bounds), 0.0), min(max(bounds), 1.0)]
    return intervals
