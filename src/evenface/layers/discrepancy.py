"""DisGRL's layers."""

from math import log2

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from evenface.layers.blocks import conv_norm_relu, stretch

NORM_GROUPS = 4


class ExternalAttention(nn.Module):
    """What a convolution changes in a map attends to a learned memory, four times as wide as the map."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(width, width, 3, padding=1)
        self.query = nn.Sequential(nn.BatchNorm2d(width), nn.ReLU(), nn.Conv2d(width, width, 5, padding=2))
        self.keys = nn.Conv2d(width, 4 * width, 1, bias=False)
        self.values = nn.Conv2d(4 * width, width, 1, bias=False)
        self.values.weight = nn.Parameter(self.keys.weight.detach().transpose(0, 1).contiguous())
        self.project = nn.Sequential(nn.Conv2d(width, width, 1, bias=False), nn.GroupNorm(NORM_GROUPS, width))

    def forward(self, x: Tensor) -> Tensor:
        scores = self.keys(self.query(self.convolution(self.convolution(x) - x)))
        attention = scores.flatten(2).float().softmax(2)
        attention = attention / (attention.sum(1, keepdim=True) + 1e-9)
        return F.gelu(x + self.project(self.values(attention.reshape(scores.shape))))


class DiverseSkip(nn.Module):
    """An encoder map for the decoder, seen through plain, asymmetric and dilated kernels."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.plain = nn.Conv2d(inputs, outputs, 3, padding=1)
        self.asymmetric = nn.ModuleList(
            nn.Sequential(nn.Conv2d(inputs, outputs, shape, padding="same", bias=False), nn.BatchNorm2d(outputs))
            for shape in ((3, 3), (3, 1), (1, 3))
        )
        self.dilated = nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, padding=2, dilation=2), nn.BatchNorm2d(outputs), nn.PReLU()
        )
        self.merge = conv_norm_relu(3 * outputs, outputs, 3)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.kaiming_normal_(module.weight)

    def forward(self, x: Tensor) -> Tensor:
        square, upright, level = (branch(x) for branch in self.asymmetric)
        return self.merge(torch.cat([self.plain(x), square + upright + level, self.dilated(x)], 1))


class GatedMerge(nn.Module):
    """One step of the decoder: its map so far, enlarged, and a skip."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.gate = _normed_separable(inputs, inputs, 3, nn.Sigmoid())
        self.value = _normed_separable(inputs, inputs, 5, nn.GELU())
        self.project = _normed_separable(inputs, outputs, 3, nn.GELU())
        self.shortcut = nn.Conv2d(inputs, outputs, 1)

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        x = torch.cat([F.interpolate(x, skip.shape[2:], mode="bilinear"), skip], 1)
        return self.project(self.gate(x) * self.value(x)) + self.shortcut(x)


class SimilarityGraph(nn.Module):
    """Gathers a map's positions into 4×4 nodes, lets those exchange information, and scatters them back."""

    GRID, STATE = 4, 16

    def __init__(self, width: int) -> None:
        super().__init__()
        self.state, self.key = nn.Conv2d(width, self.STATE, 1), nn.Conv2d(width, self.STATE, 1)
        self.across_nodes = nn.Linear(self.GRID**2, self.GRID**2)
        self.across_channels = nn.Conv1d(self.STATE, self.STATE, 1, bias=False)
        self.extend = nn.Conv2d(self.STATE, width, 1, bias=False)

    def forward(self, x: Tensor, guide: Tensor) -> Tensor:
        keys, state = self.key(x), self.state(x)
        weights = F.interpolate(guide, x.shape[2:]).softmax(1)[:, 1:2]
        anchors = F.adaptive_avg_pool2d(keys * weights, self.GRID + 2)[:, :, 1:-1, 1:-1]
        membership = (anchors.flatten(2).mT @ keys.flatten(2)).softmax(1)
        nodes = state.flatten(2) @ membership.mT
        nodes = self.across_channels(self.across_nodes(nodes) - nodes).relu()
        return x + self.extend((nodes @ membership).reshape(state.shape))


class ErrorAttention(nn.Module):
    """Stresses a map where a reconstruction misses the image, then weights its channels by their neighbours."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            nn.Conv2d(3, 3, 3, padding=1, bias=False), nn.ReLU(), nn.Conv2d(3, 1, 1, bias=False), nn.Sigmoid()
        )
        self.refine = conv_norm_relu(width, width, 3, bias=False)
        reach = int((log2(width) + 1) / 2) // 2
        self.channels = nn.Conv1d(1, 1, 2 * reach + 1, padding=reach, bias=False)

    def forward(self, error: Tensor, x: Tensor) -> Tensor:
        x = self.refine(x * (1 + self.gate(stretch(error, x))))
        return x * self.channels(x.mean((2, 3))[:, None]).sigmoid().mT[..., None]


def _normed_separable(inputs: int, outputs: int, size: int, activation: nn.Module) -> nn.Sequential:
    depthwise = nn.Conv2d(inputs, inputs, size, padding=size // 2, groups=inputs)
    return nn.Sequential(depthwise, nn.GroupNorm(NORM_GROUPS, inputs), nn.Conv2d(inputs, outputs, 1), activation)
