"""The audit of one or more models on the same faces."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evenface.auditing.audit import Audit, FromPictures, Origin, audit
from evenface.auditing.distances import face_distances
from evenface.auditing.grouping import groupings
from evenface.auditing.individual import Likeness, edited_logits
from evenface.auditing.options import FAIRNESS_FACES, AuditOptions
from evenface.auditing.population import Population, arrange
from evenface.auditing.robustness import robustness
from evenface.auditing.sample import Sample, crop_batches, score_crops
from evenface.auditing.scored import Scored
from evenface.auditing.wording import percent
from evenface.data.faceset import FaceSet
from evenface.metrics.detection import Ranking
from evenface.model.calibration import DEFAULT_RATE
from evenface.model.file import SHIPPED
from evenface.model.model import Model
from evenface.support.errors import UsageError
from evenface.support.progress import Progress


def audit_models(
    models: Sequence[Model], faces: FaceSet, options: AuditOptions | None = None, origin: Origin | None = None
) -> Audit:
    """The audit's `result` is plain data: the first model's figures, and for several also `models`."""
    options = options or AuditOptions()
    groupings(faces.table, faces.skipped, options.by)  # a wrong column is refused before the long work
    # In a fixed order, since a face's place in a batch can move the last digits of its score.
    table = faces.table.sort_values(["hash", "frame"])
    with Progress("Scoring", len(models) * len(faces)) as progress:
        paths = table["path"].tolist()
        detectors = [
            _scored(model, name, score_crops(model, paths, progress), options.false_alarm_rate or DEFAULT_RATE)
            for model, name in zip(models, _names(models), strict=True)
        ]
    population, detectors = arrange(table, faces.skipped, detectors, options.by)
    likeness = None
    if options.individual_fairness != "off":
        sample = Sample.of(population, FAIRNESS_FACES)
        with Progress("Comparing faces", len(sample)) as progress:
            likeness = Likeness(sample, face_distances(crop_batches(sample.paths, progress)))
    pictures = [_from_pictures(m, d, population, likeness, options) for m, d in zip(models, detectors, strict=True)]
    return audit(population, detectors, options, origin or Origin(), pictures)


def _names(models: Sequence[Model]) -> list[str]:
    """Short names that tell the models apart. A run's model.safetensors goes by its folder."""
    paths = [Path(model.path or "unsaved").absolute() for model in models]
    names = [
        "the shipped model" if path == SHIPPED else path.parent.name if path.stem == "model" else path.stem
        for path in paths
    ]
    return [f"{name} ({place})" if names.count(name) > 1 else name for place, name in enumerate(names, 1)]


def _scored(model: Model, name: str, logits: NDArray, rate: float) -> Scored:
    try:
        # A p-value reaches the rate above the calibration's threshold, so from the next number up.
        threshold = float(np.nextafter(np.float32(model.calibration.threshold(rate)), np.float32(np.inf)))
        source = f"calibrated on {len(model.calibration):,} genuine faces for {percent(rate)} false alarms"
    except UsageError as refusal:
        threshold, source = None, str(refusal)
    return Scored(name, logits, "logit", threshold, source, rate, model.fingerprint)


def _from_pictures(
    model: Model, detector: Scored, population: Population, likeness: Likeness | None, options: AuditOptions
) -> FromPictures:
    sketches = {"training": model.trained_on, "calibration": model.calibrated_on}
    found = FromPictures(seen={use: int(s.contains(population.table["hash"]).sum()) for use, s in sketches.items()})
    if likeness:
        logits = detector.values[likeness.sample.rows]
        edited = edited_logits(model, likeness.sample) if options.individual_fairness == "full" else None
        equal_error = Ranking.of(population.fake, detector.values).equal_error_threshold()
        found.individual_fairness = likeness.measures(logits, detector.threshold, edited) | {
            "at_equal_error": likeness.verdict_measures(logits, equal_error, edited)
        }
        found.unequal_pairs = likeness.unequal_pairs(logits)
    if options.robustness:
        found.robustness = robustness(model, detector, population, options.robustness_faces)
    return found
