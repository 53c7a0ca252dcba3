"""Model files without any training."""

from dataclasses import replace

import numpy as np
import torch

from evenface.addons.assembly import build_objective
from evenface.detectors.base import Build
from evenface.model.calibration import Calibration
from evenface.model.file import write_model
from evenface.model.weights import snapshot
from evenface.recipes.loading import load_recipe

TINY = {"backbone": "test_resnet", "pretrained": False, "image_size": 64}


def save_untrained(path, recipe="ori", **overrides):
    """A random model whose 999 calibration logits run evenly from -5 to 5."""
    torch.manual_seed(0)
    recipe = load_recipe(recipe, TINY | overrides)
    objective = build_objective(Build(recipe))
    if isinstance(head := getattr(objective.detector, "head", None), torch.nn.Linear):
        torch.nn.init.normal_(head.weight)  # or every picture would get nearly the same score
    calibration = Calibration(np.linspace(-5, 5, 999), {"made-up": 999})
    write_model(path, replace(snapshot(objective, recipe), calibration=calibration))
    return path
