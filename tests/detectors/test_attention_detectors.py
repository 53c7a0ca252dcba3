"""MultiAtt, Add-Net, ITA-SIA and DisGRL."""

import math
from itertools import product

import pytest
import torch
from helpers.batches import make_batch, take_step
from helpers.networks import settled, tiny_detector
from hypothesis import given
from hypothesis import strategies as st

from evenface.addons.objective import Objective
from evenface.detectors.ita_sia import self_information
from evenface.detectors.multiatt import AttentionMaps, blend_weights, regional_independence


@torch.no_grad()
def test_attention_is_positive_inside_and_zero_on_the_border():
    maps = AttentionMaps(8, 4, side=24)(torch.randn(2, 8, 24, 24))
    assert (maps[..., 2:-2, 2:-2] > 0).all()
    assert maps.count_nonzero() == 2 * 4 * 20 * 20


def test_centres_move_only_after_a_step_with_genuine_faces():
    objective = Objective(tiny_detector("multiatt"), [])
    optimizer, centres = torch.optim.SGD(objective.parameters(), lr=0.01), objective.detector.centres
    objective.eval().detector(make_batch(2).images)
    take_step(objective.train(), optimizer, make_batch(labels=[1, 1]))
    assert not centres.any()
    take_step(objective, optimizer, make_batch(labels=[0, 1]))
    # One unit vector in a batch of two, at the rate 0.05.
    torch.testing.assert_close(centres.norm(dim=1), torch.full((4,), 0.025))


def test_regional_independence_by_hand():
    regions = torch.tensor([[[1.0, 0], [0, 1]], [[0.25, 0], [0, 0.55]]])
    loss, centres = regional_independence(regions, torch.tensor([0, 1]), torch.zeros(2, 2), torch.tensor(0.5))
    torch.testing.assert_close(centres, 0.25 * torch.eye(2))
    real, fake, between = 0.75 * math.sqrt(2) - 0.2, 0.8 - 0.3, 0.8 - 0.25 * math.sqrt(2)
    assert loss == pytest.approx((real + fake) / 2 + between / (2 * 0.5))


@given(st.floats(0.4, 0.6), st.floats(3, 5))
def test_degradation_is_zero_without_attention_and_grows_with_it(threshold, sharpness):
    weights = blend_weights(torch.linspace(0, 1, 9), torch.tensor(threshold), torch.tensor(sharpness))
    assert weights[0] == pytest.approx(0, abs=1e-6)
    assert (weights.diff() > 0).all() and weights[-1] < 1


@torch.no_grad()
def test_add_net_with_a_mask_of_ones_is_its_backbone():
    images = make_batch(2).images
    detector = settled(tiny_detector("add-net"), images)
    detector.mask.fill_(1)
    torch.testing.assert_close(detector.run(images).features, detector.backbone(2 * images - 1))


@torch.no_grad()
def test_add_net_ignores_pixels_outside_its_mask():
    images = make_batch(2).images
    detector = settled(tiny_detector("add-net"), images)
    outside = detector.mask == 0
    assert outside.float().mean() > 0.2
    assert detector(torch.where(outside, 1 - images, images)).equal(detector(images))
    assert not detector(torch.where(outside, images, 1 - images)).allclose(detector(images))


@pytest.mark.parametrize(
    ("window", "mouth", "cheek"), [({}, (96, 64), (78, 43)), ({"x": 96, "y": 128, "side": 192}, (106, 64), (70, 22))]
)
def test_add_nets_mask_follows_the_window(window, mouth, cheek):
    mask = tiny_detector("add-net", image_size=128, window=window).mask[0, 0]
    assert mask[mouth] == pytest.approx(1, abs=0.02)
    assert mask[cheek] == pytest.approx(0.5, abs=0.02)


def test_self_information_equals_a_loop_and_its_weights_carry_no_gradient():
    x = torch.randn(2, 7, 3, 4, generator=torch.Generator().manual_seed(0))
    delta = torch.zeros_like(x)
    for n, c, i, j in product(*map(range, x.shape)):
        box = x[n, c, max(i - 1, 0) : i + 2, max(j - 1, 0) : j + 2].sum()
        across = sum(x[n, c, i, j] - x[n, (c + step) % 7, i, j] for step in range(1, 6))
        delta[n, c, i, j] = abs(9 * x[n, c, i, j] - box) + 0.5 * abs(across)
    u = torch.stack([image / (2 * image.mean()) for image in delta])
    weights = (1 + u.sigmoid()) * (1 + (-torch.log(torch.exp(-u) + 0.1)).mean((2, 3), keepdim=True))

    weighted, surprise = self_information(x.requires_grad_())
    torch.testing.assert_close((weighted, surprise), (x * weights, u))
    torch.testing.assert_close(torch.autograd.grad(weighted.sum(), x)[0], weights)


@torch.no_grad()
def test_disgrl_rebuilds_genuine_faces_only():
    detector = tiny_detector("disgrl").eval()
    mixed = make_batch(labels=[0, 0, 1])
    output = detector.training_pass(mixed)
    assert output.reconstruction.shape == mixed.images.shape
    genuine = detector.training_pass(mixed.take(slice(2))).terms["reconstruction"]
    assert genuine > 0
    torch.testing.assert_close(output.terms["reconstruction"], genuine)
    assert detector.training_pass(mixed.take(slice(2, 3))).terms["reconstruction"] == 0
