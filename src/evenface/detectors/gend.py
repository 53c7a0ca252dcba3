"""Yermakov, Cech, Matas and Fritz, Deepfake Detection that Generalizes Across Benchmarks, WACV 2026."""

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor, nn

from evenface.data.batch import Batch
from evenface.detectors.base import DETECTORS, Build, Output
from evenface.detectors.two_class import TwoClassDetector
from evenface.layers.losses import masked_mean
from evenface.recipes.settings import Options
from evenface.support.errors import UsageError


def sphere_losses(features: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Alignment, which draws one label's features together, and uniformity, which spreads them all."""
    squared_distances = (features[:, None] - features).square().sum(2)
    pairs = torch.ones_like(squared_distances, dtype=torch.bool).triu(1)
    alignment = masked_mean(squared_distances, pairs & (labels[:, None] == labels))
    return alignment, masked_mean((-2 * squared_distances).exp(), pairs).clamp(min=1e-6).log()


@DETECTORS.register("gend")
class GenD(TwoClassDetector):
    """A frozen encoder with tuned LayerNorms, and features on the unit sphere."""

    class Settings(Options):
        alignment: NonNegativeFloat = 0.1
        uniformity: NonNegativeFloat = 0.5

    def __init__(self, build: Build) -> None:
        super().__init__(build, frozen=True)
        norms = [module for module in self.backbone.modules() if isinstance(module, nn.LayerNorm)]
        if not norms:
            raise UsageError(
                f"gend tunes only LayerNorms, and {build.recipe.backbone} has none. "
                "Choose a vision transformer or a ConvNeXt."
            )
        for norm in norms:
            norm.requires_grad_()

    def pool(self, maps: Tensor) -> Tensor:
        return F.normalize(super().pool(maps).float())

    def training_pass(self, batch: Batch) -> Output:
        output = super().training_pass(batch)
        alignment, uniformity = sphere_losses(output.features, batch.labels)
        output.terms = {
            "alignment": self.settings.alignment * alignment,
            "uniformity": self.settings.uniformity * uniformity,
        }
        return output
