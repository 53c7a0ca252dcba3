"""Projected gradient descent: the worst that someone who has the model can do with a faint pattern."""

import torch
from torch import Tensor, nn

EPSILON = 8 / 255
STEP = 2 / 255
STEPS = 10


def attack(network: nn.Module, images: Tensor, fake: Tensor) -> Tensor:
    """Images in [0, 1], each moved by at most `EPSILON` towards the wrong verdict."""
    direction = torch.where(fake, -STEP, STEP).view(-1, 1, 1, 1)
    low, high = (images - EPSILON).clamp(min=0), (images + EPSILON).clamp(max=1)
    for _ in range(STEPS):
        with torch.enable_grad():
            images = images.detach().requires_grad_()
            # The logit's own gradient: a loss's would vanish where the network is sure.
            (gradient,) = torch.autograd.grad(network(images).sum(), images)
        images = (images.detach() + direction * gradient.sign()).clamp(low, high)
    return images
