"""How the figures change when the faces are altered, by accident or on purpose."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

from evenface.auditing.attack import EPSILON, attack
from evenface.auditing.distances import face_distances
from evenface.auditing.figures import Figures, detection_figures, verdict_gaps
from evenface.auditing.individual import Likeness
from evenface.auditing.perturbations import ALTERATIONS, Crop
from evenface.auditing.population import Population
from evenface.auditing.sample import Sample, crop_batches, score_crops
from evenface.auditing.scored import Scored
from evenface.model.model import Model
from evenface.support.progress import Progress

ATTACK_BATCH = 4  # gradients take far more memory than scores


def robustness(model: Model, detector: Scored, population: Population, limit: int) -> Figures:
    sample = Sample.of(population, limit)

    def likeness(edit: Callable[[Crop], Crop] | None = None) -> Likeness:
        return Likeness(
            sample, face_distances(crop_batches(sample.paths, Progress("Comparing faces", len(sample)), edit))
        )

    def figures(logits: NDArray, alike: Likeness) -> Figures:
        flagged = None if detector.threshold is None else logits >= detector.threshold
        return {
            **detection_figures(sample.fake, logits, sample.units, detector.threshold),
            "individual_fairness": alike.measures(logits, detector.threshold),
            "group_fairness": {
                column: verdict_gaps(grouping.take(sample.rows), sample.fake, flagged, sample.units)
                for column, grouping in population.groupings.items()
                if column != "method"
            },
        }

    def at_level(alter: Callable[[Crop, float], Crop], level: float) -> Figures:
        def edit(crop: Crop) -> Crop:
            return alter(crop, level)

        return {"level": level, **figures(score_crops(model, sample.paths, progress, edit), likeness(edit))}

    with Progress("Robustness", len(sample) * sum(map(len, ALTERATIONS.values()))) as progress:
        altered = {alter.__name__: [at_level(alter, x) for x in levels] for alter, levels in ALTERATIONS.items()}
    clean = likeness()
    # The attack changes the network's input, not the wide crop, so the clean distances stand.
    altered["pgd"] = [{"level": round(255 * EPSILON), **figures(_attacked_logits(model, sample), clean)}]
    return {
        "faces": len(sample),
        "clean": figures(detector.values[sample.rows], clean),
        "alterations": altered,
    }


def _attacked_logits(model: Model, sample: Sample) -> NDArray[np.float64]:
    logits = []
    with Progress("Attacking", len(sample)) as progress, torch.no_grad():
        batches = crop_batches(sample.paths, progress, size=ATTACK_BATCH)
        for crops, fake in zip(batches, torch.tensor(sample.fake).split(ATTACK_BATCH), strict=True):
            images = model.inputs(crops)
            logits.append(model.network(attack(model.network, images, fake.to(images.device))).cpu())
    return torch.cat(logits).double().numpy()
