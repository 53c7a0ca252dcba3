from dataclasses import replace

import pytest
import torch
from helpers.methods import first_pass, small_batch, tiny
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import find_objects
from torch.testing import assert_close

from evenface.addons.rfm import boxes_over_peaks, sensitivity
from evenface.detectors.base import Output


@pytest.mark.parametrize(("second", "value"), [([7.0, 0], 0), ([0, 3.0], 1), ([-0.5, 0], 4)])
def test_cores_term_depends_on_the_angle_alone(second, value):
    output = Output(torch.zeros(2), torch.tensor([[2.0, 0], second]))
    assert tiny("core").addons["core"].terms(None, output, None)["consistency"].item() == pytest.approx(value)


def test_core_classifies_both_views_and_compares_each_image_with_its_own():
    objective, batch = tiny("core").eval(), small_batch()
    _, loss = first_pass(objective, batch)
    first, second = (
        objective.detector.training_pass(replace(batch, images=view)) for view in (batch.images, batch.views)
    )
    assert_close(loss.terms["classification"], (first.losses.mean() + second.losses.mean()) / 2)
    expected = (1 - torch.cosine_similarity(first.features, second.features)).square().mean()
    assert_close(loss.terms["consistency"], expected, rtol=0.05, atol=0)


def test_dag_and_daw_reduce_with_their_published_shares():
    losses = torch.tensor([1.0, 2, 3, 4, 5, 1])
    batch = replace(small_batch(size=6), groups=torch.tensor([0, 0, 0, 0, 0, 1]))
    assert tiny("dag-fdd").addons["dag-fdd"].reduce(losses[:5], batch, None).item() == pytest.approx(4.2)
    assert tiny("daw-fdd").addons["daw-fdd"].reduce(losses, batch, None).item() == pytest.approx(29 / 9)


@given(st.integers(0, 2**31), st.integers(1, 20))
def test_an_rfm_box_holds_the_most_sensitive_pixel(seed, longest):
    torch.manual_seed(seed)
    maps = torch.rand(4, 9, 13)
    for values, box in zip(maps, boxes_over_peaks(maps, 1, longest), strict=True):
        assert values[box].max() == values.max()
        inside = box[find_objects(box.int().numpy())[0]]
        assert inside.all() and max(inside.shape) <= longest


def test_each_rfm_box_takes_the_highest_pixel_left():
    maps = torch.randperm(60).view(1, 6, 10).float()
    assert sorted(maps[boxes_over_peaks(maps, 3, 1)].tolist()) == [57, 58, 59]


def test_rfm_erases_the_peak_with_noise_and_leaves_the_network_as_it_was():
    objective, batch = tiny("rfm"), small_batch()
    before = {name: value.clone() for name, value in objective.state_dict().items()}
    erased = objective.begin_step(batch, 0).images
    assert_close(objective.state_dict(), before, rtol=0, atol=0)
    assert all(module.training for module in objective.modules())
    assert all(parameter.grad is None for parameter in objective.parameters())

    maps = sensitivity(batch, objective)
    image = batch.images[:1].clone().requires_grad_()
    objective.detector.eval()(image).backward()
    assert_close(maps[0], image.grad[0].abs().amax(0) / 4)
    changed = (erased != batch.images).any(1)
    assert changed.flatten(1).gather(1, maps.flatten(1).argmax(1, keepdim=True)).all()
    assert changed.sum((1, 2)).max() <= 3 * 17 * 17
    assert 0.95 < objective.detector.normalise(erased).movedim(1, -1)[changed].abs().max() <= 1


def test_rfm_floods_its_loss():
    assert tiny("rfm").addons["rfm"].reduce(torch.tensor([0, 0.02]), None, None).item() == pytest.approx(0.07)
