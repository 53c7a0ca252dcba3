"""`evenface.study`: a grid of runs, trained, measured and written up as tables."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from evenface.addons.plugins import load_plugins
from evenface.data.manifest import read_manifest
from evenface.model.calibration import check_rate_range
from evenface.model.hardware import choose_device
from evenface.recipes.loading import Overrides, parse_overrides
from evenface.studies.definition import Scale, load_study
from evenface.studies.formats import markdown, records
from evenface.studies.passes import Bench
from evenface.studies.plan import Plan
from evenface.studies.results import run_records, write_results
from evenface.studies.runner import carry_out, is_first_process
from evenface.studies.selection import Data
from evenface.support.errors import UsageError
from evenface.support.files import PathLike, check_output


@dataclass(frozen=True)
class StudyResult:
    runs: list[dict[str, Any]]
    """This call's runs, each with its state, cost and folder."""
    missing: list[str]
    """Why cells stay empty."""
    folder: Path | None = None
    """Where the tables, plots and page are. None after a dry run."""
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """For each table a record of every cell, as in its CSV file."""
    markdown: str = ""
    failures: dict[str, str] = field(default_factory=dict)


def study(
    name: PathLike,
    data: PathLike | Sequence[PathLike],
    out: PathLike,
    overrides: Overrides = (),
    *,
    rows: Sequence[str] = (),
    datasets: Mapping[str, str] | None = None,
    false_alarm_rate: float | None = None,
    shard: str | None = None,
    dry_run: bool = False,
    plugins: Sequence[PathLike] = (),
    device: str | None = None,
    face_model: PathLike | None = None,
    **settings: Any,
) -> StudyResult:
    """Run a built-in study or a YAML file. The same call resumes, and studies with one `out` share their runs.

    Settings, by keyword or in `overrides`, change every row's recipe or the study's scale (`seeds=2`).
    `datasets` lets one of the user's stand in for a public one: `{"ffpp": "mine"}`.
    Without `false_alarm_rate` a face is flagged from score 0.5, as in the papers.
    """
    part, out = _parse_shard(shard), Path(out)
    if false_alarm_rate is not None:
        check_rate_range(false_alarm_rate)
    changes = parse_overrides(overrides) | settings
    if "seed" in changes:
        if "seeds" in changes:
            raise UsageError("Give either seed or seeds, not both.")
        changes["seeds"] = [changes.pop("seed")]
    definition = load_study(name, {key: changes.pop(key) for key in Scale.model_fields if key in changes})
    hashes = load_plugins(plugins)
    manifests = [data] if isinstance(data, str | os.PathLike) else list(data)
    needs_data = manifests or any(table.kind != "sizes" for table in definition.tables.values())
    given = Data(read_manifest(manifests) if needs_data else pd.DataFrame({"dataset": []}), definition, datasets or {})
    plan = Plan(definition, given, out, changes, rows, hashes)
    missing = list(dict.fromkeys(reason for grid in plan.grids for reason in grid.gaps.values()))
    if not plan.runs and all(grid.table.kind == "detection" for grid in plan.grids):
        raise UsageError(
            f"This data fills no cell of the study. {' '.join(missing)} The manifests hold: "
            f"{', '.join(given.datasets)}. To use one of them in a public dataset's place, add --dataset ffpp=NAME."
        )
    folder, runs = out / f"{Path(name).stem.lower()}-results", plan.shard(*part)
    if out.is_file():
        raise UsageError(f"{out} is a file. Name a folder to write to.")
    for grid in plan.grids:
        check_output(folder / f"{grid.name}.csv", manifests)
    if dry_run:
        return StudyResult(run_records(plan, runs), missing)
    choose_device(device)  # a wrong name is one error, not one for each run
    bench = Bench(out, definition, false_alarm_rate, face_model)
    failures = carry_out(plan, runs, bench, device)
    if not is_first_process():
        return StudyResult(run_records(plan, runs), missing, failures=failures)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):  # shards take turns, so the last to write has seen every run
        sheets = write_results(plan, bench, Path(name).stem, folder)
    tables = {sheet.name: records(sheet) for sheet in sheets}
    return StudyResult(run_records(plan, runs), missing, folder, tables, "\n".join(map(markdown, sheets)), failures)


def _parse_shard(shard: str | None) -> tuple[int, int]:
    parts = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", "1/1" if shard is None else shard)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise UsageError(f"The shard must be I/N with I from 1 to N, such as 2/8, not {shard!r}.")
    return int(parts[1]), int(parts[2])
