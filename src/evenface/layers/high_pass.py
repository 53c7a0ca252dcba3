"""Three fixed high-pass kernels from steganalysis (the spatial rich model), which leave an image's noise."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from evenface.layers.blocks import full_precision

LIMIT = 3.0


def high_pass_kernels() -> Tensor:
    """3×1×5×5: the 3×3 square, the 5×5 square and the horizontal second difference."""
    line = torch.tensor([0.0, 1, -2, 1, 0])
    centre = torch.tensor([0.0, 0, 1, 0, 0])
    top = torch.tensor([[-1.0, 2, -2, 2, -1], [2, -6, 8, -6, 2], [-2, 8, -12, 8, -2]])
    square = torch.cat([top, top[:2].flip(0)])
    return torch.stack([-line.outer(line) / 4, square / 12, centre.outer(line) / 2])[:, None]


class HighPass(nn.Module):
    """Each of `channels` channels through three kernels, clamped."""

    kernels: Tensor

    def __init__(self, channels: int = 1) -> None:
        super().__init__()
        # With several channels most meet one kernel three times. The published figures come from this order.
        self.register_buffer("kernels", high_pass_kernels().repeat_interleave(channels, 0), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return F.conv2d(x, self.kernels, padding=2, groups=len(self.kernels) // 3).clamp(-LIMIT, LIMIT)


class NoiseResidual(HighPass):
    """Three channels: each kernel's response to the sum of an image's channels."""

    def forward(self, x: Tensor) -> Tensor:
        # The response is about as small as bfloat16's rounding of the image.
        with full_precision(x):
            return super().forward(x.float().sum(1, keepdim=True))
