"""Detectors compared on the same faces: each one's figures less the first one's, with paired intervals."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evenface.auditing.figures import Figures, pooled
from evenface.auditing.population import Population
from evenface.auditing.scored import Scored
from evenface.metrics.bootstrap import Bootstrap, percentile_interval
from evenface.metrics.detection import Ranking


def compare(population: Population, detectors: Sequence[Scored], results: Sequence[Figures]) -> list[Figures]:
    if len(detectors) < 2:
        return []
    base, *others = (_rounds(population, detector) for detector in detectors)
    first, comparisons = results[0], []
    for rounds, result in zip(others, results[1:], strict=True):
        known = [name for name in base if first[name] is not None and result[name] is not None]
        differences = {name: result[name] - first[name] for name in known}
        intervals = {name: percentile_interval(differences[name], rounds[name] - base[name]) for name in known}
        comparisons.append(
            {
                "name": result["name"],
                "against": first["name"],
                "differences": differences,
                "intervals": intervals,
            }
        )
    return comparisons


def _rounds(population: Population, detector: Scored) -> dict[str, NDArray]:
    fake, bootstrap = population.fake, Bootstrap(population.units)
    rounds = bootstrap.ranking_figures(Ranking.of(fake, detector.values)) if 0 < fake.mean() < 1 else {}
    if (flagged := detector.flagged) is not None:
        rounds["accuracy"] = bootstrap.rate(flagged == fake, np.ones_like(fake))
        rounds["false_alarm_rate"] = bootstrap.rate(flagged, ~fake)
        rounds["miss_rate"] = bootstrap.rate(~flagged, fake)
    frames = np.flatnonzero(population.videos >= 0)
    first, scores = pooled(population.videos[frames], detector.values[frames])
    if (videos := Ranking.of(fake[frames[first]], scores)).has_both:
        rounds["video_auc"] = Bootstrap(population.units[frames[first]]).ranking_figures(videos)["auc"]
    return rounds
