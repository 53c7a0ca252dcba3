"""Sun, Liu, Yao, Sun, Chen, Ding and Ji, An Information Theoretic Approach for Attention-Driven Face Forgery
Detection, ECCV 2022."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from evenface.detectors.base import DETECTORS, Build
from evenface.detectors.encoders import cut_at, layers_of
from evenface.detectors.two_class import TwoClassDetector
from evenface.layers.blocks import conv_norm_relu
from evenface.layers.stages import Link, run_links

NEIGHBOURING_CHANNELS = 5


def self_information(x: Tensor) -> tuple[Tensor, Tensor]:
    """`x` weighted by how much each value differs from its neighbours in space and channel, and those differences."""
    values = x.detach().float()
    in_space = 9 * (values - F.avg_pool2d(values, 3, stride=1, padding=1))
    in_channels = NEIGHBOURING_CHANNELS * values - sum(values.roll(-1 - n, 1) for n in range(NEIGHBOURING_CHANNELS))
    differences = in_space.abs() + in_channels.abs() / 2
    surprise = differences / (2 * differences.mean((1, 2, 3), keepdim=True) + 1e-8)
    channel_weights = 1 - torch.log((-surprise).exp() + 0.1).mean((2, 3), keepdim=True)
    return x * ((1 + surprise.sigmoid()) * channel_weights).to(x.dtype), surprise


def _shortcut(source: Link, target: Link) -> nn.Sequential:
    pool = nn.MaxPool2d(target.stride // source.stride, ceil_mode=True)
    return nn.Sequential(*conv_norm_relu(source.width, target.width), pool)


@DETECTORS.register("ita-sia")
class ItaSia(TwoClassDetector):
    """Weights the maps at three depths by their self-information."""

    def __init__(self, build: Build) -> None:
        super().__init__(build)
        links, cuts = layers_of(self.backbone, build)
        # In EfficientNet: after blocks[1], blocks[2] and blocks[4].
        *self.weighted, self.rest = cut_at(links, cuts[4][-1], cuts[8][-1], cuts[16][-1])
        ends = [part[-1] for part in self.weighted]
        self.shortcuts = nn.ModuleDict(
            {f"{i}to{j}": _shortcut(ends[i], ends[j]) for j in range(len(ends)) for i in range(j)}
        )

    def encode(self, x: Tensor) -> Tensor:
        surprises: list[Tensor] = []
        for j, links in enumerate(self.weighted):
            x = run_links(self.backbone, links, x)
            for i, earlier in enumerate(surprises):
                x = x + self.shortcuts[f"{i}to{j}"](earlier)
            x, surprise = self_information(x)
            surprises.append(surprise)
        return run_links(self.backbone, self.rest, x)
