"""The detection figures of a set of faces: overall, per video and per group."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenface.auditing.grouping import UNKNOWN, Grouping
from evenface.auditing.population import Population
from evenface.auditing.scored import Scored
from evenface.metrics.bootstrap import ranking_intervals
from evenface.metrics.detection import Ranking
from evenface.metrics.groups import Verdicts, group_gaps, spread
from evenface.metrics.rates import Rate, effective_trials
from evenface.support.progress import track

Figures = dict[str, Any]

VERDICT_RATES = ("accuracy", "false_alarm_rate", "miss_rate")
SMALL_GROUP = 30
"""A group is small if its genuine or its forged faces are worth fewer independent trials than this."""


def rate_figures(rates: dict[str, Rate | None]) -> Figures:
    """Each rate's value under its name, beside their `intervals` and `counts`."""
    return {
        **{name: rate and rate.value for name, rate in rates.items()},
        "intervals": {name: rate and rate.interval for name, rate in rates.items()},
        "counts": {name: rate and [rate.count, rate.total] for name, rate in rates.items()},
    }


def detection_figures(
    fake: NDArray, scores: NDArray, units: NDArray, threshold: float | None, own: int | None = None
) -> Figures:
    """Rows after the first `own` are only there to rank the others against."""
    ranking = Ranking.of(fake, scores)
    ranked = ranking.figures()
    intervals = ranking_intervals(ranking, ranked, units)
    fake, scores, units = fake[:own], scores[:own], units[:own]
    verdicts = None if threshold is None else Verdicts.of(fake, scores >= threshold, units)
    rates = rate_figures({name: getattr(verdicts, name, None) for name in VERDICT_RATES})
    return {
        "genuine": int((~fake).sum()),
        "forged": int(fake.sum()),
        "units": len(np.unique(units)),
        **ranked,
        **rates,
        "intervals": intervals | rates["intervals"],
    }


def pooled(numbers: NDArray, scores: NDArray) -> tuple[NDArray, NDArray]:
    """For each distinct number, its first row and its rows' mean score."""
    _, first, inverse, counts = np.unique(numbers, return_index=True, return_inverse=True, return_counts=True)
    # Summed as differences from the first, so that frames of equal score keep exactly that score.
    return first, scores[first] + np.bincount(inverse, scores - scores[first][inverse]) / counts


def set_figures(
    population: Population, detector: Scored, rows: NDArray, skipped: int, against: NDArray | None = None
) -> Figures:
    """The figures of these rows per face and per video. `against` adds genuine faces to rank them against."""

    def measure(chosen: NDArray, scores: NDArray, own: int) -> Figures:
        return detection_figures(population.fake[chosen], scores, population.units[chosen], detector.threshold, own)

    def as_videos(chosen: NDArray) -> tuple[NDArray, NDArray]:
        frames = chosen[population.videos[chosen] >= 0]
        first, scores = pooled(population.videos[frames], detector.values[frames])
        return frames[first], scores

    against = rows[:0] if against is None else against
    both = np.concatenate([rows, against])
    figures = {"faces": len(rows), "skipped": skipped, **measure(both, detector.values[both], len(rows))}
    (videos, scores), (other_videos, other_scores) = as_videos(rows), as_videos(against)
    video: Figures | None = None
    if count := len(videos):
        video = {"videos": count, "faces": int(np.count_nonzero(population.videos[rows] >= 0))}
        video |= measure(np.r_[videos, other_videos], np.r_[scores, other_scores], count)
    figures["intervals"]["video_auc"] = video and video["intervals"]["auc"]
    return figures | {"video_auc": video and video["auc"], "video": video}


def pools_frames(figures: Figures) -> bool:
    """Whether any video has several faces, so that the figures per video say something new."""
    return bool(figures["video"]) and figures["video"]["videos"] < figures["video"]["faces"]


def figures_by_group(population: Population, detector: Scored, column: str) -> dict[str, Figures]:
    grouping, fake, groups = population.groupings[column], population.fake, {}
    for name, rows, skipped in track(grouping.members(), f"Groups by {column}", len(grouping.names)):
        against = None
        if column == "method":
            if name == UNKNOWN and not fake[rows].any():
                continue  # genuine faces have no method
            if len(rows) and fake[rows].all():
                against = _genuine_counterparts(population, rows)
        trials = [effective_trials(population.units[rows[fake[rows] == label]]) for label in (False, True)]
        small = not len(rows) or any(0 < count < SMALL_GROUP for count in trials)
        groups[name] = set_figures(population, detector, rows, skipped, against) | {"small": small}
    return groups


def _genuine_counterparts(population: Population, rows: NDArray) -> NDArray:
    """The genuine faces of the datasets that these forgeries are from, or all if those have none."""
    datasets, genuine = population.table["dataset"], ~population.fake
    alike = genuine & datasets.isin(datasets.iloc[rows].unique()).to_numpy()
    return np.flatnonzero(alike if alike.any() else genuine)


def verdict_gaps(grouping: Grouping, fake: NDArray, flagged: NDArray | None, units: NDArray) -> Figures:
    gaps, intervals = group_gaps(
        [
            Verdicts.of(fake[rows], flagged[rows], units[rows])
            for name, rows, _ in grouping.members()
            if name != UNKNOWN and flagged is not None
        ]
    )
    return {**gaps, "intervals": intervals}


def group_fairness(population: Population, detector: Scored, column: str, groups: dict[str, Figures]) -> Figures:
    named = {name: group for name, group in groups.items() if name != UNKNOWN}
    return {
        **verdict_gaps(population.groupings[column], population.fake, detector.flagged, population.units),
        "g_auc": spread(group["auc"] for group in named.values()),
        "groups": len(named),
        "small": [name for name, group in named.items() if group["small"]],
        "without_genuine": [name for name, group in named.items() if not group["genuine"]],
        "without_forged": [name for name, group in named.items() if not group["forged"]],
    }
