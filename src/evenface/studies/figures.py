"""What a plot is, and the plots that follow from a sheet's numbers."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from evenface.auditing.wording import ALTERATION_NAMES
from evenface.studies.alterations import CLEAN
from evenface.studies.plan import Grid
from evenface.studies.sheet import Cell, Sheet

Series = dict[str, list[Cell]]


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    draw: Callable[[Axes], object]
    width: float = 4.8
    height: float = 3.4

    @property
    def file_stem(self) -> str:
        return re.sub(r"\W+", "-", self.name.lower()).strip("-")[:80]


def sheet_plots(grid: Grid, sheet: Sheet) -> Iterator[Plot]:
    """One plot for each measure. Published figures stay out, since they don't share our scale."""
    if grid.table.kind == "triplets":
        yield from _triplet_plots(sheet)
    elif grid.table.alterations:
        yield from _robustness_plots(grid, sheet)
    elif grid.table.kind == "detection":
        labels = [line.label for line in grid.lines]
        for key, quantity in {column.key: column.quantity for column in sheet.columns}.items():
            series = {c.group: _cells(sheet, labels, at) for at, c in enumerate(sheet.columns) if c.key == key}
            if not (series := _measured(series)):
                continue
            caption = f"{sheet.title}: {quantity.label}"
            if grid.table.plot == "sweep":
                yield Plot(key, caption, partial(_curves, labels, series, "", quantity.label))
            else:
                height = 1.2 + len(labels) * (0.12 + 0.11 * len(series))
                yield Plot(key, caption, partial(_bars, labels, series, quantity.label), height=height)


def _cells(sheet: Sheet, labels: list[str], column: int) -> list[Cell]:
    return [sheet.lines[label][column] for label in labels]


def _measured(series: Series) -> Series:
    return {name: cells for name, cells in series.items() if any(cell.values for cell in cells)}


def _robustness_plots(grid: Grid, sheet: Sheet) -> Iterator[Plot]:
    alterations = list(dict.fromkeys(line.alteration for line in grid.lines if line.alteration))
    labels = {(line.model, line.alteration): line.label for line in grid.lines}
    for kind, (name, _, unit) in ALTERATION_NAMES.items():
        levels = [CLEAN, *(each for each in alterations if each.kind == kind)]
        if len(levels) < 3:  # a single level is no curve
            continue
        ticks = ["clean", *(f"{each.level:g}" for each in levels[1:])]
        for at, column in enumerate(sheet.columns):
            series = {model: _cells(sheet, [labels[model, each] for each in levels], at) for model, _ in labels}
            if series := _measured(series):
                draw = partial(_curves, ticks, series, unit, column.quantity.label)
                yield Plot(f"{kind} {column.group} {column.key}", f"{name}: {column}", draw)


def _triplet_plots(sheet: Sheet) -> Iterator[Plot]:
    for at, column in enumerate(sheet.columns):
        if column.key != "fake_target":
            continue
        for space, cells in sheet.lines.items():
            pairs = {
                c.quantity.label: cell.values for c, cell in zip(sheet.columns[at:], cells[at : at + 2], strict=False)
            }
            if cells[at].values:
                yield Plot(
                    f"{column.group} {space}", f"{column.group}: {space}", partial(_histograms, pairs), height=2.6
                )


def _points(cells: list[Cell]) -> tuple[list[float], list[float]]:
    return [np.nan if cell.mean is None else cell.mean for cell in cells], [cell.spread or np.nan for cell in cells]


def _bars(labels: list[str], series: Series, unit: str, axes: Axes) -> None:
    thickness = 0.8 / len(series)
    for number, (name, cells) in enumerate(series.items()):
        means, spreads = _points(cells)
        places = np.arange(len(labels)) - 0.4 + thickness * (number + 0.5)
        axes.barh(places, means, thickness, xerr=spreads, error_kw={"elinewidth": 1}, label=name)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel=unit, xlim=(0, None), ylim=(len(labels) - 0.5, -0.5))
    axes.grid(axis="y", visible=False)
    axes.figure.legend(loc="outside upper center", ncols=3)


def _curves(ticks: list[str], series: Series, across: str, unit: str, axes: Axes) -> None:
    for name, cells in series.items():
        axes.errorbar(range(len(ticks)), *_points(cells), marker="o", capsize=3, label=name)
    axes.set_xticks(range(len(ticks)), ticks)
    axes.set(xlabel=across, ylabel=unit)
    axes.figure.legend(loc="outside upper center", ncols=3)


def _histograms(distances: dict[str, list[float]], axes: Axes) -> None:
    edges = np.histogram_bin_edges(np.concatenate(list(distances.values())), 40)
    for name, values in distances.items():
        axes.stairs(np.histogram(values, edges)[0], edges, fill=True, alpha=0.55, label=name)
    axes.set(xlabel="Distance", ylabel="Triplets")
    axes.figure.legend(loc="outside upper center", ncols=2)
