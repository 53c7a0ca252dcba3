from dataclasses import replace

import pytest
import torch
from helpers.batches import take_step
from helpers.methods import bowl, sgd, small_batch, tiny, trained
from torch.testing import assert_close


def test_a_step_on_a_quadratic():
    # At (3, 4) the gradient is (3, 4). Half a unit uphill, at (3.3, 4.4), it is (3.3, 4.4).
    objective = bowl([3.0, 4.0], sam={"radius": 0.5})
    take_step(objective, sgd(objective, 0.1), replace(small_batch(), images=torch.zeros(8, 3, 1, 1)))
    assert objective.detector.theta.tolist() == pytest.approx([2.67, 3.56])


def test_at_a_minimum_nothing_moves():
    objective = bowl([0.0], sam={})
    take_step(objective, sgd(objective), replace(small_batch(), images=torch.zeros(8, 3, 1, 1)))
    assert objective.detector.theta.tolist() == [0]


def test_with_radius_0_it_is_the_base_optimiser():
    # So both passes share their references, mask, patch orders, partners and dropout, and state moves once.
    with_sam, without = (trained(tiny("fair-cdn", {"addons.sam": sam})) for sam in ({"radius": 0}, False))
    assert_close(with_sam.state_dict(), without.state_dict(), rtol=0, atol=0)


def test_the_second_pass_leaves_weights_and_batch_norm_statistics_alone():
    with_sam, without = tiny("ori", addons={"sam": {"radius": 5}}), tiny("ori")
    for objective in with_sam, without:
        objective.gradients(objective.begin_step(small_batch(), 0))
    assert_close(with_sam.state_dict(), without.state_dict(), rtol=0, atol=0)
