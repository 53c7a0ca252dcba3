"""Backbones for the detectors that have several, or that work between one's layers."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import torch
from torch import nn

from evenface.detectors.base import Build
from evenface.layers.modes import evaluating
from evenface.layers.stages import CHAINS, Link, chain, run_links
from evenface.support.errors import UsageError


def encoder(build: Build, *, extra: bool = False) -> Any:
    """The recipe's backbone, an Xception without its last ReLU.

    An `init` model may not hold an `extra` one, so that starts from the pretrained weights all the same.
    """
    if extra:
        build = replace(build, recipe=build.recipe.model_copy(update={"init": None}))
    backbone = build.backbone()
    if hasattr(backbone, "act4"):
        backbone.act4 = nn.Identity()
    return backbone


def layers_of(backbone: nn.Module, build: Build) -> tuple[list[Link], dict[int, range]]:
    """The backbone's layers, and for each stride the cuts that follow a layer with an output at that stride."""
    links = chain(backbone) if isinstance(backbone, CHAINS) else []
    strides = [link.stride for link in links]
    if not {2, 4, 8, 16} <= set(strides):
        raise UsageError(
            f"{build.recipe.detector} can't be built on {build.recipe.backbone}: it works between the layers of an "
            "Xception, ResNet or EfficientNet with maps at strides 2, 4, 8 and 16."
        )
    return links, {s: range(strides.index(s) + 1, strides.index(s) + 1 + strides.count(s)) for s in strides}


def cut_at(links: list[Link], *cuts: int) -> list[list[Link]]:
    """The layers before, between and after the cuts."""
    return [links[start:end] for start, end in pairwise((0, *cuts, len(links)))]


@torch.no_grad()
def side_after(backbone: nn.Module, links: list[Link], image_size: int) -> int:
    """The side of the map that the first layers give. A batch of no images costs nothing."""
    with evaluating(backbone):
        return run_links(backbone, links, torch.zeros(0, 3, image_size, image_size)).shape[2]
