"""Individual fairness by verdicts: do look-alikes get the same one, and do errors fall on a few people?"""

from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenface.metrics.rates import ALPHA

NEIGHBOURS = 5
WORST_SHARE = 0.1
MOST_DRAWS = 5_000_000


def nearest_pairs(distances: NDArray, fake: NDArray, sources: NDArray) -> tuple[NDArray, NDArray]:
    """Each face beside each of its nearest faces that have its label and another source, as two columns."""
    allowed = (fake[:, None] == fake) & (sources[:, None] != sources)
    nearest = np.argsort(np.where(allowed, distances, np.inf), axis=1, kind="stable")[:, :NEIGHBOURS]
    faces, places = np.nonzero(np.take_along_axis(allowed, nearest, 1))
    return faces, nearest[faces, places]


def disagreement(pairs: tuple[NDArray, NDArray], flagged: NDArray[np.bool_]) -> tuple[NDArray, NDArray]:
    """The faces that have neighbours, and for each the share of them that get the other verdict."""
    faces, neighbours = pairs
    distinct, numbers, counts = np.unique(faces, return_inverse=True, return_counts=True)
    return distinct, np.bincount(numbers, flagged[faces] != flagged[neighbours]) / counts


def worst_served(people: NDArray, flagged: NDArray[np.bool_]) -> dict[str, Any] | None:
    """The mean false-alarm rate of the worst tenth of people, given the verdicts on their genuine files.

    `by_chance` is that figure when the same alarms are dealt out among the files at random. People with
    one file count only if no two have more: their rates are 0 or 1, and would fill the worst tenth.
    """
    _, numbers, files = np.unique(people, return_inverse=True, return_counts=True)
    alarms = np.bincount(numbers, flagged).astype(int)
    if np.count_nonzero(several := files > 1) > 1:
        files, alarms = files[several], alarms[several]
    if len(files) < 2:
        return None
    worst = ceil(WORST_SHARE * len(files))

    def worst_mean(rates: NDArray) -> NDArray:
        return np.sort(rates)[..., -worst:].mean(-1)

    sizes, rounds = np.sort(files), int(np.clip(MOST_DRAWS // len(files), 10, 1000))
    dealt = np.random.default_rng(0).multivariate_hypergeometric(sizes, alarms.sum(), rounds)
    by_chance = worst_mean(dealt / sizes)
    return {
        "people": len(files),
        "files": int(files.sum()),
        "worst": worst,
        "false_alarm_rate": float(worst_mean(alarms / files)),
        "by_chance": float(by_chance.mean()),
        "chance_interval": np.quantile(by_chance, [ALPHA / 2, 1 - ALPHA / 2]).tolist(),
    }
