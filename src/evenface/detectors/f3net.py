"""Qian, Yin, Sheng, Chen and Shao, Thinking in Frequency, ECCV 2020: its frequency-band branch."""

import math

import torch
from torch import Tensor, nn

from evenface.detectors.base import DETECTORS, Build
from evenface.detectors.two_class import TwoClassDetector
from evenface.layers.blocks import full_precision, replace_kernel
from evenface.recipes.settings import Options, Share


def dct_matrix(side: int) -> Tensor:
    """The orthonormal DCT-II: row i is the i-th cosine."""
    index = torch.arange(side, dtype=torch.float64)
    matrix = math.sqrt(2 / side) * torch.cos(math.pi / side * index.outer(index + 0.5))
    matrix[0] = math.sqrt(1 / side)
    return matrix.float()


class Bands(nn.Module):
    """An image's low, middle and high frequencies and all of them, each through a learned filter: 12 channels."""

    dct: Tensor
    masks: Tensor

    def __init__(self, side: int) -> None:
        super().__init__()
        low, middle = int(side / 2.82), side // 2
        frequency = torch.arange(side)[:, None] + torch.arange(side)
        limits = [(0, low), (low, middle), (middle, 2 * side), (0, 2 * side)]
        masks = torch.stack([(start <= frequency) & (frequency <= end) for start, end in limits])
        self.register_buffer("dct", dct_matrix(side), persistent=False)
        self.register_buffer("masks", masks.float(), persistent=False)
        self.offsets = nn.Parameter(0.1 * torch.randn(masks.shape))

    def forward(self, x: Tensor) -> Tensor:
        with full_precision(x):
            filters = self.masks + 2 * self.offsets.sigmoid() - 1
            spectrum = self.dct @ x.float() @ self.dct.T
            return self.dct.T @ (spectrum[:, None] * filters[:, None]).flatten(1, 2) @ self.dct


@DETECTORS.register("f3net")
class F3Net(TwoClassDetector):
    """Classifies an image split into learned frequency bands."""

    class Settings(Options):
        dropout: Share = 0.5

    def __init__(self, build: Build) -> None:
        super().__init__(build)
        self.bands = Bands(build.recipe.image_size)
        replace_kernel(self.first_layer(), self.first_layer().weight.repeat(1, 4, 1, 1) / 4)

    def front_end(self, images: Tensor) -> Tensor:
        return self.bands(self.normalise(images))
