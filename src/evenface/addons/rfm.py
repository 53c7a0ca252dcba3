"""Erasing what the detector looks at most."""

from dataclasses import replace
from typing import TYPE_CHECKING

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

from evenface.addons.base import ADDONS, Addon
from evenface.data.batch import Batch
from evenface.detectors.base import Output
from evenface.layers.losses import flooded
from evenface.layers.modes import evaluating
from evenface.recipes.settings import Options, Share

if TYPE_CHECKING:
    from evenface.addons.objective import Objective


@ADDONS.register("rfm")
class Rfm(Addon):
    """Erases the regions that the detector is most sensitive to, so that it learns further evidence.

    Wang, Deng, "Representative Forgery Mining for Fake Face Detection", CVPR 2021.
    """

    class Settings(Options):
        boxes: PositiveInt = 3
        largest: Share = 120 / 224
        """The longest side of a box, as a share of the image's."""
        flood: NonNegativeFloat = 0.04

    def prepare_batch(self, batch: Batch, objective: "Objective") -> Batch:
        detector, images = objective.detector, batch.images
        longest = max(1, round(self.settings.largest * images.shape[2]))
        erased = boxes_over_peaks(sensitivity(batch, objective), self.settings.boxes, longest)
        # U(−1, 1) as the network sees it, after normalising.
        noise = detector.input_mean + detector.input_std * torch.empty_like(images).uniform_(-1, 1)
        return replace(batch, images=torch.where(erased[:, None], noise, images))

    def reduce(self, losses: Tensor, batch: Batch, output: Output) -> Tensor:
        return flooded(losses.mean(), self.settings.flood)


def sensitivity(batch: Batch, objective: "Objective") -> Tensor:
    """N×H×W: how much each pixel moves its image's logit, in its most telling channel."""
    detector, images = objective.detector, batch.images.detach().requires_grad_()
    with evaluating(detector), objective.passing(batch), objective.autocast(batch):
        logits = detector(images)
    (gradient,) = torch.autograd.grad(logits.sum(), images)
    return (gradient * detector.input_std).abs().amax(1)


def boxes_over_peaks(maps: Tensor, boxes: int, longest: int) -> Tensor:
    """N×H×W: the union of random boxes, each over the highest pixel that the earlier ones left."""
    count, height, width = maps.shape
    covered = torch.zeros_like(maps, dtype=torch.bool)

    def spans(centres: Tensor, length: int) -> Tensor:
        sides = torch.randint(1, longest + 1, (count, 1), device=maps.device)
        starts = centres - (torch.rand(count, 1, device=maps.device) * sides).long()
        places = torch.arange(length, device=maps.device)
        return (places >= starts) & (places < starts + sides)

    for _ in range(boxes):
        peaks = maps.masked_fill(covered, -1).flatten(1).argmax(1, keepdim=True)
        covered |= spans(peaks // width, height)[:, :, None] & spans(peaks % width, width)[:, None]
    return covered
