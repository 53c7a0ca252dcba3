"""Synthetic batches, and one training step, for testing methods without any files."""

import torch

from evenface.addons.assembly import build_objective
from evenface.data.batch import Batch, DataFacts
from evenface.detectors.base import Build
from evenface.recipes.loading import load_recipe

FACTS = DataFacts(methods=("a", "b", "c"), group_counts=(16, 1), steps_per_epoch=2, steps=20)


def make_batch(size=8, side=64, labels=None, seed=0, step=0):
    """Genuine then forged noise images, with everything that a method can need. Fakes have a bright square."""
    generator = torch.Generator().manual_seed(seed)
    labels = torch.tensor(labels if labels is not None else [0] * (size // 2) + [1] * (size - size // 2))
    rows = torch.arange(len(labels))
    masks = torch.zeros(len(labels), 1, side, side)
    masks[labels == 1, :, side // 4 : -side // 4, side // 4 : -side // 4] = 1
    images = 0.6 * torch.rand(len(labels), 3, side, side, generator=generator) + 0.4 * masks
    return Batch(
        images=images,
        labels=labels,
        targets=labels.float(),
        kinds=labels.clone(),
        methods=labels * (1 + rows % 3),
        groups=rows % 2,
        datasets=torch.zeros_like(rows),
        sources=rows % max(1, len(labels) // 2),
        masks=masks,
        views=images.flip(3),
        shared={"step": torch.tensor(step)},
    )


def make_objective(recipe, **overrides):
    """A recipe's objective with random weights. Write a dotted setting as **{"addons.sam.radius": 0.1}."""
    torch.manual_seed(0)
    recipe = load_recipe(recipe, {"pretrained": False, "image_size": 64} | overrides)
    return build_objective(Build(recipe, FACTS)).train()


def take_step(objective, optimizer, batch, seed=0):
    """One optimiser step; returns its first pass."""
    batch = objective.begin_step(batch, seed)
    gradients = objective.gradients(batch)
    for name, parameter in objective.trainable().items():
        parameter.grad = gradients[name]
    optimizer.step()
    objective.after_step(batch)
    return objective.first
