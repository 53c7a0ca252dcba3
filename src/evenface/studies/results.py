"""Writing a study's tables, plots, page and list of runs."""

from base64 import b64decode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from evenface.data.tables import write_table
from evenface.reports.page import write_page
from evenface.reports.plots import plot_uri
from evenface.studies.detection import detection_sheet
from evenface.studies.figures import sheet_plots
from evenface.studies.formats import latex, markdown, records
from evenface.studies.passes import Bench
from evenface.studies.pictures import picture_plots
from evenface.studies.plan import Grid, Plan
from evenface.studies.runs import Run
from evenface.studies.sheet import Sheet
from evenface.studies.sizes import size_sheet
from evenface.studies.triplets import triplet_sheet
from evenface.support.files import write_text
from evenface.support.progress import track

SHEETS = {"detection": detection_sheet, "triplets": triplet_sheet, "sizes": size_sheet}


def run_records(plan: Plan, runs: Sequence[Run]) -> list[dict[str, Any]]:
    return [
        {
            "run": plan.labels[run.folder],
            "state": run.state,
            "steps": run.steps,
            "image_passes": run.passes,
            "backbone": run.recipe.backbone,
            "image_size": run.recipe.image_size,
            "folder": str(run.folder),
        }
        for run in runs
    ]


def write_results(plan: Plan, bench: Bench, name: str, folder: Path) -> list[Sheet]:
    sheets = [SHEETS[grid.table.kind](plan, grid, bench) for grid in plan.grids]
    for sheet in sheets:
        numbers = pd.DataFrame(records(sheet))
        numbers["values"] = [" ".join(f"{value:.6g}" for value in values) for values in numbers["values"]]
        write_table(numbers, folder / f"{sheet.name}.csv")
        write_text(folder / f"{sheet.name}.tex", latex(sheet))
    write_text(folder / "tables.md", "\n".join(map(markdown, sheets)))
    if plan.runs:
        write_table(pd.DataFrame(run_records(plan, list(plan.runs.values()))), folder / "runs.list.csv")
    for earlier in (folder / "plots").glob("*.svg"):
        earlier.unlink()  # they may show other rows or settings
    sections = [
        {"sheet": sheet, "plots": _write_plots(grid, sheet, bench, folder / "plots")}
        for grid, sheet in zip(plan.grids, sheets, strict=True)
    ]
    write_page(folder / "index.html", "study.html", name=name, description=plan.study.description, sections=sections)
    return sheets


def _write_plots(grid: Grid, sheet: Sheet, bench: Bench, folder: Path) -> list[tuple[str, str]]:
    """Each plot's caption, and the plot as a page carries it."""
    written = []
    for number, plot in enumerate(track([*sheet_plots(grid, sheet), *picture_plots(grid, bench)], "Drawing"), 1):
        uri = plot_uri(plot.draw, plot.width, plot.height)
        write_text(folder / f"{sheet.name}-{number}-{plot.file_stem}.svg", b64decode(uri.partition(",")[2]).decode())
        written.append((plot.caption, uri))
    return written
