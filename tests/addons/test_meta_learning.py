from dataclasses import replace

import pytest
import torch
from helpers.batches import take_step
from helpers.methods import bowl, first_pass, sgd, small_batch, tiny, trained
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from evenface.detectors.base import Output


def pairs_of(methods, **options):
    return replace(small_batch(size=2 * len(methods), **options), methods=torch.tensor([0] * len(methods) + methods))


@pytest.mark.parametrize(("first_order", "gradient"), [(False, 2.72), (True, 2.8)])
def test_mldgs_gradient_on_two_quadratics(first_order, gradient):
    objective = bowl([2.0], mldg={"inner_lr": 0.1, "first_order": first_order})
    batch = objective.begin_step(pairs_of([1, 2, 3]), 0)
    held_out = (batch.methods[3:] == batch.shared["held_out"]).repeat(2)
    batch = replace(batch, images=held_out.float().view(6, 1, 1, 1))
    assert objective.gradients(batch)["detector.theta"].item() == pytest.approx(gradient)
    assert objective.detector.theta.item() == 2
    assert objective.first.terms["meta-test"].item() == pytest.approx(0.8**2 / 2)


@given(st.lists(st.integers(1, 3), min_size=2, max_size=9).filter(lambda m: len(set(m)) > 1), st.integers(0, 99))
def test_mldg_holds_out_one_method_of_the_batch(methods, seed):
    objective = bowl([0.0], mldg={})
    batch = objective.begin_step(pairs_of(methods), seed)
    train, test = (batch.take(rows) for rows in objective.addons["mldg"].split(batch))
    assert len(set(test.methods.tolist())) == 2
    assert set(train.methods.tolist()) & set(test.methods.tolist()) == {0}
    assert len(train) + len(test) == len(batch)
    for part in train, test:
        assert part.labels.tolist() == [0] * (len(part) // 2) + [1] * (len(part) // 2)


def test_mldg_holds_out_each_method_in_time():
    objective, batch = bowl([0.0], mldg={}), pairs_of([1, 1, 2, 3])
    assert {objective.begin_step(batch, seed).shared["held_out"].item() for seed in range(30)} == {1, 2, 3}


@pytest.mark.parametrize(("step", "held_out"), [(0, 1), (1, 1), (2, 2), (4, 3), (6, 1)])
def test_ltw_tests_each_images_partner_and_never_trains_on_the_epochs_method(step, held_out):
    batch = pairs_of([1, 2, 3, 2], step=step)
    train, test = (batch.take(rows) for rows in tiny("ltw").addons["ltw"].split(batch))
    assert set(train.methods.tolist()) == {0, 1, 2, 3} - {held_out}
    assert set(test.methods.tolist()) == {0, held_out}
    assert torch.equal(train.sources, test.sources)
    assert torch.equal(train.labels, 1 - test.labels)


@pytest.mark.parametrize(("inner_lr", "learns"), [(1e-3, True), (0, False)])
def test_ltws_weight_network_learns_through_the_trial_step_alone(inner_lr, learns):
    objective = tiny("ltw", {"addons.ltw.inner_lr": inner_lr})
    gradients = objective.gradients(objective.begin_step(small_batch(), 0))
    assert gradients["addons.ltw.weigher.0.0.weight"].any() == learns
    assert gradients["detector.head.weight"].any()


def test_ltw_weights_each_loss_by_one_plus_its_weight():
    objective = tiny("ltw").eval()
    loss = first_pass(objective, small_batch())[1]
    weights = objective.addons["ltw"].weigher(loss.output.feature_map)[:, 0]
    assert_close(loss.terms["classification"], loss.output.losses.mean() + (weights * loss.output.losses).mean())


def test_ltws_centre_is_the_mean_of_all_reals_seen():
    ltw, batch = tiny("ltw").addons["ltw"], small_batch(labels=[0, 1])
    ltw.after_step(batch, Output(torch.tensor([0.1, 0.5]).logit(), None), None)
    term = ltw.terms(batch, Output(torch.tensor([0.3, 0.9]).logit(), None), None)["compact"]
    assert term.item() == pytest.approx(0.01 * (0.1**2 - 0.7**2))


def test_ltws_trial_step_shrinks_with_the_schedule():
    rates = [tiny("ltw").addons["ltw"].inner_lr(small_batch(step=step)).item() for step in (9, 10)]
    assert rates == pytest.approx([1e-3, 1e-4])


def test_inference_ignores_ltws_weight_network():
    assert trained(tiny("ltw"), 1).model_tensors().keys() == tiny("ori").model_tensors().keys()


def test_second_order_gradients_pass_through_attention():
    objective = tiny("mldg", backbone="test_vit")
    assert take_step(objective, sgd(objective), small_batch()).total.isfinite()
