"""Sharpness-aware minimisation."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import torch
from pydantic import NonNegativeFloat
from torch.nn.utils import get_total_norm

from evenface.addons.base import ADDONS, Addon, Tensors
from evenface.data.batch import Batch
from evenface.recipes.settings import Options

if TYPE_CHECKING:
    from evenface.addons.objective import Objective


@ADDONS.register("sam")
class Sam(Addon):
    """Takes the gradient a short way uphill, which steers training towards flat minima.

    Foret, Kleiner, Mobahi, Neyshabur, "Sharpness-Aware Minimization for Efficiently Improving
    Generalization", ICLR 2021.
    """

    order = 90

    class Settings(Options):
        radius: NonNegativeFloat = 0.05

    def gradients(self, inner: Callable[[Batch], Tensors], batch: Batch, objective: "Objective") -> Tensors:
        uphill = inner(batch)
        trainable = objective.trainable()
        weights, slopes = [trainable[name] for name in uphill], list(uphill.values())
        with torch.no_grad():
            # Stepping back down would leave rounding errors, different in each process.
            kept = torch._foreach_mul(weights, 1.0)
            scale = self.settings.radius / (get_total_norm(slopes) + 1e-12)
            torch._foreach_add_(weights, torch._foreach_mul(slopes, scale))
        del uphill, slopes
        try:
            return inner(batch)
        finally:
            with torch.no_grad():
                torch._foreach_copy_(weights, kept)
