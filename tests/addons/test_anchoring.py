from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
from helpers.batches import FACTS, take_step
from helpers.methods import SIDE, first_pass, sgd, small_batch, tiny, trained
from torch.testing import assert_close

from evenface.addons.assembly import build_detector, build_objective
from evenface.detectors.base import Build
from evenface.model.weights import restore, snapshot, start_from
from evenface.recipes.loading import load_recipe

NEVER_MASKED = {"addons.anchoring.mask_probability": 0}
ALWAYS_MASKED = {"addons.anchoring.mask_probability": 1}


def recipe_of(name, **settings):
    return load_recipe(name, {"backbone": "test_resnet", "image_size": SIDE, "pretrained": False} | settings)


def anchored_logits(objective, images, references):
    batch = small_batch().with_draws(references=references).with_shared(references_masked=torch.tensor(False))
    with objective.eval().passing(batch):
        return objective.detector(images)


@pytest.mark.parametrize("backbone", ["test_resnet", "test_vit"])
def test_anchored_and_plain_networks_agree_at_the_start(backbone):
    images = small_batch().images
    plain = tiny("ori", backbone=backbone).detector.eval()(images)
    assert_close(anchored_logits(tiny("fair", backbone=backbone), images, torch.rand_like(images)), plain)


@pytest.mark.parametrize("masked", [False, True])
def test_the_first_layer_is_a_convolution_of_the_reference_and_the_difference(masked):
    objective = trained(tiny("fair", ALWAYS_MASKED if masked else NEVER_MASKED, backbone="test_vit"))
    layer, batch = objective.detector.first_layer(), objective.begin_step(small_batch(seed=9), 0)
    x, r = 2 * batch.images - 1, 2 * batch.draws["references"] - 1
    kernels = objective.addons["anchoring"].reference_layer.weight, layer.weight
    assert not torch.equal(*kernels)
    expected = F.conv2d(torch.cat([0 * r if masked else r, x - r], 1), torch.cat(kernels, 1), layer.bias, layer.stride)
    with objective.passing(batch):
        assert_close(layer(x), expected)


@pytest.mark.parametrize(("name", "backbone"), [("fair", "test_vit"), ("fair-cdn", "test_efficientnet")])
def test_the_folded_model_scores_as_the_network_does_with_the_mean_image(name, backbone):
    objective = trained(tiny(name, backbone=backbone))
    objective.addons["anchoring"].reference_layer.weight.data += 0.1
    mean = torch.cat([small_batch(seed=step).images for step in range(2)]).mean(0, keepdim=True)
    images = small_batch(seed=9).images
    contents = snapshot(objective, recipe_of(name, backbone=backbone))
    assert_close(restore(contents)(images), anchored_logits(objective, images, mean.expand_as(images)))
    assert not any(part in key for key in contents.tensors for part in ("previous", "follower", "reference"))


def test_a_run_that_starts_from_an_anchored_model_keeps_its_offset():
    recipe = recipe_of("fair")
    first = snapshot(trained(tiny("fair")), recipe)
    detector = build_detector(Build(recipe, FACTS))
    start_from(detector, recipe, first)
    second = snapshot(build_objective(Build(recipe, FACTS), detector), recipe)
    assert first.tensors["backbone.conv1.0.offset"].abs().max() > 0
    assert_close(second.tensors, first.tensors)


def test_references_are_the_previous_batchs_images_of_other_sources():
    objective, previous = trained(tiny("fair"), 1), small_batch(seed=0)
    for seed in range(5):
        batch = objective.begin_step(small_batch(seed=1), seed)
        gaps, rows = (batch.draws["references"][:, None] - previous.images).abs().amax((2, 3, 4)).min(1)
        assert gaps.max() < 1 / 255
        assert (previous.sources[rows] != batch.sources).all()


def test_with_no_other_source_the_reference_is_the_mean_image():
    objective, batch = tiny("fair"), replace(small_batch(), sources=torch.zeros(8, dtype=torch.long))
    take_step(objective, sgd(objective), batch)
    assert_close(objective.begin_step(batch, 1).draws["references"][3], batch.images.mean(0))


def test_one_draw_in_five_masks_a_whole_batch():
    objective, batch = tiny("fair", {"addons.individual-fairness": False}), small_batch()
    targets = [objective.begin_step(batch, seed).targets.tolist() for seed in range(300)]
    assert targets.count([0.5] * 8) + targets.count(batch.labels.tolist()) == 300
    assert 40 < targets.count([0.5] * 8) < 80


def test_masked_batches_can_keep_their_labels():
    batch, _ = first_pass(tiny("fair", ALWAYS_MASKED | {"addons.anchoring.masked_target": "label"}), small_batch())
    assert batch.shared["references_masked"]
    assert batch.targets.tolist() == batch.labels.tolist()
