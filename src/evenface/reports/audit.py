"""The audit as one self-contained page."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from evenface.auditing.audit import Audit, each_result
from evenface.auditing.figures import Figures
from evenface.auditing.population import Population
from evenface.auditing.scored import Scored
from evenface.auditing.wording import data_line, threshold_line
from evenface.data.crops import read_crop
from evenface.reports import audit_plots, audit_tables
from evenface.reports.page import picture_uri, write_page
from evenface.reports.plots import plot_uri
from evenface.support.files import PathLike

WORST_SHOWN = 12
MOST_BARS = 40
PICTURE_SIDE = 224


def write_audit(audit: Audit, target: PathLike, *, faces: bool = True, has_crops: bool = True) -> None:
    """Without `faces` the page shows no picture and names no file. A table of scores has no crops to show."""
    population, comparisons = audit.population, audit.result.get("comparison", [])

    def face(detector: Scored, row: int) -> dict[str, Any]:
        crop = population.table["path"].iloc[row]
        return {
            "picture": picture_uri(read_crop(crop), PICTURE_SIDE) if has_crops else None,
            "name": "/".join(Path(population.file_name(row)).parts[-2:]),
            "label": "forged" if population.fake[row] else "genuine",
            "score": f"{detector.scale} {detector.values[row]:.3g}",
            "flagged": None if detector.threshold is None else bool(detector.values[row] >= detector.threshold),
        }

    sections = []
    for result, detector, pictures in zip(each_result(audit.result), audit.detectors, audit.pictures, strict=True):
        pairs, errors = (pictures.unequal_pairs, _worst_errors(population, detector)) if faces else ([], {})
        sections.append(
            _section(result, population, detector)
            | {
                "pairs": [[face(detector, row) for row in pair] for pair in pairs],
                "errors": {title: [face(detector, row) for row in rows] for title, rows in errors.items()},
            }
        )
    has_roc = audit.result["auc"] is not None
    write_page(
        target,
        "audit.html",
        data=data_line(audit.result),
        roc=plot_uri(partial(audit_plots.roc, fake=population.fake, detectors=audit.detectors)) if has_roc else None,
        sections=sections,
        comparisons=[(compared["findings"], audit_tables.comparison(compared)) for compared in comparisons],
        faces=faces,
    )


def _section(result: Figures, population: Population, detector: Scored) -> dict[str, Any]:
    robustness = result["robustness"]
    return {
        "result": result,
        "threshold": threshold_line(result),
        "detection": audit_tables.detection(result),
        "distributions": plot_uri(partial(audit_plots.distributions, fake=population.fake, detector=detector)),
        "groups": [
            (audit_tables.groups(result, column), audit_tables.gaps(result, column), _bars(result, column))
            for column in audit_tables.shown_columns(result)
        ],
        "individual": audit_tables.individual(result),
        "robustness": robustness and audit_tables.robustness(robustness),
        "curves": [
            plot_uri(partial(audit_plots.robustness_curves, robustness=robustness, kind=kind), 4, 2.9)
            for kind in (robustness["alterations"] if robustness else ())
        ],
    }


def _bars(result: Figures, column: str) -> list[str]:
    plots = []
    for rate in audit_plots.ERROR_COLOURS:
        groups = {name: group for name, group in result["by"][column].items() if group[rate] is not None}
        if 1 < len(groups) <= MOST_BARS:
            draw = partial(
                audit_plots.group_bars, groups=groups, rate=rate, promised=result["promised_false_alarm_rate"]
            )
            plots.append(plot_uri(draw, height=0.9 + 0.28 * len(groups)))
    return plots


def _worst_errors(population: Population, detector: Scored) -> dict[str, list[int]]:
    """The rows furthest on the wrong side of the threshold, one from each video or photo."""
    if (flagged := detector.flagged) is None:
        return {}
    errors = {}
    for title, fake, sign in (
        ("Genuine faces that it flags", False, -1),
        ("Forgeries that it misses", True, 1),
    ):
        wrong = np.flatnonzero((population.fake == fake) & (flagged != fake))
        wrong = wrong[np.argsort(sign * detector.values[wrong], kind="stable")]
        first = np.sort(np.unique(population.files[wrong], return_index=True)[1])
        if len(wrong):
            errors[title] = wrong[first[:WORST_SHOWN]].tolist()
    return errors
