"""A whole run: from a recipe and manifest rows to a calibrated model file."""

import hashlib
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pandas as pd
import torch

from evenface.addons.assembly import batch_needs, build_detector, build_objective
from evenface.data.batches import Batches
from evenface.data.faceset import FaceSet, load_faces
from evenface.data.labels import check_needs, combine_needs
from evenface.data.splits import training_rows
from evenface.detectors.base import Build
from evenface.model.calibration import DEFAULT_RATE
from evenface.model.file import read_model
from evenface.model.model import Model, model_path
from evenface.model.sketch import Sketch
from evenface.model.weights import start_from
from evenface.recipes.settings import Recipe
from evenface.support.errors import EvenfaceError, UsageError
from evenface.support.files import PathLike, exclusive_folder
from evenface.support.progress import say
from evenface.training.loop import fit
from evenface.training.processes import join_processes
from evenface.training.run_folder import RunFolder
from evenface.training.step import Stepper
from evenface.training.validation import Validation


def train_run(
    recipe: Recipe,
    rows: pd.DataFrame,
    out: PathLike,
    *,
    plugins: Mapping[str, str] | None = None,
    device: str | None = None,
    face_model: PathLike | None = None,
) -> Path:
    """Train, or resume, the run in `out`. `plugins` are the hashes of the plugin files in use."""
    needs_by_method = batch_needs(recipe)
    needs = combine_needs(needs_by_method)
    train_rows, val_rows = training_rows(rows, recipe.seed)
    check_needs(train_rows, needs_by_method)
    init = read_model(model_path(recipe.init)) if recipe.init else None
    processes, folder = join_processes(device), RunFolder(Path(out))
    with exclusive_folder(out) if processes.writes else nullcontext():
        with processes.writer_first():
            train, val = (
                _faces(train_rows, "training", face_model),
                _faces(val_rows, "validation", face_model),
            )
            check_needs(train.table, needs_by_method)
            if not (val.table["label"] == 0).any():
                raise UsageError("The validation data has no genuine face to calibrate on. Add genuine `val` rows.")
            batches = Batches(train, recipe, needs)
            build = Build(recipe, batches.facts(processes.count))
            torch.manual_seed(recipe.seed)
            detector = build_detector(build)
            if init:
                start_from(detector, recipe, init)
            objective = build_objective(build, detector)
            # Claimed only now, so that a run that couldn't start leaves the folder free for a corrected command.
            inputs = {
                "data": _digest(batches, train, val),
                "init model": init and init.fingerprint,
                "plugins": dict(plugins or {}),
                "processes": processes.count,
            }
            folder.claim(recipe, inputs)
        if folder.model.exists():
            say(f"This run is finished: {folder.model}")
            return folder.model
        validation = Validation(val, recipe, needs, processes)
        contents = fit(Stepper(objective, recipe, build.facts.steps, processes), batches, validation, folder)
        seen = Sketch.of(train.table["hash"].unique()) | (init.trained_on if init else Sketch())
        model = validation.calibrate(Model(replace(contents, trained_on=seen), processes.device))
        with processes.writer_first():
            if processes.writes:
                model.save(folder.model)
                folder.checkpoint.unlink()
                _report_calibration(model)
    return folder.model


def _faces(rows: pd.DataFrame, use: str, face_model: PathLike | None) -> FaceSet:
    faces = load_faces(rows, face_model=face_model)
    if len(faces.skipped):
        first = faces.skipped.iloc[0]
        say(f"Left out {len(faces.skipped):,} {use} file(s), such as {first['path']}: {first['reason']}")
    if not len(faces):
        raise EvenfaceError(f"There is no face in the {use} data. Training needs at least two people or videos.")
    return faces


def _digest(batches: Batches, train: FaceSet, val: FaceSet) -> str:
    """Of the faces and their labels, wherever the files now lie."""
    digest = hashlib.sha256()
    for faces in (train, val):
        digest.update(faces.table["hash"].str.cat().encode() + faces.table["label"].to_numpy("<i8").tobytes())
        digest.update(faces.table["frame"].to_numpy("<i8").tobytes())
    for column in batches.labels.columns.values():
        digest.update(column.tobytes())
    return digest.hexdigest()[:16]


def _report_calibration(model: Model) -> None:
    say(f"Calibrated on {len(model.calibration):,} genuine validation faces.")
    if not model.calibration.resolves(DEFAULT_RATE):
        say("That is too few for a false-alarm rate of 1 %. Run `evenface calibrate` on 99 or more.")
