"""Training and measuring a plan's runs, one after the other."""

import os
from collections.abc import Sequence
from functools import cache

from evenface.model.model import Model
from evenface.studies.measures import MEASURES
from evenface.studies.passes import Bench, Trial
from evenface.studies.pictures import PICTURES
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
            for phase in run.phases if not run.model.exists() else ():
                train_run(
                    phase.recipe,
                    phase.data.rows,
                    phase.folder,
                    plugins=phase.plugins,
                    device=device,
                    face_model=bench.face_model,
                )
            if is_first_process():
                _measure(plan, run, bench, device)
            run.failure.unlink(missing_ok=True)  # another job may have found the folder in use meanwhile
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

    errors = []
    for grid in plan.grids:
        for (line, _column), spot in grid.spots.items():
            if run not in spot.runs:
                continue
            trial = Trial(bench, run, spot.test, line.alteration, open_model)
            try:
                _ = trial.scores
                for key in grid.measures:
                    MEASURES[key].of(trial)
                for kind in grid.table.pictures if run is spot.runs[0] else ():
                    PICTURES[kind].probe(trial)
            except EvenfaceError as error:  # one bad test set must not cost the others
                errors.append(EvenfaceError(f"On {spot.test.name}: {error}"))
    if errors:
        raise errors[0]
