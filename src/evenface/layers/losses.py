"""Pieces of losses over part of a batch, with static shapes."""

import torch
import torch.nn.functional as F
from torch import Tensor


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """The mean of the values that `mask` marks; 0 if it marks none."""
    return torch.where(mask, values, 0).sum() / mask.sum().clamp(min=1)


def squared_errors(a: Tensor, b: Tensor) -> Tensor:
    """Each image's mean squared error, in float32."""
    return (a.float() - b.float()).square().flatten(1).mean(1)


def flooded(loss: Tensor, level: float) -> Tensor:
    """The loss mirrored at `level`, so that training hovers there instead of reaching 0."""
    return (loss - level).abs() + level


def pooled_similarities(maps: Tensor) -> Tensor:
    """N×N: (1 + cos)/2 between the maps' means over space."""
    pooled = maps.mean((2, 3), dtype=torch.float32)
    return (1 + F.cosine_similarity(pooled[:, None], pooled[None], dim=2)) / 2


def real_pair_gap(values: Tensor, labels: Tensor) -> Tensor:
    """The mean of N×N `values` over real–real pairs, less their mean over real–fake pairs."""
    real = labels == 0
    others = ~torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    return masked_mean(values, real[:, None] & real & others) - masked_mean(values, real[:, None] & ~real)
