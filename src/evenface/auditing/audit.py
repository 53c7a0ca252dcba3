"""An audit: every figure that follows from the scores, joined with those that a model adds from pictures."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evenface.auditing.comparison import compare
from evenface.auditing.figures import Figures, figures_by_group, group_fairness, pooled, set_figures
from evenface.auditing.findings import comparison_findings, findings, warnings
from evenface.auditing.options import AuditOptions
from evenface.auditing.population import Population, numbered
from evenface.auditing.scored import Scored
from evenface.metrics.detection import Ranking, true_alert_share
from evenface.metrics.individual import worst_served

PICTURE_MEASURES = ("l_naive", "l_star", "neighbour_disagreement", "flip_rate")


@dataclass(frozen=True)
class Origin:
    """What to call the data in the result."""

    name: str = ""
    split: str = "all"


@dataclass
class FromPictures:
    """What can be measured only with the model and the faces themselves."""

    individual_fairness: Figures = field(default_factory=dict)
    unequal_pairs: list[tuple[int, int]] = field(default_factory=list)
    """Rows of look-alikes whose scores lie furthest apart."""
    robustness: Figures | None = None
    seen: dict[str, int] | None = None
    """How many of the faces are from the model's training and calibration files."""


@dataclass(frozen=True)
class Audit:
    result: dict[str, Any]
    """Plain data, as `evaluate --json` prints it. The rest is what a report draws on."""
    population: Population
    detectors: Sequence[Scored]
    pictures: Sequence[FromPictures]


def each_result(whole: Figures) -> list[Figures]:
    """An audit's result for each of its detectors."""
    return whole.get("models", [whole])


def audit(
    population: Population,
    detectors: Sequence[Scored],
    options: AuditOptions,
    origin: Origin,
    pictures: Sequence[FromPictures] = (),
) -> Audit:
    pictures = pictures or [FromPictures() for _ in detectors]
    results = [_result(population, *pair, options, origin) for pair in zip(detectors, pictures, strict=True)]
    whole = dict(results[0])
    if comparison := compare(population, detectors, results):
        whole |= {
            "models": results,
            "comparison": [c | {"findings": comparison_findings(c)} for c in comparison],
        }
    return Audit(whole, population, detectors, pictures)


def _result(
    population: Population, detector: Scored, pictures: FromPictures, options: AuditOptions, origin: Origin
) -> Figures:
    skipped = population.skipped
    overall = set_figures(population, detector, np.arange(len(population.table)), len(skipped))
    by = {column: figures_by_group(population, detector, column) for column in population.groupings}
    result = {
        "name": detector.name,
        "model": detector.fingerprint,
        "data": _describe(population, detector, origin),
        "threshold": detector.threshold,
        "threshold_source": detector.threshold_source,
        "scale": detector.scale,
        "promised_false_alarm_rate": detector.promised_rate,
        **overall,
        "prevalence": _at_prevalence(overall, options.prevalence),
        "individual_fairness": _individual_fairness(population, detector, pictures),
        "by": by,
        "group_fairness": {
            column: group_fairness(population, detector, column, groups)
            for column, groups in by.items()
            if column != "method"
        },
        "robustness": pictures.robustness,
        "seen_by_model": pictures.seen,
        "skipped_files": skipped.reindex(columns=["path", "reason"], fill_value="")
        .sort_values(["path", "reason"])
        .to_dict("records"),
    }
    return result | {"warnings": warnings(result), "findings": findings(result)}


def _describe(population: Population, detector: Scored, origin: Origin) -> Figures:
    table = population.table
    compression = sorted(set(table["compression"].unique()) - {""}) if "compression" in table else []
    pooling = f"a video's {detector.scale} is the mean over its frames"
    return {
        "name": origin.name,
        "split": origin.split,
        "datasets": sorted(set(table["dataset"].unique()) - {""}),
        "compression": ", ".join(compression) or "not stated",
        "pooling": pooling if (population.videos >= 0).any() else "none, as no face is marked as a video's",
        "crops_made_elsewhere": int((table["aligned"].astype(str).str.lower() == "false").sum())
        if "aligned" in table
        else 0,
    }


def _at_prevalence(figures: Figures, prevalence: float | None) -> Figures | None:
    if prevalence is None:
        return None
    share, interval = None, None
    alarms, misses = (figures["intervals"][name] for name in ("false_alarm_rate", "miss_rate"))
    if alarms and misses:
        share = true_alert_share(prevalence, figures["false_alarm_rate"], figures["miss_rate"])
        interval = [true_alert_share(prevalence, alarms[end], misses[end]) for end in (1, 0)]
    return {"prevalence": prevalence, "true_alert_share": share, "interval": interval}


def _individual_fairness(population: Population, detector: Scored, pictures: FromPictures) -> Figures:
    measured: Figures = dict.fromkeys(PICTURE_MEASURES) | {"faces": 0, "intervals": {}} | pictures.individual_fairness
    equal_error = Ranking.of(population.fake, detector.values).equal_error_threshold()
    at_equal_error: Figures = {"neighbour_disagreement": None, "flip_rate": None, "intervals": {}} | (
        measured.get("at_equal_error") or {}
    )
    return measured | {
        "logit_sd": float(detector.logits.std()),
        "worst_served": _worst_served(population, detector, detector.threshold),
        "at_equal_error": None
        if equal_error is None
        else at_equal_error
        | {"threshold": equal_error, "worst_served": _worst_served(population, detector, equal_error)},
    }


def _worst_served(population: Population, detector: Scored, threshold: float | None) -> Figures | None:
    if threshold is None:
        return None
    rows = np.flatnonzero(~population.fake & (population.table["identity"] != "").to_numpy())
    # A video gives one verdict: its frames agree too much to be dealt out one by one.
    first, scores = pooled(population.files[rows], detector.values[rows])
    return worst_served(numbered(population.table.iloc[rows[first]], ["identity"]), scores >= threshold)
