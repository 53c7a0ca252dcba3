"""The costly part of measuring: passes over a test set, each made once and kept on disk.

Figures are worked out from these whenever tables are written, so another threshold costs nothing.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from numpy.typing import NDArray
from torch import Tensor

from evenface.auditing.attack import attack
from evenface.auditing.distances import Distances, face_distances
from evenface.auditing.individual import Likeness, edited_logits
from evenface.auditing.population import Population, arrange
from evenface.auditing.robustness import ATTACK_BATCH
from evenface.auditing.sample import BATCH, Sample, crop_batches, score_crops
from evenface.data.faceset import load_faces
from evenface.model.calibration import Calibration
from evenface.model.model import Model
from evenface.studies.alterations import ATTACK, CLEAN, Alteration
from evenface.studies.definition import Scale
from evenface.studies.runs import Run
from evenface.studies.selection import Selection
from evenface.support.errors import EvenfaceError
from evenface.support.files import PathLike, atomic_path
from evenface.support.progress import Progress

Arrays = dict[str, NDArray]


class NotMeasured(Exception):
    """A pass hasn't been made, and there is no model at hand to make it."""


def kept(path: Path, make: Callable[[], Arrays]) -> Arrays:
    if not path.exists():
        arrays = make()
        with atomic_path(path) as temporary:
            np.savez(temporary, **arrays)  # type: ignore[arg-type]
    with np.load(path) as saved:
        return dict(saved)


class Bench:
    """The test sets' faces and the distances between them, which all runs share."""

    def __init__(self, out: Path, scale: Scale, rate: float | None, face_model: PathLike | None) -> None:
        self.folder, self.scale, self.rate, self.face_model = out / "cache", scale, rate, face_model
        self.populations: dict[str, Population] = {}
        self._samples: dict[tuple[str, int], Sample] = {}
        self._likenesses: dict[Path, Likeness] = {}

    def population(self, test: Selection) -> Population:
        if test.digest not in self.populations:
            faces = load_faces(test.rows, face_model=self.face_model)
            self.populations[test.digest] = arrange(faces.table, faces.skipped, [], by=())[0]
        return self.populations[test.digest]

    def sample(self, test: Selection, limit: int) -> Sample:
        if (test.digest, limit) not in self._samples:
            self._samples[test.digest, limit] = Sample.of(self.population(test), limit)
        return self._samples[test.digest, limit]

    def likeness(self, test: Selection, sample: Sample, alteration: Alteration) -> Likeness:
        def measure() -> Arrays:
            with Progress(f"Comparing {test.name}'s faces", len(sample)) as progress:
                distances = face_distances(crop_batches(sample.paths, progress, alteration.edit))
            return {name: np.asarray(matrix) for name, matrix in vars(distances).items()}

        path = self.folder / f"distances-{test.digest}-{len(sample)}-{alteration.kind}{alteration.level:g}.npz"
        if path not in self._likenesses:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):  # another shard may be at it
                saved = kept(path, measure)
            pixels, signatures = (torch.from_numpy(saved[name]) for name in ("pixels", "signatures"))
            self._likenesses[path] = Likeness(sample, Distances(pixels, signatures, saved["averaged"]))
        return self._likenesses[path]


@dataclass
class Trial:
    """One run on one test set or, with an alteration, on an altered sample of it."""

    bench: Bench
    run: Run
    test: Selection
    alteration: Alteration | None = None
    open_model: Callable[[], Model] | None = None

    def keep(self, name: str, make: Callable[[Model], Arrays]) -> Arrays:
        def with_model() -> Arrays:
            if self.open_model is None:
                raise NotMeasured
            return make(self.open_model())

        altered = self.alteration and f"-{self.alteration.kind}{self.alteration.level:g}-{len(self.sample)}"
        return kept(self.run.folder / "passes" / f"{self.test.digest}{altered or ''}-{name}.npz", with_model)

    @property
    def population(self) -> Population:
        return self.bench.population(self.test)

    @property
    def sample(self) -> Sample:
        """The faces that are compared with each other."""
        scale = self.bench.scale
        return self.bench.sample(self.test, scale.robustness_faces if self.alteration else scale.fairness_faces)

    @property
    def rows(self) -> NDArray[np.intp]:
        """The population's rows that `logits` belong to."""
        return self.sample.rows if self.alteration else np.arange(len(self.population.table))

    @property
    def fake(self) -> NDArray[np.bool_]:
        return self.population.fake[self.rows]

    @cached_property
    def scores(self) -> Arrays:
        return self.keep("scores", self._score)

    @property
    def is_scored(self) -> bool:
        try:
            return self.run.model.exists() and bool(self.scores)
        except (NotMeasured, EvenfaceError):  # the second: a test set without a single face
            return False

    @property
    def logits(self) -> NDArray[np.float64]:
        return self.scores["logits"]

    @property
    def sample_logits(self) -> NDArray[np.float64]:
        return self.logits if self.alteration else self.logits[self.sample.rows]

    @cached_property
    def threshold(self) -> float | None:
        """The logit from which a face is flagged. None if the calibration is too small for the rate."""
        if self.bench.rate is None:
            return 0.0
        calibration = Calibration(self.scores["calibration"])
        if not calibration.resolves(self.bench.rate):
            return None
        return float(np.nextafter(np.float32(calibration.threshold(self.bench.rate)), np.float32(np.inf)))

    @property
    def likeness(self) -> Likeness:
        altered = self.alteration if self.alteration and self.alteration.edit else CLEAN
        return self.bench.likeness(self.test, self.sample, altered)

    @cached_property
    def edited(self) -> NDArray[np.float64]:
        return self.keep(f"edits{len(self.sample)}", lambda m: {"logits": edited_logits(m, self.sample)})["logits"]

    def inputs(self, model: Model, rows: NDArray[np.intp]) -> Iterator[Tensor]:
        """Batches of what the network takes for these rows of the population, altered as the trial says."""
        size = ATTACK_BATCH if self.alteration == ATTACK else BATCH
        paths, labels = self.population.table["path"].iloc[rows].tolist(), torch.tensor(self.population.fake[rows])
        with Progress(f"Measuring on {self.test.name}", len(rows)) as progress:
            batches = crop_batches(paths, progress, self.alteration.edit if self.alteration else None, size)
            for crops, fake in zip(batches, labels.to(model.device).split(size), strict=True):
                images = model.inputs(crops)
                yield attack(model.network, images, fake) if self.alteration == ATTACK else images

    @torch.no_grad()
    def _score(self, model: Model) -> Arrays:
        faces = self.population.table.iloc[self.rows]
        if self.alteration == ATTACK:
            logits = torch.cat([model.network(x).cpu() for x in self.inputs(model, self.rows)]).double().numpy()
        else:
            with Progress(f"Scoring {self.test.name}", len(faces)) as progress:
                edit = self.alteration.edit if self.alteration else None
                logits = score_crops(model, faces["path"].tolist(), progress, edit)
        seen = model.trained_on.contains(faces["hash"]) | model.calibrated_on.contains(faces["hash"])
        return {"logits": logits, "calibration": model.calibration.logits, "seen": np.asarray(seen.sum())}
