"""Scoring held-out faces: an AUC while training, and the calibration afterwards."""

from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evenface.data.batch import Needs
from evenface.data.batches import Batches
from evenface.data.faceset import FaceSet
from evenface.data.sampling import Pick
from evenface.metrics.detection import auc
from evenface.model.calibration import Calibration
from evenface.model.model import Model
from evenface.model.sketch import Sketch
from evenface.recipes.settings import Recipe
from evenface.support.progress import Progress
from evenface.training.processes import Processes

MOST_CALIBRATION_FILES = 20_000


class Validation:
    def __init__(self, faces: FaceSet, recipe: Recipe, needs: Needs, processes: Processes) -> None:
        self.table, self.processes = faces.table, processes
        self.batches = Batches(faces, recipe, Needs(pseudo_fakes=needs.pseudo_fakes))
        sampler, rng = self.batches.sampler, np.random.default_rng(0)
        half = recipe.validation_faces // 2
        reals, fakes = rng.permutation(sampler.reals.rows)[:half], rng.permutation(sampler.fakes.rows)[:half]
        # Each item is scored by one process: a face, or a genuine face with the forgery made from it.
        self.items: list[tuple[Pick, ...]] = []
        if needs.pseudo_fakes:
            made = round(len(reals) * needs.pseudo_fakes.share) if len(fakes) else len(reals)
            self.items += [sampler.made_pair(int(row), rng) for row in reals[:made]]
            reals, fakes = reals[made:], fakes[: len(reals) - made]
        self.items += [(Pick(int(row), 0),) for row in reals] + [(Pick(int(row), 0, fake=True),) for row in fakes]

    def measure(self, model: Model) -> dict[str, float | None]:
        logits = self._score(model, self.items, "Validating")
        labels = np.array([pick.fake for item in self.items for pick in item])
        return {"val_auc": auc(labels, logits), "val_faces": len(logits)}

    def calibrate(self, model: Model) -> Model:
        """On the genuine validation files. A video counts once, by the mean of its frames' logits."""
        genuine = self.table[self.table["label"] == 0]
        genuine = genuine.assign(track=genuine["video"].mask(genuine["video"] == "", genuine["hash"]))
        track = genuine.groupby(["dataset", "track"]).ngroup().to_numpy()
        place = np.random.default_rng(0).permutation(track.max() + 1)[track]
        genuine = genuine[place < MOST_CALIBRATION_FILES]
        logits = self._score(model, [(Pick(int(row), 0),) for row in genuine.index], "Calibrating")
        tracks = pd.Series(logits, genuine.index).groupby([genuine["dataset"], genuine["track"]]).mean()
        counts = {str(name): int(count) for name, count in tracks.groupby(level=0).size().items()}
        return model.with_calibration(Calibration(tracks.to_numpy(), counts), Sketch.of(genuine["hash"].unique()))

    def _score(self, model: Model, items: list[tuple[Pick, ...]], job: str) -> NDArray[np.float32]:
        rank, count = self.processes.rank, self.processes.count
        mine = items[len(items) * rank // count : len(items) * (rank + 1) // count]
        picks = [pick for item in mine for pick in item]
        crops = (crop for crop, _ in self.batches.crops(picks))
        logits = [np.empty(0, np.float32)]
        with Progress(job, len(picks)) as progress:
            while chunk := list(islice(crops, model.batch_size)):
                logits.append(model.score(chunk).logits)
                progress.advance(len(chunk) if self.processes.writes else 0)
        return np.concatenate(self.processes.gather(np.concatenate(logits)))
