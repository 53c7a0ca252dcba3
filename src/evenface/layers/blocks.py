"""Small pieces that several networks are made of."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class FakeMinusReal(nn.Module):
    """N×2 class logits as N×1. The binary cross-entropy of the difference is the two-class cross-entropy."""

    def forward(self, classes: Tensor) -> Tensor:
        return classes[:, 1:].float() - classes[:, :1].float()


def two_class_head(width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, 2), FakeMinusReal())


def conv_norm_relu(
    inputs: int, outputs: int, size: int = 1, *, stride: int = 1, padded: bool = True, bias: bool = True
) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2 if padded else 0, bias=bias)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def stretch(maps: Tensor, like: Tensor) -> Tensor:
    """`maps` at the height and width of `like`, with the corners aligned."""
    return F.interpolate(maps, like.shape[-2:], mode="bilinear", align_corners=True)


def replace_kernel(convolution: nn.Conv2d, kernel: Tensor) -> None:
    """Make a convolution read as many channels as `kernel` has."""
    convolution.weight = nn.Parameter(kernel.detach().contiguous())
    convolution.in_channels = kernel.shape[1]


def full_precision(x: Tensor) -> torch.autocast:
    """A context in which float32 stays float32, for sums that would drown in bfloat16's rounding."""
    return torch.autocast(x.device.type, enabled=False)
