"""Group fairness: how far apart the groups' rates lie. Lower is fairer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import comb

import numpy as np
from numpy.typing import NDArray

from evenface.metrics.rates import ALPHA, Rate, binomial_interval


@dataclass(frozen=True)
class Verdicts:
    """What a threshold does to a set of faces."""

    false_alarm_rate: Rate
    miss_rate: Rate
    accuracy: Rate
    alert_rate: Rate

    @classmethod
    def of(cls, fake: NDArray[np.bool_], flagged: NDArray[np.bool_], units: NDArray) -> "Verdicts":
        return cls(
            Rate.of(flagged[~fake], units[~fake]),
            Rate.of(~flagged[fake], units[fake]),
            Rate.of(flagged == fake, units),
            Rate.of(flagged, units),
        )


def spread(values: Iterable[float | None]) -> float | None:
    """The largest less the smallest, of two or more."""
    known = [value for value in values if value is not None]
    return max(known) - min(known) if len(known) > 1 else None


def spread_interval(rates: Sequence[Rate]) -> list[float] | None:
    """An interval for the spread of rates that starts above 0 only if some pair differs beyond chance.

    Each pair's difference gets Newcombe's interval, with Bonferroni's correction for the number of pairs.
    """
    if len(known := [rate for rate in rates if rate.total]) < 2:
        return None
    values = np.array([rate.value for rate in known])
    low, high = binomial_interval(values, [rate.trials for rate in known], ALPHA / comb(len(known), 2))
    differences, margins = values[:, None] - values, np.hypot((values - low)[:, None], high - values)
    pairs = ~np.eye(len(known), dtype=bool)
    return [
        max(float((differences - margins)[pairs].max()), 0.0),
        min(float((differences + margins.T)[pairs].max()), 1.0),
    ]


def _distance_from_pooled(rates: Sequence[Rate]) -> float | None:
    if len(known := [rate for rate in rates if rate.total]) < 2:
        return None
    pooled = sum(rate.count for rate in known) / sum(rate.total for rate in known)
    return sum(abs(rate.count / rate.total - pooled) for rate in known)


def group_gaps(groups: Sequence[Verdicts]) -> tuple[dict[str, float | None], dict[str, list[float] | None]]:
    """The gaps between groups, and the intervals of those that are spreads.

    A group that lacks a rate is left out of the measures that need it.
    """
    rates = {
        "g_fpr": [group.false_alarm_rate for group in groups],
        "g_tpr": [group.miss_rate for group in groups],  # a rate and its complement lie equally far apart
        "f_dp": [group.alert_rate for group in groups],
        "f_oae": [group.accuracy for group in groups],
    }
    gaps = {name: spread(rate.value for rate in column) for name, column in rates.items()}
    intervals = {name: spread_interval(column) for name, column in rates.items()}
    gaps |= {"f_fpr": _distance_from_pooled(rates["g_fpr"]), "f_eo": None, "f_meo": None}
    intervals["f_meo"] = None
    if (on_genuine := intervals["g_fpr"]) and (on_forged := intervals["g_tpr"]):
        gaps["f_eo"] = sum(_distance_from_pooled(rates[name]) or 0.0 for name in ("g_fpr", "g_tpr"))
        gaps["f_meo"] = max(gaps[name] or 0.0 for name in ("g_fpr", "g_tpr"))
        intervals["f_meo"] = np.maximum(on_genuine, on_forged).tolist()
    return gaps, intervals
