"""Does an anchored network score as well with the mean image as with random references?

    python benchmarks/references.py MANIFEST [key=value ...]

Trains `fair` with the given settings, then prints the validation AUC of the saved form of the model, and that of
the unfolded network under several draws of training images as references.
"""

import sys

import numpy as np
import torch

from evenface.addons.assembly import build_objective
from evenface.data.batch import Needs
from evenface.data.batches import Batches
from evenface.data.faceset import load_faces, read_crop
from evenface.data.manifest import read_manifest
from evenface.data.splits import training_rows
from evenface.data.window import cut_window
from evenface.detectors.base import Build
from evenface.metrics.detection import auc
from evenface.model.hardware import choose_device
from evenface.model.weights import restore, snapshot
from evenface.recipes.loading import load_recipe
from evenface.support.progress import Progress
from evenface.training.processes import Processes
from evenface.training.step import Stepper

DRAWS = 3


def main(manifest, *settings):
    recipe, device = load_recipe("fair", settings), choose_device(None)
    train, val = map(load_faces, training_rows(read_manifest(manifest), recipe.seed))
    batches = Batches(train, recipe, Needs())
    build = Build(recipe, batches.facts(1))
    torch.manual_seed(recipe.seed)
    objective = build_objective(build)
    stepper = Stepper(objective, recipe, build.facts.steps, Processes(device))
    with Progress("Training", build.facts.steps) as progress:
        for step in range(build.facts.steps):
            stepper(batches[step], step)
            progress.advance(1)

    def images(paths):
        crops = torch.from_numpy(np.stack([read_crop(path) for path in paths]))
        return cut_window(crops, recipe.window, recipe.image_size).to(device)

    any_batch, rng = batches[0], np.random.default_rng(0)

    def with_random_references(faces):
        references = images(rng.choice(train.table["path"], len(faces)))
        unmasked = torch.tensor(False, device=device)
        with objective.passing(any_batch.with_draws(references=references).with_shared(references_masked=unmasked)):
            return objective.detector(faces)

    @torch.no_grad()
    def measure(network):
        paths = val.table["path"].tolist()
        logits = torch.cat([network(images(paths[i : i + 32])) for i in range(0, len(paths), 32)])
        return auc(val.table["label"].to_numpy(), logits.cpu().numpy())

    objective.eval()
    folded = measure(restore(snapshot(objective, recipe)).to(device))
    drawn = [measure(with_random_references) for _ in range(DRAWS)]
    print(f"AUC on {len(val)} validation faces: mean image {folded:.3f}, random references {np.round(drawn, 3)}")
    print(f"ratio {folded / np.mean(drawn):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
