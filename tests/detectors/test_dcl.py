import math
from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
from helpers.batches import make_batch, take_step
from helpers.networks import tiny_detector
from hypothesis import given
from hypothesis import strategies as st

from evenface.addons.objective import Objective
from evenface.detectors.dcl import HardKeys, within_image_losses
from evenface.layers.high_pass import NoiseResidual


def test_the_key_encoder_has_no_gradient_and_closes_a_thousandth_of_the_gap():
    objective = Objective(tiny_detector("dcl"), [])
    leader, follower = objective.detector.embedding.weight, objective.detector.key_encoder.copy.embedding.weight
    assert not any("key_encoder" in name for name in objective.trainable())
    before = follower.clone()
    take_step(objective, torch.optim.SGD(objective.trainable().values(), lr=1), make_batch(4, step=10))
    assert (leader - before).abs().max() > 0.01
    torch.testing.assert_close(follower, before + 0.001 * (leader - before), atol=1e-7, rtol=1e-6)


@given(st.lists(st.lists(st.integers(0, 1), min_size=1, max_size=14), min_size=1, max_size=4))
def test_each_queue_receives_up_to_five_keys_of_its_own_class(batches):
    memory = HardKeys(length=7, width=2)
    memory.queues.zero_()
    for labels in map(torch.tensor, batches):
        memory.add(torch.eye(2)[labels], labels)
    for label in (0, 1):
        entered = sum(min(5, labels.count(label)) for labels in batches)
        assert memory.queues[label].sum(0).tolist() == (min(7, entered) * torch.eye(2)[label]).tolist()


def test_the_keys_nearest_the_other_class_enter():
    memory, angles = HardKeys(length=5, width=2), torch.tensor([0.6, 0.0, 0.3, 0.5, 0.1, 0.2, 0.4, 1.5])
    keys = torch.stack([angles.cos(), angles.sin()], 1)
    memory.add(keys, torch.tensor([0] * 7 + [1]))
    torch.testing.assert_close(memory.queues[0], keys[[0, 3, 6, 2, 5]])
    torch.testing.assert_close(memory.prototypes, 0.1 * torch.stack([keys[:7].mean(0), keys[7]]))


def test_a_query_is_contrasted_with_the_other_classs_queue():
    memory = HardKeys(length=5, width=2)
    memory.queues.copy_(torch.eye(2)[:, None])
    query = torch.tensor([[1.0, 0]])
    assert memory.contrast(query, query, torch.tensor([0]), 0.5) == pytest.approx(math.log(1 + 5 * math.exp(-2)))
    assert memory.contrast(query, query, torch.tensor([1]), 0.5) == pytest.approx(math.log(6))


def test_within_image_losses_equal_plain_sums_and_skip_what_has_no_pairs():
    maps = torch.randn(3, 4, 2, 2, generator=torch.Generator().manual_seed(0))
    masks = torch.tensor([[0.0, 0, 0, 0], [0, 0, 0.005, 1], [1, 1, 1, 1]]).view(3, 1, 2, 2)
    labels = torch.tensor([0, 1, 1])

    def energy(image, rows, columns):
        cells = F.normalize(maps[image].flatten(1).T)
        return sum(math.exp(cells[i] @ cells[j] / 0.5) for i in rows for j in columns)

    alike, unlike = energy(1, [0, 1], [0, 1]), energy(1, [3], [0, 1])
    expected = -math.log(alike / (alike + unlike)), -math.log(energy(0, range(4), range(4)))
    assert within_image_losses(maps, masks, labels, 0.5) == pytest.approx(expected, rel=1e-5)
    assert within_image_losses(maps[2:], masks[2:], labels[2:], 0.5) == (0, 0)


@pytest.mark.parametrize("side", [63, 65])
def test_the_mask_moves_with_the_querys_tiles(side):
    detector = tiny_detector("dcl", image_size=side, network={"residual": 0, "tiles": 1})
    batch = make_batch(4, side)
    batch = replace(batch, masks=batch.images[:, :1])
    draws = detector.prepare_batch(batch).draws
    assert not draws["dcl_queries"].equal(batch.images)
    assert draws["dcl_masks"].equal(draws["dcl_queries"][:, :1])
    assert draws["dcl_keys"].equal(batch.views)


def test_both_views_get_their_residual():
    batch = make_batch(2)
    draws = tiny_detector("dcl", network={"residual": 1, "tiles": 0}).prepare_batch(batch).draws
    for name, view in (("dcl_queries", 2 * batch.images - 1), ("dcl_keys", 2 * batch.views - 1)):
        torch.testing.assert_close(2 * draws[name] - 1, view + NoiseResidual()(view)[:, [2, 0, 1]])


def test_in_the_first_tenth_of_the_run_the_backbone_learns_from_cross_entropy_alone():
    detector = tiny_detector("dcl").eval()
    batch = detector.prepare_batch(make_batch(4))
    early, late = (detector.training_pass(batch.with_shared(step=torch.tensor(step))) for step in (1, 2))
    weights = [detector.first_layer().weight, detector.embedding.weight]
    for output, reached in ((early, [False, True]), (late, [True, True])):
        assert [gradient.any() for gradient in torch.autograd.grad(sum(output.terms.values()), weights)] == reached
    torch.testing.assert_close(late.losses, early.losses / 2)
