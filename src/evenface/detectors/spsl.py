"""Liu, Li, Zhou, Chen, He, Xue, Zhang and Yu, Spatial-Phase Shallow Learning, CVPR 2021."""

import torch
from torch import Tensor

from evenface.detectors.base import DETECTORS, Build
from evenface.detectors.two_class import TwoClassDetector
from evenface.layers.blocks import replace_kernel


def phase_image(x: Tensor) -> Tensor:
    """N×1×H×W: the grey image with every frequency's amplitude set to 1."""
    real, imaginary = torch.view_as_real(torch.fft.fft2(x.float().mean(1, keepdim=True))).unbind(-1)
    # An absent frequency has the angle 0. Real arithmetic here is what ONNX and the compiler can take.
    real = torch.where(real.square() + imaginary.square() > 1e-20, real, 1.0)
    amplitude = (real.square() + imaginary.square()).sqrt()
    unit = torch.view_as_complex(torch.stack([real / amplitude, imaginary / amplitude], -1))
    return torch.view_as_real(torch.fft.ifft2(unit))[..., 0]


@DETECTORS.register("spsl")
class Spsl(TwoClassDetector):
    """Reads a phase-only image as a fourth channel, since up-sampling leaves traces in the phase."""

    def __init__(self, build: Build) -> None:
        super().__init__(build)
        replace_kernel(self.first_layer(), self.first_layer().weight.mean(1, keepdim=True).repeat(1, 4, 1, 1))

    def front_end(self, images: Tensor) -> Tensor:
        x = self.normalise(images)
        return torch.cat([x, phase_image(x)], 1)
