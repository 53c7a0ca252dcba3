"""A convolutional backbone as a chain of layers that can be run a part at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from math import log2

import torch
from timm.models import EfficientNet, ResNet
from timm.models.xception import Xception
from torch import Tensor, nn

from evenface.layers.modes import evaluating

CHAINS = (Xception, ResNet, EfficientNet)
"""The families whose children, in order, are the whole of `forward_features`."""
PROBE_SIDE = 128


@dataclass(frozen=True)
class Link:
    name: str
    width: int
    stride: int


@torch.no_grad()
def chain(backbone: nn.Module) -> list[Link]:
    """The layers before the pooling, each with the width and stride of its output."""
    x = next(backbone.parameters()).new_zeros(1, 3, PROBE_SIDE, PROBE_SIDE)
    links = []
    with evaluating(backbone):
        for name in takewhile(lambda name: name != "global_pool", _layer_names(backbone)):
            x = backbone.get_submodule(name)(x)
            links.append(Link(name, x.shape[1], 2 ** round(log2(PROBE_SIDE / x.shape[2]))))
    return links


def run_links(backbone: nn.Module, links: Sequence[Link], x: Tensor) -> Tensor:
    for link in links:
        x = backbone.get_submodule(link.name)(x)
    return x


def _layer_names(module: nn.Module, prefix: str = "") -> Iterator[str]:
    for name, child in module.named_children():
        if isinstance(child, nn.Sequential):
            yield from _layer_names(child, f"{prefix}{name}.")
        else:
            yield prefix + name
