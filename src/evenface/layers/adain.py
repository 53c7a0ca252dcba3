"""Adaptive instance normalisation: one map's features with another's channel statistics."""

import torch
from torch import Tensor


def channel_statistics(x: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and deviation over the positions of an N×C×… map, in float32 and ready to broadcast."""
    space = tuple(range(2, x.ndim))
    x = x.float()
    mean = x.mean(space, keepdim=True)
    # Several times quicker on a processor than `var_mean`.
    variance = (x - mean).square().sum(space, keepdim=True) / max(x[0, 0].numel() - 1, 1)
    return mean, (variance + 1e-5).sqrt()


def move_statistics(x: Tensor, old: tuple[Tensor, Tensor], new: tuple[Tensor, Tensor]) -> Tensor:
    """`x`, whose mean and deviation are `old`, with the `new` ones instead."""
    scale = new[1] / old[1]
    return torch.addcmul(new[0] - old[0] * scale, x.float(), scale).to(x.dtype)


def adain(x: Tensor, style: Tensor) -> Tensor:
    """Every channel of `x` with the mean and deviation of the same channel of `style`."""
    return move_statistics(x, channel_statistics(x), channel_statistics(style))
