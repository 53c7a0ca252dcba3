from dataclasses import replace

import pytest
import torch
from helpers.methods import first_pass, small_batch, tiny
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.testing import assert_close

from evenface.layers.restyle import Restyler, RestyleSettings


def plan(batch, **settings):
    layer = nn.Conv2d(3, 3, 1)
    restyler = Restyler(RestyleSettings(**settings), layer, layer)
    return restyler.choose(restyler.draw(batch))


@pytest.mark.parametrize(
    ("backbone", "name", "space"),
    [("test_resnet", "conv1.0", (2, 3)), ("test_resnet", "conv1.3", (2, 3)), ("test_vit", "blocks.0", 1)],
)
def test_a_real_image_takes_its_partners_statistics_and_keeps_its_normalised_features(backbone, name, space):
    objective, seen = tiny("ori", addons={"restyling": {"alpha": 1}}, backbone=backbone), []
    for prepend in True, False:
        layer = objective.detector.backbone.get_submodule(name)
        layer.register_forward_hook(lambda _layer, _inputs, output: seen.append(output), prepend=prepend)
    first_pass(objective, small_batch(labels=[0, 0, 1, 1]))
    before, after = seen
    variance, mean = torch.var_mean(before, space, keepdim=True)
    deviation, swap = (variance + 1e-5).sqrt(), [1, 0, 2, 3]
    assert_close(after, (before - mean) / deviation * deviation[swap] + mean[swap])
    (gradient,) = torch.autograd.grad(after[0].square().sum(), before)
    assert not gradient[1].any()


def test_restyling_an_image_with_itself_changes_nothing():
    batch = small_batch(labels=[0, 1]).take(torch.tensor([0, 0, 1]))
    restyled, plain = (first_pass(tiny("ori", addons=addons), batch)[1] for addons in ({"restyling": {"alpha": 1}}, {}))
    assert_close(restyled.output.logits, plain.output.logits)


@given(st.lists(st.tuples(*[st.integers(0, 1)] * 2, st.integers(0, 2)), min_size=1, max_size=7), st.booleans())
def test_a_partner_is_another_real_image_from_as_far_away_as_the_batch_allows(rows, both):
    labels, datasets, sources = zip(*rows, strict=True)
    batch = replace(small_batch(labels=labels), datasets=torch.tensor(datasets), sources=torch.tensor(sources))
    chosen, partners = plan(batch, alpha=1, restyle="both" if both else "real")
    assert chosen.tolist() == [labels.count(0) >= 2 and (both or label == 0) for label in labels]
    for i in chosen.nonzero()[:, 0].tolist():
        apart = {j: (datasets[j] != datasets[i], sources[j] != sources[i]) for j in range(len(rows)) if not labels[j]}
        apart.pop(i, None)
        assert apart[partners[i].item()] == max(apart.values())


def test_real_images_are_restyled_at_the_rate_alpha():
    torch.manual_seed(0)
    assert 120 < plan(small_batch(labels=[0] * 500))[0].sum() < 180


@pytest.mark.parametrize(("layers", "places"), [("first", [0]), ("second", [3]), ("both", [0, 3])])
def test_the_layers_can_be_chosen(layers, places):
    objective = tiny("ori", addons={"restyling": {"layers": layers}})
    assert objective.addons["restyling"].restyler.layers == [objective.detector.backbone.conv1[i] for i in places]
