"""Writing a study's tables and its list of runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from evenface.data.tables import write_table
from evenface.studies.detection import detection_sheet
from evenface.studies.formats import latex, markdown, records
from evenface.studies.passes import Bench
from evenface.studies.plan import Plan
from evenface.studies.runs import Run
from evenface.studies.sheet import Sheet
from evenface.studies.sizes import size_sheet
from evenface.studies.triplets import triplet_sheet
from evenface.support.files import write_text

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


def write_results(plan: Plan, bench: Bench, folder: Path) -> list[Sheet]:
    sheets = [SHEETS[grid.table.kind](plan, grid, bench) for grid in plan.grids]
    for sheet in sheets:
        numbers = pd.DataFrame(records(sheet))
        numbers["values"] = [" ".join(f"{value:.6g}" for value in values) for values in numbers["values"]]
        write_table(numbers, folder / f"{sheet.name}.csv")
        write_text(folder / f"{sheet.name}.tex", latex(sheet))
    write_text(folder / "tables.md", "\n".join(map(markdown, sheets)))
    if plan.runs:
        write_table(pd.DataFrame(run_records(plan, list(plan.runs.values()))), folder / "runs.list.csv")
    return sheets
