"""Consistency between two views of each image."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat

from evenface.addons.base import ADDONS, Addon, Tensors
from evenface.data.batch import Batch, Needs
from evenface.detectors.base import Detector, Output
from evenface.recipes.settings import Options

if TYPE_CHECKING:
    from evenface.addons.objective import Objective


@ADDONS.register("core")
class Core(Addon):
    """Two augmentations of one image should give the same feature.

    Ni, Meng, Yu, Quan, Ren, Zhao, "CORE: Consistent Representation Learning for Face Forgery Detection",
    CVPR Workshops 2022.
    """

    order = 10
    spoils: ClassVar[dict[str, str]] = {
        "views": "both use the second view of each image",
        "masks": "the second view of an image has no mask",
    }

    class Settings(Options):
        weight: NonNegativeFloat = 1.0

    @classmethod
    def needs(cls, settings: Any) -> Needs:
        return Needs(views=True)

    def prepare_batch(self, batch: Batch, objective: "Objective") -> Batch:
        """Each image is followed by its other view, which keeps a batch of pairs one."""
        assert batch.views is not None
        doubled = batch.take(torch.arange(2 * len(batch), device=batch.images.device) // 2)
        doubled.images[1::2] = batch.views
        return replace(doubled, views=None, masks=None)

    def terms(self, batch: Batch, output: Output, detector: Detector) -> Tensors:
        features = output.features.float()
        distances = 1 - F.cosine_similarity(features[::2], features[1::2])
        return {"consistency": self.settings.weight * distances.square().mean()}
