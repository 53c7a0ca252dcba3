"""Xception's separable convolution."""

from torch import nn


def separable(inputs: int, outputs: int) -> nn.Sequential:
    """A 3×3 depthwise convolution and a 1×1 one, both without bias."""
    return nn.Sequential(
        nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False),
        nn.Conv2d(inputs, outputs, 1, bias=False),
    )
