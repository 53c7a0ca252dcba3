"""Meta-learning with a learned weight for each image."""

from typing import Any, ClassVar

import torch
from pydantic import NonNegativeFloat
from torch import Tensor, nn

from evenface.addons.base import ADDONS, Tensors
from evenface.addons.meta_learning import MetaLearning, MetaSettings
from evenface.data.batch import Batch, Needs
from evenface.detectors.base import Build, Detector, Output
from evenface.layers.blocks import conv_norm_relu
from evenface.layers.modes import evaluating
from evenface.support.errors import UsageError


@ADDONS.register("ltw")
class Ltw(MetaLearning):
    """A small network learns to weight the images whose step helps on a held-out forgery method.

    Sun, Liu, Ye, Gao, Liu, Shao, Ji, "Domain General Face Forgery Detection by Learning to Weight", AAAI 2021.
    """

    spoils: ClassVar[dict[str, str]] = {"pairs": "it parts each fake from its genuine partner"}

    class Settings(MetaSettings):
        compact_weight: NonNegativeFloat = 0.01

    real_totals: Tensor

    def __init__(self, settings: Any, build: Build) -> None:
        super().__init__(settings, build)
        self.recipe, self.facts = build.recipe, build.facts
        if build.recipe.batch_size < 4:
            raise UsageError("ltw needs a batch_size of 4 or more: it normalises its weights over half of a batch.")
        # The sum of the genuine faces' probabilities so far, and their number.
        self.register_buffer("real_totals", torch.zeros(2))

    @classmethod
    def needs(cls, settings: Any) -> Needs:
        return Needs(pairs="source", methods=2)

    def attach(self, detector: Detector) -> None:
        side = self.recipe.image_size
        with torch.no_grad(), evaluating(detector):
            feature_map = detector.run(detector.input_mean.expand(1, 3, side, side)).feature_map
        if feature_map is None:
            raise UsageError(f"{detector.name} can't be trained with ltw: it gives no feature map to weigh.")
        width = feature_map.shape[1]
        self.weigher = nn.Sequential(
            _narrowing(width, width // 2),
            _narrowing(width // 2, width // 4),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Dropout(0.5),
            nn.Linear(width // 4, 1),
            nn.BatchNorm1d(1),
            nn.Sigmoid(),
        )

    def split(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Of each pair, the fake is trained on and its original tested; the other way for the held-out method."""
        pairs = len(batch) // 2
        epoch = batch.shared["step"] // self.facts.steps_per_epoch
        held_out = batch.methods[pairs:] == 1 + epoch % len(self.facts.methods)
        reals = torch.arange(pairs, device=held_out.device)
        return reals + pairs * ~held_out, reals + pairs * held_out

    def inner_lr(self, batch: Batch) -> float | Tensor:
        """It drops whenever a `step` schedule drops the optimiser's rate."""
        if self.recipe.schedule != "step":
            return self.settings.inner_lr
        drops = batch.shared["step"] // max(1, round(self.recipe.decay_every * self.facts.steps))
        return self.settings.inner_lr * self.recipe.decay_factor**drops

    def reduce(self, losses: Tensor, batch: Batch, output: Output) -> Tensor:
        assert output.feature_map is not None
        weights = self.weigher(output.feature_map.detach().float()).squeeze(1)
        return ((1 + weights) * losses).mean()

    def terms(self, batch: Batch, output: Output, detector: Detector) -> Tensors:
        total, count = self.real_totals + _real_totals(batch, output)
        spread = (output.logits.sigmoid() - total / count.clamp(min=1)).square()
        return {"compact": self.settings.compact_weight * torch.where(batch.labels == 0, spread, -spread).sum()}

    def after_step(self, batch: Batch, output: Output, detector: Detector) -> None:
        self.real_totals += _real_totals(batch, output)


def _real_totals(batch: Batch, output: Output) -> Tensor:
    real = (batch.labels == 0).float()
    return torch.stack([(output.logits.detach().sigmoid() * real).sum(), real.sum()])


def _narrowing(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False),
        nn.BatchNorm2d(inputs),
        nn.ReLU(),
        conv_norm_relu(inputs, outputs, bias=False),
    )
