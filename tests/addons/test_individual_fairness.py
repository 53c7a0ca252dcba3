from itertools import combinations

import pytest
import torch
from helpers.methods import SIDE, first_pass, small_batch, tiny, trained
from torch.testing import assert_close

from evenface.addons import individual_fairness
from evenface.layers.signature import averaged_signatures, signatures
from evenface.model.weights import restore, snapshot
from evenface.recipes.loading import load_recipe
from evenface.support.errors import UsageError


def mean_hinge(logits, rows, tau):
    pairs = combinations(range(len(logits)), 2)
    return torch.stack([((logits[i] - logits[j]).abs() - tau * rows[i].dist(rows[j])).relu() for i, j in pairs]).mean()


def anchored(batch):
    references = 2 * batch.draws["references"] - 1
    return torch.cat([references, 2 * batch.images - 1 - references], 1)


@pytest.mark.parametrize(
    ("recipe", "settings", "weight", "tau", "rows"),
    [
        ("naive", {}, 0.005, 1e-4, lambda batch: 2 * batch.images - 1),
        ("fair", {"steps": "spectrum"}, 1e-3, 1e-5, lambda batch: signatures(2 * batch.images - 1, ["spectrum"])),
        ("fair", {"signature": "averaged"}, 1e-3, 3e-3, lambda batch: averaged_signatures(2 * batch.images - 1)),
        ("fair", {"signature": "anchored", "tau": 0.01}, 1e-3, 0.01, anchored),
    ],
)
def test_the_term_is_the_weighted_mean_hinge_in_a_batch_and_in_part_of_it(recipe, settings, weight, tau, rows):
    objective = trained(tiny(recipe, {"addons.individual-fairness": settings}), 1)
    objective.detector.head.weight.data *= 20
    batch = objective.begin_step(small_batch(seed=1), 0)
    for part in batch, batch.take(torch.tensor([6, 1, 3])):
        loss = objective.loss(part)
        expected = weight * mean_hinge(loss.output.logits, rows(part), tau)
        assert expected > 0
        assert_close(loss.terms["fairness"], expected, rtol=1e-4, atol=0)


def test_signatures_are_computed_once_a_step(monkeypatch):
    calls = []
    monkeypatch.setattr(individual_fairness, "signatures", lambda *a, **k: calls.append(1) or signatures(*a, **k))
    trained(tiny("fair"), 1)
    assert len(calls) == 1


def test_anchored_distances_need_anchoring():
    with pytest.raises(UsageError, match="needs the add-on anchoring"):
        tiny("naive", {"addons.individual-fairness.signature": "anchored"})


def test_a_saved_signature_classifier_still_classifies_the_signature():
    settings = {"detector": "signature", "addons.anchoring": False, "backbone": "test_resnet", "pretrained": False}
    objective = tiny("fair", settings)
    assert "fairness" in first_pass(objective, small_batch())[1].terms
    saved = restore(snapshot(objective, load_recipe("fair", settings | {"image_size": SIDE})))
    images = small_batch().images
    # A spectrum doesn't tell an image from its negative.
    assert_close(saved(1 - images), objective.detector.eval()(images))
    large = torch.rand(3, 3, 96, 96)
    assert_close(saved(large[2:]), saved(large)[2:])
