"""Yan, Zhang, Fan and Wu, UCF: Uncovering Common Features for Generalizable Deepfake Detection, ICCV 2023."""

from itertools import pairwise
from typing import Annotated, Any, ClassVar

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat
from torch import Tensor, nn

from evenface.data.batch import Batch, Needs
from evenface.detectors.base import DETECTORS, Build, Detector, Output, binary_losses
from evenface.detectors.encoders import encoder
from evenface.layers.adain import adain
from evenface.layers.backbones import as_feature_map
from evenface.layers.blocks import FakeMinusReal, conv_norm_relu, stretch
from evenface.recipes.settings import Options, Share

TRIPLET_MARGIN = 3.0


def projection(width: int) -> nn.Sequential:
    """From an encoder's map to a part half as wide."""
    half = width // 2
    return nn.Sequential(
        nn.Conv2d(width, half, 1), nn.LeakyReLU(), nn.Conv2d(half, half, 1), nn.LeakyReLU(), nn.Conv2d(half, half, 1)
    )


def class_head(width: int, classes: int, *closing: nn.Module) -> nn.Sequential:
    """From a pooled part to class logits."""
    return nn.Sequential(
        nn.Linear(width // 2, width), nn.LeakyReLU(), nn.Linear(width, classes), nn.Dropout(0.2), *closing
    )


def shuffled_within(groups: Tensor, keys: Tensor) -> Tensor:
    """A permutation of the rows that keeps each in its group, drawn by `keys` in [0, 1)."""
    return torch.empty_like(groups).scatter(0, groups.argsort(stable=True), (groups + keys / 2).argsort())


def partners(labels: Tensor) -> Tensor:
    """For each row of a batch of pairs, the row at the same place among the other label's."""
    order = labels.argsort(stable=True)
    return torch.empty_like(order).scatter(0, order, order.roll(len(order) // 2))


def triplets(features: Tensor, shuffled: Tensor, other: Tensor) -> Tensor:
    """The sum of the two halves' triplet losses. Positives and negatives come from one shuffled copy."""
    copy = features[shuffled]
    return 2 * F.triplet_margin_loss(features, copy, copy[other], TRIPLET_MARGIN)


class Encoder(nn.Module):
    """A further backbone and its narrowing, for training only."""

    def __init__(self, build: Build, width: int) -> None:
        super().__init__()
        self.backbone = encoder(build, extra=True)
        self.narrow = conv_norm_relu(self.backbone.num_features, width)

    def forward(self, x: Tensor) -> Tensor:
        return self.narrow(as_feature_map(self.backbone, self.backbone.forward_features(x)))


class Decoder(nn.Module):
    """Paints content maps in the style of forgery maps."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.stages = nn.ModuleList(
            nn.Sequential(
                nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True),
                nn.Dropout(0.3),
                nn.Conv2d(inputs, outputs, 3, padding=1),
                nn.ReLU(inplace=True),
                nn.Conv2d(outputs, outputs, 3, padding=1),
                nn.ReLU(inplace=True),
            )
            for inputs, outputs in pairwise(width >> halvings for halvings in range(4))
        )
        self.colour = nn.Conv2d(width // 8, 3, 1)

    def forward(self, content: Tensor, styles: Tensor, rows: Tensor, like: Tensor) -> Tensor:
        """Pictures in [−1, 1] of the size of `like`. Content i takes the style `rows[i]`."""
        for number, stage in enumerate(self.stages, 1):
            content = stage(adain(content, styles[rows]))
            if number < len(self.stages):
                styles = stage(styles)
        return stretch(self.colour(content), like).tanh()


@DETECTORS.register("ucf")
class Ucf(Detector):
    """Separates content, each method's own traces and the traces common to all, and detects from the last."""

    class Settings(Options):
        width: Annotated[int, Field(gt=0, multiple_of=8)] = 512
        shuffle: Share = 0.7
        """The chance that a batch is rebuilt from the common traces of other images of the same label."""
        specific: NonNegativeFloat = 0.1
        reconstruction: NonNegativeFloat = 0.3
        contrast: NonNegativeFloat = 0.05

    refuses: ClassVar[dict[str, str]] = {
        "anchoring": "it has several encoders, and the fairness paper trains it without anchoring"
    }
    training_only: ClassVar[tuple[str, ...]] = ("content", "specific", "method_head", "decoder")

    def __init__(self, build: Build) -> None:
        super().__init__(build)
        width = self.settings.width
        self.backbone = encoder(build)
        self.narrow = conv_norm_relu(self.backbone.num_features, width)
        self.common = projection(width)
        self.head = class_head(width, 2, FakeMinusReal())
        if not build.loading:
            self.content = Encoder(build, width)
            self.specific = projection(width)
            self.method_head = class_head(width, len(build.facts.methods) + 1)
            self.decoder = Decoder(width)

    @classmethod
    def needs(cls, settings: Any) -> Needs:
        return Needs(pairs="random", methods=1)

    def run(self, images: Tensor) -> Output:
        maps = as_feature_map(self.backbone, self.backbone.forward_features(self.front_end(images)))
        forgery = self.narrow(maps)
        common = self.common(forgery)
        features = common.mean((2, 3))
        return Output(self.head(features)[:, 0], features, forgery, saved={"common": common})

    def prepare_batch(self, batch: Batch) -> Batch:
        keys = torch.rand(len(batch), 3, device=batch.images.device)
        swapping = torch.rand((), device=keys.device) < self.settings.shuffle
        return batch.with_draws(ucf_keys=keys).with_shared(ucf_swapping=swapping)

    def training_pass(self, batch: Batch) -> Output:
        output = self.run(batch.images)
        output.losses = binary_losses(output.logits, batch.targets)
        output.terms = self.separation_terms(batch, output, self.content(self.normalise(batch.images)))
        return output

    def separation_terms(self, batch: Batch, output: Output, content: Tensor) -> dict[str, Tensor]:
        swap_keys, common_keys, specific_keys = batch.draws["ucf_keys"].unbind(1)
        own, other = torch.arange(len(batch), device=content.device), partners(batch.labels)
        specific = self.specific(output.feature_map)
        pooled = specific.mean((2, 3))

        # A shuffle within each label leaves the mean cross-entropy as it is, so only the decoder gets it,
        # and the logits stay in batch order for the add-ons.
        swapped = torch.where(batch.shared["ucf_swapping"], shuffled_within(batch.labels, swap_keys), own)
        styles = torch.cat([specific, output.saved["common"][swapped]], 1)
        rebuilt = self.decoder(torch.cat([content, content]), styles, torch.cat([own, other]), batch.images)
        errors = (rebuilt.float().unflatten(0, (2, -1)) - (2 * batch.images - 1)).abs()

        contrast = triplets(output.features.float(), shuffled_within(batch.labels, common_keys), other)
        contrast = contrast + triplets(pooled.float(), shuffled_within(batch.methods, specific_keys), other)
        method = F.cross_entropy(self.method_head(pooled).float(), batch.methods)
        return {
            "specific": self.settings.specific * method,
            "reconstruction": self.settings.reconstruction * 4 * errors.mean(),  # a sum of four means
            "contrast": self.settings.contrast * contrast,
        }
