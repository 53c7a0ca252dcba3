"""Training and measuring a plan's runs, one after the other."""

import os
from collections.abc import Sequence
from functools import cache

from evenface.model.model import Model
from evenface.studies.measures import MEASURES
from evenface.studies.passes import Bench, Trial
from evenface.studies.plan import Plan
from evenface.studies.runs import Run
from evenface.support.errors import EvenfaceError, Interrupted
from evenface.support.files import write_text
from evenface.support.progress import say
from evenface.training.run import train_run


def is_first_process() -> bool:
    """Under torchrun every process trains, and the first alone measures and writes."""
    return os.environ.get("RANK", "0") == "0"


def carry_out(plan: Plan, runs: Sequence[Run], bench: Bench, device: str | None) -> dict[str, str]:
    """Do what is left of these runs. Returns the causes of those that failed, by the run's label."""
    failures = {}
    for number, run in enumerate(runs, 1):
        label = plan.labels[run.folder]
        say(f"Run {number} of {len(runs)}: {label}{' (trained)' if run.model.exists() else ''}")
        try:
            run.failure.unlink(missing_ok=True)
            if not run.model.exists():
                rows = run.data.rows
                train_run(run.recipe, rows, run.folder, plugins=run.plugins, device=device, face_model=bench.face_model)
            if is_first_process():
                _measure(plan, run, bench, device)
        except Interrupted:
            raise
        except Exception as error:  # a plugin's fault or a full GPU must not cost the other runs
            failures[label] = str(error) if isinstance(error, EvenfaceError) else f"{type(error).__name__}: {error}"
            say(f"Failed: {failures[label]}")
            write_text(run.failure, failures[label])
    return failures


def _measure(plan: Plan, run: Run, bench: Bench, device: str | None) -> None:
    @cache
    def open_model() -> Model:
        return Model.open(run.model, device=device, precision=run.recipe.precision)

    for grid in plan.grids:
        for (line, _), spot in grid.spots.items():
            if run in spot.runs:
                trial = Trial(bench, run, spot.test, line.alteration, open_model)
                _ = trial.scores
                for key in grid.measures:
                    MEASURES[key].of(trial)
