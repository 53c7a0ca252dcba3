"""The audit of a table of scores. It needs no model, and doesn't import torch."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from evenface.auditing.audit import Audit, Origin, audit
from evenface.auditing.options import AuditOptions
from evenface.auditing.population import arrange, choose_split
from evenface.auditing.score_table import ScoreTable
from evenface.auditing.scored import Scored
from evenface.auditing.wording import percent
from evenface.metrics.detection import threshold_at
from evenface.support.errors import UsageError


def audit_table(
    table: ScoreTable,
    options: AuditOptions,
    *,
    name: str = "",
    split: str | None = None,
    threshold: float | None = None,
) -> Audit:
    # A table that `evaluate` saved already holds just the rows that were chosen.
    chosen, split = choose_split(table.rows, split or ("all" if table.saved else None))
    table = table.take(np.flatnonzero(chosen))
    scored = table.take(np.flatnonzero(table.has_score))
    population, detectors = arrange(scored.rows, table.skipped(), scored.detectors, options.by)
    detectors = [_with_threshold(d, population.fake, threshold, options.false_alarm_rate) for d in detectors]
    return audit(population, detectors, options, Origin(name, split))


def _with_threshold(detector: Scored, fake: NDArray, threshold: float | None, rate: float | None) -> Scored:
    if threshold is not None:
        if not math.isfinite(threshold) or (detector.scale == "probability" and not 0 <= threshold <= 1):
            raise UsageError(f"{threshold:g} is no threshold for a {detector.scale}.")
        return replace(detector, threshold=threshold, threshold_source="the threshold given", promised_rate=rate)
    if rate is None or (rate == detector.promised_rate and detector.threshold is not None):
        return detector
    threshold = threshold_at(detector.values[~fake], rate)
    if threshold is None:
        source = (
            f"A false-alarm rate of {percent(rate)} takes at least {math.ceil(1 / rate):,} genuine faces, "
            f"and the table has {np.count_nonzero(~fake):,}."
        )
    else:
        source = f"fitted to give {percent(rate)} false alarms on these very faces"
    return replace(detector, threshold=threshold, threshold_source=source, promised_rate=None)
