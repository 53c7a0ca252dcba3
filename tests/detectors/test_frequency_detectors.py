"""F3Net, SPSL and SRM."""

import numpy as np
import pytest
import scipy.fft
import scipy.signal
import torch
import torch.nn.functional as F
from helpers.batches import make_batch
from helpers.networks import tiny_detector, tiny_recipe
from hypothesis import given
from hypothesis import strategies as st

from evenface.detectors.base import Build
from evenface.detectors.f3net import Bands, dct_matrix
from evenface.detectors.spsl import phase_image
from evenface.detectors.srm import CrossAttention
from evenface.layers.backbones import first_convolution
from evenface.layers.high_pass import HighPass, NoiseResidual, high_pass_kernels

KERNELS = [
    np.array([[-1, 2, -1], [2, -4, 2], [-1, 2, -1]]) / 4,
    np.array([[-1, 2, -2, 2, -1], [2, -6, 8, -6, 2], [-2, 8, -12, 8, -2], [2, -6, 8, -6, 2], [-1, 2, -2, 2, -1]]) / 12,
    np.array([[1, -2, 1]]) / 2,
]


def noise(*shape, seed=0):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def plain_kernel():
    torch.manual_seed(0)
    return first_convolution(Build(tiny_recipe("ori")).backbone()).weight


@given(st.integers(16, 299))
def test_dct_is_orthonormal_and_scipys(side):
    matrix = dct_matrix(side)
    torch.testing.assert_close(matrix @ matrix.T, torch.eye(side))
    np.testing.assert_allclose(matrix, scipy.fft.dct(np.eye(side), axis=0, norm="ortho"), atol=1e-6)


@pytest.mark.parametrize(("side", "low", "middle"), [(256, 90, 128), (299, 106, 149)])
@torch.no_grad()
def test_unlearned_bands_split_at_the_published_limits(side, low, middle):
    bands, image = Bands(side), noise(1, 3, side, side)
    bands.offsets.zero_()
    result = bands(image)[0].unflatten(0, (4, 3))
    torch.testing.assert_close(result[3], image[0], atol=1e-4, rtol=0)
    spectrum = scipy.fft.dctn(image[0].numpy(), axes=(1, 2), norm="ortho")
    frequency = np.add.outer(np.arange(side), np.arange(side))
    masks = [frequency <= low, (low <= frequency) & (frequency <= middle), middle <= frequency]
    for band, kept in zip(result[:3], masks, strict=True):
        np.testing.assert_allclose(band, scipy.fft.idctn(spectrum * kept, axes=(1, 2), norm="ortho"), atol=1e-4)


def test_widened_first_layers_start_from_the_backbones_kernel():
    kernel = plain_kernel()
    for copy in tiny_detector("f3net").first_layer().weight.chunk(4, 1):
        torch.testing.assert_close(copy, kernel / 4)
    for channel in tiny_detector("spsl").first_layer().weight.chunk(4, 1):
        torch.testing.assert_close(channel[:, 0], kernel.mean(1))


@given(st.integers(16, 65), st.floats(0.01, 100), st.integers(0, 100))
def test_phase_image_has_unit_energy_and_ignores_contrast(side, factor, seed):
    image = noise(1, 3, side, side, seed=seed)
    phase = phase_image(image)
    assert phase.square().sum() == pytest.approx(1, abs=1e-4)
    torch.testing.assert_close(phase_image(factor * image), phase, atol=1e-4, rtol=0)
    expected = np.fft.ifft2(np.exp(1j * np.angle(np.fft.fft2(image[0].double().mean(0).numpy())))).real
    np.testing.assert_allclose(phase[0, 0], expected, atol=1e-4)


def test_high_pass_leaves_nothing_of_a_constant_image():
    torch.testing.assert_close(high_pass_kernels().sum((1, 2, 3)), torch.zeros(3))
    assert NoiseResidual()(torch.full((1, 3, 9, 9), 0.7))[..., 2:-2, 2:-2].abs().max() < 1e-6


def test_high_pass_applies_the_published_kernels_in_the_published_order():
    def response(channel, kernel):
        return scipy.signal.correlate2d(channel, KERNELS[kernel], mode="same").clip(-3, 3)

    x = noise(1, 3, 12, 12)
    np.testing.assert_allclose(NoiseResidual()(x)[0], [response(x[0].sum(0), k) for k in range(3)], atol=1e-5)
    meetings = [(0, 0), (0, 0), (0, 1), (1, 1), (1, 2), (1, 2)]
    np.testing.assert_allclose(HighPass(2)(x[:, :2])[0], [response(x[0, c], k) for c, k in meetings], atol=1e-5)


@torch.no_grad()
def test_cross_attention_starts_as_the_identity_then_brings_the_other_streams_values():
    block, colour, other = CrossAttention(16, 9), noise(2, 16, 3, 3), noise(2, 16, 3, 3, seed=1)
    torch.testing.assert_close(block(colour, other), (colour, other), atol=0, rtol=0)

    block.gains.copy_(torch.tensor([2.0, 3.0]))
    for mixer, position in zip(block.mixers, (0, 8), strict=True):
        mixer.bias[position] = 100  # every position attends to this one
    first, second = block(colour, other)
    torch.testing.assert_close(first, colour + 2 * block.values[0](other)[..., :1, :1])
    torch.testing.assert_close(second, other + 3 * block.values[1](colour)[..., 2:, 2:])


@torch.no_grad()
def test_srm_loss_is_the_additive_margin_softmax_and_its_score_has_no_margin():
    detector, batch = tiny_detector("srm"), make_batch(4)
    output = detector.training_pass(batch)
    classes = detector.head[0](output.features)
    expected = F.cross_entropy(30 * (classes - 0.45 * F.one_hot(batch.labels)), batch.labels, reduction="none")
    torch.testing.assert_close(output.losses, expected)
    torch.testing.assert_close(output.logits.sigmoid(), classes.softmax(1)[:, 1])
