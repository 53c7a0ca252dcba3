"""A grid's table, from the passes made so far."""

import statistics
from collections.abc import Iterable
from itertools import product

from evenface.auditing.wording import counted, percent
from evenface.studies.measures import MEASURES
from evenface.studies.passes import Bench, NotMeasured, Trial
from evenface.studies.plan import Grid, Line, Plan
from evenface.studies.runs import Run
from evenface.studies.sheet import Cell, Column, Sheet


def detection_sheet(plan: Plan, grid: Grid, bench: Bench) -> Sheet:
    table = grid.table
    groups = grid.columns + table.average_columns
    columns = [Column(group, key, MEASURES[key].quantity) for group in groups for key in grid.measures]
    trials = {
        (line, column): [Trial(bench, run, spot.test, line.alteration) for run in spot.runs]
        for (line, column), spot in grid.spots.items()
    }
    lines = {line.label: _cells(grid, line, trials) for line in grid.lines}
    protocol = _protocol(plan, grid, bench, [trial for each in trials.values() for trial in each])
    sheet = Sheet(grid.name, table.title, columns, lines, protocol)
    if grid.published:
        named = table.named_columns + table.average_columns
        sheet.add_published(grid.published, named, table.measures, _departures(plan, grid, bench))
    return sheet


def _cells(grid: Grid, line: Line, trials: dict[tuple[Line, str], list[Trial]]) -> list[Cell]:
    cells = {
        (column, key): _cell(key, trials[line, column]) if (line, column) in trials else Cell(gap="no data")
        for column in grid.columns
        for key in grid.measures
    }
    for average, key in product(grid.table.average_columns, grid.measures):
        others = [cells[column, key] for column in grid.table.named_columns if column != line.train]
        whole = all(cell.values and not cell.gap for cell in others)
        by_seed = zip(*(cell.values for cell in others), strict=False)
        cells[average, key] = Cell([statistics.fmean(values) for values in by_seed] if whole else [])
    return list(cells.values())


def _cell(key: str, trials: list[Trial]) -> Cell:
    cell, measure = Cell(), MEASURES[key]
    for trial in trials:
        try:
            if not trial.is_scored:
                raise NotMeasured
            if (value := measure.of(trial)) is not None:
                cell.values.append(value * measure.quantity.scale)
        except NotMeasured:
            cell.gap = "failed" if trial.run.state == "failed" else "not run"
    return cell


def _listed(things: Iterable[object]) -> str:
    return "; ".join(dict.fromkeys(map(str, things)))


def changed_settings(plan: Plan) -> list[str]:
    changes = " ".join(f"{key}={str(v).lower() if isinstance(v, bool) else v}" for key, v in plan.overrides.items())
    return [f"Settings changed: {changes}."] if changes else []


def _protocol(plan: Plan, grid: Grid, bench: Bench, trials: list[Trial]) -> list[str]:
    seeds, scale = plan.study.seeds, bench.scale
    lines = [grid.table.note] if grid.table.note else []
    if trials:
        lines += [
            f"Trained on {_listed(trial.run.data for trial in trials)}.",
            f"Tested on {_listed(trial.test for trial in trials)}.",
            "Figures are per face, on aligned crops: "
            + (f"the mean ± standard deviation over {len(seeds)} seeds." if len(seeds) > 1 else "one seed, no spread."),
            *changed_settings(plan),
        ]
    if twins := _twins(grid):
        lines.append(f"Equal in their settings, and so the same runs: {twins}.")
    if grid.table.alterations:
        lines.append(f"Each line takes the same sample of at most {scale.robustness_faces:,} faces.")
    elif any(key.startswith(("l_", "neighbour", "flip")) for key in grid.measures):
        lines.append(f"Fairness is measured on at most {scale.fairness_faces:,} faces of a set.")
    if grid.table.pictures:
        lines.append("Pictures show the first seed.")
    if "logit_sd" in grid.measures:
        lines.append("L_naive and L* fall when the logits merely shrink, so read them beside the logits' SD.")
    scored = [trial for trial in trials if trial.is_scored]
    if any(MEASURES[key].uses_threshold for key in grid.measures):
        lines.append(_threshold_line(bench.rate, scored))
    if leaks := {trial.test.name: int(trial.scores["seen"]) for trial in scored if trial.scores["seen"]}:
        counts = _listed(f"{count:,} of {name}" for name, count in leaks.items())
        lines.append(f"Warning: test faces that are also in the training or validation data: {counts}.")
    if skipped := {trial.test.name: count for trial in scored if (count := len(trial.population.skipped))}:
        counts = _listed(f"{counted(count, 'file')} of {name}" for name, count in skipped.items())
        lines.append(f"Left out, having given no face: {counts}.")
    for reason in dict.fromkeys(grid.gaps.values()):
        columns = _listed(column for (_, column), why in grid.gaps.items() if why == reason)
        lines.append(f"Empty under {columns}: {reason}")
    for run in dict.fromkeys(trial.run for trial in trials if trial.run.state == "failed"):
        lines.append(f"Failed, {plan.labels[run.folder]}: {run.failure.read_text(encoding='utf-8')}")
    return lines


def _twins(grid: Grid) -> str:
    """Rows that an override has made alike, such as one backbone for a table of backbones."""
    rows: dict[Run, dict[str, None]] = {}
    for (line, _), spot in grid.spots.items():
        rows.setdefault(spot.runs[0], {})[line.row] = None
    return _listed(" = ".join(names) for names in rows.values() if len(names) > 1)


def _threshold_line(rate: float | None, scored: list[Trial]) -> str:
    if rate is None:
        return "A face is flagged from score 0.5, the papers' threshold."
    line = f"Each model's threshold is set on its genuine validation faces for {percent(rate)} false alarms."
    if short := [len(trial.scores["calibration"]) for trial in scored if trial.threshold is None]:
        line += f" With {min(short):,} of them that rate can't be set, so its figures are empty: raise the rate."
    return line


def _departures(plan: Plan, grid: Grid, bench: Bench) -> list[str]:
    sets = [each for spot in grid.spots.values() for each in (spot.runs[0].data, spot.test)]
    differs = list(dict.fromkeys(reason for each in sets for reason in each.differs))
    if plan.overrides:
        differs.append("settings were changed")
    if bench.rate is not None and any(MEASURES[key].uses_threshold for key in grid.measures):
        differs.append("the threshold is calibrated, not 0.5")
    return differs
