"""Zi, Chang, Chen, Ma and Jiang, WildDeepfake, ACM Multimedia 2020: ADDNet-2D."""

import torch
import torch.nn.functional as F
from torch import Tensor

from evenface.detectors.base import DETECTORS, Build
from evenface.detectors.encoders import cut_at, layers_of
from evenface.detectors.two_class import TwoClassDetector
from evenface.layers.stages import run_links
from evenface.recipes.settings import Recipe

BLUR = 0.02
"""The Gaussian's deviation, as a share of the image's side."""


def attention_mask(recipe: Recipe) -> Tensor:
    """1×1×S×S: ½ on the aligned face, 1 on its eyes, nose and mouth, and 0 well outside it."""
    import cv2  # a saved model holds its mask, and needs none of these

    from evenface.data.outlines import face_mask, features_mask
    from evenface.data.window import window_points
    from evenface.faces.align import TEMPLATE

    side = recipe.image_size
    points = window_points(TEMPLATE, recipe.window, side)
    mask = cv2.GaussianBlur(face_mask(points, side) + features_mask(points, side), (0, 0), BLUR * side)
    return torch.from_numpy(mask / max(mask.max(), 1.0))[None, None]


@DETECTORS.register("add-net")
class AddNet(TwoClassDetector):
    """Multiplies the image and the early maps by a mask of the face and its features."""

    mask: Tensor

    def __init__(self, build: Build) -> None:
        super().__init__(build)
        links, cuts = layers_of(self.backbone, build)
        # In Xception: after the stem and after each of the first three blocks.
        *self.masked, self.rest = cut_at(links, cuts[2][-1], cuts[4][-1], cuts[8][-1], cuts[16][0])
        side = build.recipe.image_size
        self.register_buffer("mask", torch.empty(1, 1, side, side) if build.loading else attention_mask(build.recipe))

    def front_end(self, images: Tensor) -> Tensor:
        return self.normalise(images) * self.mask

    def encode(self, x: Tensor) -> Tensor:
        for links in self.masked:
            x = run_links(self.backbone, links, x)
            x = x * F.adaptive_avg_pool2d(self.mask, (x.shape[2], x.shape[3])).to(x.dtype)
        return run_links(self.backbone, self.rest, x)
