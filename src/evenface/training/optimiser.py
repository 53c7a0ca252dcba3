"""A recipe's optimiser and learning-rate schedule."""

import math
from typing import Any

import torch
from torch.optim import Optimizer

from evenface.addons.objective import Objective
from evenface.recipes.settings import Recipe


def build_optimiser(objective: Objective, recipe: Recipe) -> Optimizer:
    groups = [
        {"params": parameters, "lr_scale": getattr(owner, "lr_scale", 1.0)}
        for owner in (objective.detector, *objective.addons.values())
        if (parameters := [parameter for parameter in owner.parameters() if parameter.requires_grad])
    ]
    options: dict[str, Any] = {"lr": recipe.lr, "weight_decay": recipe.weight_decay, "fused": True}
    if recipe.optimizer == "sgd":
        return torch.optim.SGD(groups, momentum=recipe.momentum, **options)
    return (torch.optim.AdamW if recipe.optimizer == "adamw" else torch.optim.Adam)(groups, **options)


def learning_rate(recipe: Recipe, step: int, steps: int) -> float:
    """The rate of step number `step`, counted from 0, in a run of `steps`."""
    warmup = round(recipe.warmup * steps)
    period = max(1, round(recipe.decay_every * steps))
    if step < warmup:
        level = (step + 1) / warmup
    elif recipe.schedule == "cosine":
        period = min(period, steps - warmup)
        level = (1 + math.cos(math.pi * ((step - warmup) % period) / period)) / 2
    elif recipe.schedule == "step":
        level = recipe.decay_factor ** (step // period)
    elif recipe.schedule == "linear":
        level = min(1, (steps - step) / period)
    else:
        level = 1
    floor = min(recipe.min_lr, recipe.lr)
    return floor + (recipe.lr - floor) * level
