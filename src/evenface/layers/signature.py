"""What is left of an image once its content is taken out, and the fairness loss built on that.

Images are N×3×H×W in [−1, 1]. Results are float32, and no image affects another's.
"""

from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import Literal

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from evenface.layers.blocks import full_precision

Step = Literal["shuffle", "residual", "spectrum"]
Denoiser = Callable[[Tensor], Tensor]
Orders = Callable[[Tensor, int], Tensor]
"""Given the images and a number of patches, one permutation for each image."""

STEPS: tuple[Step, ...] = ("shuffle", "residual", "spectrum")
PATCH = 32
# The authors scale each batch's spectra to a maximum of 255, which comes to this factor on face crops.
SPECTRUM_SCALE = 2.2


def drawn_orders(images: Tensor, patches: int) -> Tensor:
    return torch.rand(len(images), patches, device=images.device).argsort(1)


def seeded_orders(images: Tensor, patches: int) -> Tensor:
    """Orders that depend on each image's 8-bit pixels alone. It reads them on the host: not for training."""
    pixels = ((images.detach().float() + 1) * 127.5).round().to("cpu", torch.uint8).contiguous().numpy()
    seeds = [int.from_bytes(sha256(image.data).digest()) for image in pixels]
    orders = np.stack([np.random.default_rng(seed).permutation(patches) for seed in seeds])
    return torch.from_numpy(orders).to(images.device)


def gaussian_denoiser(images: Tensor) -> Tensor:
    """A 3×3 Gaussian with σ = 1 and zero padding."""
    taps = (-torch.arange(-1.0, 2.0, device=images.device).square() / 2).softmax(0)
    channels = images.shape[1]
    return F.conv2d(images, taps.outer(taps).expand(channels, 1, 3, 3), padding=1, groups=channels)


def signature_maps(
    images: Tensor,
    steps: Sequence[Step] = STEPS,
    *,
    patch: int = PATCH,
    denoiser: Denoiser = gaussian_denoiser,
    orders: Orders = drawn_orders,
    transform: Callable[[Tensor], Tensor] = torch.fft.rfft2,
) -> Tensor:
    """The images after each of `steps` in turn."""
    maps = images.float()
    with full_precision(images):
        for step in steps:
            if step == "shuffle":
                patches = _cut(maps, patch)
                maps = _join(patches, orders(images, patches.shape[1] * patches.shape[2]))
            elif step == "residual":
                maps = maps - denoiser(maps)
            else:
                maps = SPECTRUM_SCALE * 20 * transform(maps).abs().log1p()
    return maps


@torch.no_grad()
def signatures(
    images: Tensor,
    steps: Sequence[Step] = STEPS,
    *,
    patch: int = PATCH,
    denoiser: Denoiser = gaussian_denoiser,
    seeded: bool = False,
) -> Tensor:
    """N×D. With no steps, the pixels. Patch orders are drawn, or `seeded` from each image's pixels."""
    orders = seeded_orders if seeded else drawn_orders
    return signature_maps(images, steps, patch=patch, denoiser=denoiser, orders=orders).flatten(1)


@torch.no_grad()
def averaged_signatures(images: Tensor, *, patch: int = PATCH, denoiser: Denoiser = gaussian_denoiser) -> Tensor:
    """N×D: the logarithm of the residual's power spectrum, averaged over patches. Nothing in it is random."""
    spectra = torch.fft.rfft2(_cut(signature_maps(images, ["residual"], denoiser=denoiser), patch))
    power = spectra.real.square() + spectra.imag.square()
    return (power.mean((1, 2)) + 1e-6).log().flatten(1)


def pair_distances(rows: Tensor) -> Tensor:
    """N×N Euclidean distances."""
    centred = rows - rows.mean(0)  # or the large part that all signatures share would cost precision
    return torch.cdist(centred, centred, compute_mode="use_mm_for_euclid_dist")


def pair_hinges(logits: Tensor, distances: Tensor, tau: float) -> Tensor:
    """N×N: by how much each pair's logits lie further apart than `tau` times their distance."""
    return ((logits[:, None] - logits).abs() - tau * distances).relu()


def pairwise_hinge(logits: Tensor, distances: Tensor, tau: float) -> Tensor:
    """The individual-fairness loss: the mean of `pair_hinges` over the batch's pairs; 0 for one image."""
    count = len(logits)
    return pair_hinges(logits, distances, tau).sum() / max(count * (count - 1), 1)


def _cut(maps: Tensor, patch: int) -> Tensor:
    """N×rows×columns×C×P×P, after reflecting the edges to a whole number of patches."""
    height, width = maps.shape[2:]
    patch = min(patch, height, width)
    if height % patch or width % patch:
        maps = F.pad(maps, (0, -width % patch, 0, -height % patch), mode="reflect")
    return maps.unflatten(3, (-1, patch)).unflatten(2, (-1, patch)).permute(0, 2, 4, 1, 3, 5)


def _join(patches: Tensor, orders: Tensor) -> Tensor:
    """Maps made of `_cut`'s patches, each image's in its own order."""
    count, rows, columns = patches.shape[:3]
    images = torch.arange(count, device=patches.device)[:, None]
    moved = patches[images, orders // columns, orders % columns].unflatten(1, (rows, columns))
    return moved.permute(0, 3, 1, 4, 2, 5).flatten(4).flatten(2, 3)
