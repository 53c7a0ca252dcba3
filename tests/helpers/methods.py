"""Tiny objectives, and a one-number detector whose gradients can be worked out by hand."""

import torch
from helpers.batches import FACTS, make_batch, make_objective, take_step
from torch import nn

from evenface.addons.assembly import build_objective
from evenface.detectors.base import Build, Detector, Output
from evenface.recipes.loading import load_recipe

SIDE = 32


def tiny(recipe, overrides=None, **settings):
    return make_objective(
        recipe, **{"backbone": "test_resnet", "image_size": SIDE, "batch_size": 8} | (overrides or {}) | settings
    )


def small_batch(**options):
    return make_batch(side=SIDE, **options)


def sgd(objective, lr=0.05):
    return torch.optim.SGD(objective.trainable().values(), lr)


def trained(objective, steps=2, first=0):
    for step in range(first, first + steps):
        take_step(objective, sgd(objective), small_batch(seed=step, step=step), step)
    return objective


def first_pass(objective, batch, seed=0):
    """The batch with the step's draws, and its loss."""
    batch = objective.begin_step(batch, seed)
    return batch, objective.loss(batch)


class Bowl(Detector):
    """Each image's loss is (θ − c)²/2, where c is its first pixel."""

    name = "bowl"

    def __init__(self, build, theta):
        super().__init__(build)
        self.theta = nn.Parameter(torch.tensor(theta))

    def training_pass(self, batch):
        gaps = self.theta - batch.images[:, 0, 0, :1]
        return Output(gaps[:, 0], gaps, losses=gaps.square().sum(1) / 2)


def bowl(theta, **addons):
    build = Build(load_recipe("ori", {"addons": addons}), FACTS)
    return build_objective(build, Bowl(build, theta))
