from dataclasses import replace
from itertools import product

import pytest
import torch
import torch.nn.functional as F
from helpers.batches import take_step
from helpers.methods import first_pass, sgd, small_batch, tiny, trained
from torch.testing import assert_close

from evenface.addons.objective import Objective

ALL = {"network.alpha": 1}


def test_the_four_losses_are_the_papers():
    objective = trained(tiny("cdn", ALL))
    batch, loss = first_pass(objective, small_batch(labels=[0, 1, 0, 1, 1]))
    follower, reals, partners = objective.detector.follower.copy, [0, 2], [2, 0]
    x, rebuilt, z = 2 * batch.images - 1, 2 * loss.output.reconstruction - 1, loss.output.saved["bottleneck"]
    domain = 0
    for depth in 1, 4:  # the first two convolutions
        for statistic in torch.mean, lambda maps, space: (maps.var(space) + 1e-5).sqrt():
            domain += F.mse_loss(*(statistic(follower[:depth](i), (2, 3)) for i in (rebuilt[reals], x[partners])))

    def distance(i, j):
        return (1 - F.cosine_similarity(z[i].mean((1, 2)), z[j].mean((1, 2)), 0)) / 2

    expected = {
        "denoising": F.mse_loss(rebuilt[reals], x[reals]),
        "intrinsic": F.mse_loss(follower(rebuilt[reals]), z[reals]),
        "domain": domain,
        "boundary": distance(0, 2) - sum(distance(i, j) for i, j in product(reals, [1, 3, 4])) / 6,
    }
    assert_close({name: loss.terms[name] for name in expected}, {k: 0.1 * v for k, v in expected.items()})
    assert_close(
        loss.total, F.binary_cross_entropy_with_logits(loss.output.logits, batch.targets) + 0.1 * sum(expected.values())
    )


def test_relative_errors_ignore_the_scale_of_the_features():
    objective, terms = tiny("cdn", ALL | {"network.relative": True, "network.layers": "second"}), []
    for _ in range(2):
        loss = first_pass(objective, small_batch(labels=[0, 0, 1]))[1]
        terms.append(loss.terms["domain"])
        objective.detector.follower.copy[3].weight *= 10
    assert_close(*terms, rtol=0.01, atol=0)
    z = loss.output.saved["bottleneck"][:2]
    objective.detector.follower.copy[3].weight /= 10
    errors = objective.detector.follower(2 * loss.output.reconstruction[:2] - 1) - z
    assert_close(loss.terms["intrinsic"], 0.1 * (errors.square().sum((1, 2, 3)) / z.square().sum((1, 2, 3))).mean())


def test_only_restyled_reals_are_aligned():
    objective = tiny("cdn", {"network.alpha": 0.3, "network.restyle": "both"})
    chances = torch.tensor([0.9, 0.9, 0.2, 0.9, 0.0, 0.1, 0.1, 0.1])
    loss = objective.loss(objective.begin_step(small_batch(), 0).with_draws(style_chances=chances))
    content = objective.detector.follower(2 * loss.output.reconstruction[2:3] - 1)
    assert_close(loss.terms["intrinsic"], 0.1 * F.mse_loss(content, loss.output.saved["bottleneck"][2:3]))


@pytest.mark.parametrize("restyle", ["real", "both"])
def test_the_fakes_change_none_of_the_reconstruction_losses(restyle):
    objective, batch = tiny("cdn", ALL | {"network.restyle": restyle}).eval(), small_batch()
    other = replace(batch, images=torch.cat([batch.images[:4], 1 - batch.images[4:]]))
    before, after = (first_pass(objective, each)[1].terms for each in (batch, other))
    for name in "denoising", "intrinsic", "domain":
        assert before[name] == after[name] > 0
    assert before["boundary"] != after["boundary"]


@pytest.mark.parametrize("recipe", ["cdn", "fair-cdn"])
def test_the_follower_closes_a_thousandth_of_the_gap_each_step_and_takes_no_gradient(recipe):
    objective = tiny(recipe, ALL)
    follower, leader = objective.detector.follower.copy[0].weight, objective.detector.first_layer().weight
    before = follower.neg_().clone()
    take_step(objective, sgd(objective), small_batch())
    assert_close(follower, before + 0.001 * (leader.detach() - before), atol=1e-6, rtol=0)
    assert not any("follower" in name for name in [*objective.trainable(), *objective.model_tensors()])
    loss = first_pass(objective, small_batch())[1]
    for name in "intrinsic", "domain":
        assert objective.differentiate(loss.terms[name], retain_graph=True)["detector.decoder.image.1.weight"].any()


def test_the_follower_starts_from_the_weights_that_training_starts_from():
    detector = tiny("cdn").detector
    detector.first_layer().weight.data += 1
    Objective(detector, [])
    assert_close(detector.follower.copy[0].weight, detector.first_layer().weight)


@pytest.mark.parametrize("mask_probability", [0, 1])
def test_the_follower_sees_the_encoders_references_and_mask(mask_probability):
    objective = trained(tiny("fair-cdn", {"addons.anchoring.mask_probability": mask_probability}))
    detector, anchoring = objective.detector, objective.addons["anchoring"]
    anchoring.reference_layer.weight.data += 0.1
    for follower in detector.follower, *anchoring.followers:
        follower.restart()
    batch, rows = objective.begin_step(small_batch(seed=9), 0), torch.tensor([5, 0, 2])
    x = detector.front_end(batch.images)
    with objective.passing(batch), detector.follower.rows.holding(rows):
        assert_close(detector.follower.copy[0](x[rows]), detector.first_layer()(x)[rows])


@pytest.mark.parametrize(
    ("labels", "zeros"), [([1, 1, 1], "denoising intrinsic domain boundary"), ([0, 1, 1], "intrinsic domain")]
)
def test_a_term_without_samples_is_zero(labels, zeros):
    terms = first_pass(tiny("cdn", ALL), small_batch(labels=labels))[1].terms
    assert {name for name, value in terms.items() if value == 0} == set(zeros.split())


def test_inference_restyles_nothing_and_neither_does_alpha_0():
    batch, objective = small_batch(), tiny("cdn", ALL).eval()
    restyled = first_pass(objective, batch)[1].output.saved["bottleneck"]
    off = first_pass(tiny("cdn", {"network.alpha": 0}).eval(), batch)[1]
    assert off.terms.keys() == {"classification", "denoising", "boundary"}
    assert_close(objective.detector.run(batch.images).saved["bottleneck"], off.output.saved["bottleneck"])
    assert not torch.equal(restyled[:4], off.output.saved["bottleneck"][:4])
