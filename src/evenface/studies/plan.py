"""A study laid over the data: each table's grid, and the runs and measurements that its cells need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evenface.addons.assembly import batch_needs
from evenface.data.labels import check_needs
from evenface.recipes.loading import load_recipe
from evenface.recipes.settings import Recipe
from evenface.studies.alterations import Alteration, expand_alterations
from evenface.studies.definition import Published, Study, Table
from evenface.studies.measures import shown_measures
from evenface.studies.runs import Run, applicable, canonical
from evenface.studies.selection import Data, Missing, Selection
from evenface.support.errors import UsageError, unknown


@dataclass(frozen=True)
class Line:
    row: str
    train: str | None
    model: str
    """The row, with its training set where the table has several."""
    alteration: Alteration | None

    @property
    def label(self) -> str:
        return f"{self.model}, {self.alteration}" if self.alteration else self.model


@dataclass(frozen=True)
class Spot:
    """Where a line meets a test set: a run for each seed."""

    runs: list[Run]
    test: Selection


@dataclass
class Grid:
    name: str
    table: Table
    lines: list[Line]
    columns: list[str]
    measures: list[str]
    published: Published | None
    spots: dict[tuple[Line, str], Spot] = field(default_factory=dict)
    gaps: dict[tuple[Line, str], str] = field(default_factory=dict)
    """Why there is no spot."""


class Plan:
    def __init__(
        self,
        study: Study,
        data: Data,
        out: Path,
        overrides: Mapping[str, Any],
        rows: Sequence[str] = (),
        plugins: Mapping[str, str] | None = None,
    ) -> None:
        if absent := [name for name in rows if name not in study.rows]:
            raise unknown("row", absent[0], study.rows)
        self.study, self.data, self.out, self.overrides = study, data, out, overrides
        self.chosen, self.plugins = rows, plugins or {}
        self.runs: dict[Path, Run] = {}
        self.labels: dict[Path, str] = {}
        self._row_runs: dict[tuple[str, str], list[Run]] = {}
        used = {key for row in study.rows for key in applicable(self._own_recipe(row, None), overrides)}
        if study.rows and (unused := [key for key in overrides if key not in used]):
            raise UsageError(
                f"No row of this study has the setting {unused[0]}. An add-on joins all with addons.NAME=true."
            )
        grids = (self._grid(name, table) for name, table in study.tables.items())
        self.grids = [grid for grid in grids if grid.lines or grid.table.kind == "triplets"]

    def recipe(self, row: str, train: str | None = None, changes: Mapping[str, Any] | None = None) -> Recipe:
        own = load_recipe(self._own_recipe(row, train), changes or {})
        return canonical(load_recipe(own, applicable(own, self.overrides)))

    def shard(self, number: int, count: int) -> list[Run]:
        """Shard `number`'s runs, counted from 1. They follow from the plan alone, so that jobs needn't talk."""

        def cost(run: Run) -> int:
            return run.passes * run.recipe.image_size**2

        loads, mine = [0] * min(count, len(self.runs)), set()
        for run in sorted(self.runs.values(), key=lambda run: (run.recipe.seed, -cost(run))):
            lightest = loads.index(min(loads))
            loads[lightest] += cost(run)
            if lightest == number - 1:
                mine.add(run)
        # A whole table for the first seed is worth more than half a table for all.
        return sorted((run for run in self.runs.values() if run in mine), key=lambda run: run.recipe.seed)

    def _own_recipe(self, name: str, train: str | None) -> Recipe:
        row = self.study.rows[name]
        recipe = load_recipe(row.recipe, self.study.settings)
        return load_recipe(load_recipe(recipe, row.settings), row.settings_on.get(train or "", {}))

    def _grid(self, name: str, table: Table) -> Grid:
        rows = [row for row in dict.fromkeys(table.rows or self.study.rows) if not self.chosen or row in self.chosen]
        trains: Sequence[str | None] = table.train or [None]
        lines = [
            Line(row, train, f"{row} on {train}" if len(trains) > 1 else row, alteration)
            for train in trains
            for alteration in expand_alterations(table.alterations)
            for row in rows
        ]
        if (published := table.published) and self.chosen:
            labels = {line.label for line in lines}
            published = published.model_copy(
                update={"values": {k: v for k, v in published.values.items() if k in labels}}
            )
        grid = Grid(name, table, lines, self.data.columns(table), shown_measures(table.measures), published)
        for line in lines if table.kind == "detection" else ():
            for column in grid.columns:
                train = line.train or table.train_for.get(column, column)
                try:
                    test = self.data.testing(column, train)
                    grid.spots[line, column] = Spot(self._runs(line.row, train), test)
                except Missing as reason:
                    grid.gaps[line, column] = str(reason)
        return grid

    def _runs(self, row: str, train: str) -> list[Run]:
        if (row, train) not in self._row_runs:
            recipe, data = self.recipe(row, train), self.data.training(train)
            needs = batch_needs(recipe)
            try:
                check_needs(data.rows, needs)
            except UsageError as refusal:
                raise Missing(f"{row} on {train}: {refusal}") from None
            first = self.study.rows[row].first_phase
            phases = [recipe] if first is None else [self.recipe(row, train, first), recipe]
            runs = [self._run(phases, data, seed) for seed in self.study.seeds]
            for run in runs:
                self.labels.setdefault(run.folder, f"{row} on {train}, seed {run.recipe.seed}")
            self._row_runs[row, train] = [self.runs.setdefault(run.folder, run) for run in runs]
        return self._row_runs[row, train]

    def _run(self, phases: list[Recipe], data: Selection, seed: int) -> Run:
        first = self._run(phases[:-1], data, seed) if phases[1:] else None
        return Run.of(load_recipe(phases[-1], {"seed": seed}), data, self.plugins, self.out, first)
