"""Each network on its published backbone, on others, and on those that it refuses."""

import pytest
import torch
from helpers.batches import FACTS, make_batch
from helpers.networks import tiny_detector, tiny_recipe

from evenface.addons.assembly import build_detector
from evenface.addons.objective import Objective
from evenface.detectors.base import Build
from evenface.detectors.encoders import encoder
from evenface.recipes.loading import load_recipe
from evenface.support.errors import UsageError

BETWEEN_LAYERS = ("srm", "multiatt", "add-net", "ita-sia", "disgrl")
ANY_BACKBONE = ("f3net", "spsl", "ucf", "pg-fdd", "dcl")


def published(name):
    """With its weights left uninitialised, which is quick."""
    return build_detector(Build(load_recipe(name, {"pretrained": False}), FACTS, loading=True))


def ends(parts):
    return [(part[-1].name, part[-1].width) for part in parts]


def test_srm_on_xception():
    srm = published("srm")
    assert ends(srm.stem + srm.middle) == [("act1", 32), ("act2", 64), ("block3", 728), ("block7", 728)]
    assert srm.exchanges[1].mixers[0].weight.shape == (256, 256)
    assert srm.exchanges[1].shared_key.weight.shape == (91, 91, 1, 1)
    assert srm.channel_gate[0].weight.shape == (128, 2048)
    assert isinstance(srm.noise_backbone.act4, torch.nn.Identity)


def test_add_net_on_xception():
    assert ends(published("add-net").masked) == [("act2", 64), ("block1", 128), ("block2", 256), ("block3", 728)]


def test_disgrl_on_xception():
    disgrl = published("disgrl")
    parts = [*disgrl.tapped, disgrl.to_bottleneck, disgrl.to_attention]
    assert [name for name, _ in ends(parts)] == ["act2", "block1", "block2", "block3", "block4", "block7"]


def test_multiatt_and_ita_sia_on_efficientnet_b4():
    multiatt = published("multiatt")
    assert ends(multiatt.parts) == [("blocks.1.3", 32), ("blocks.4.5", 160), ("bn2", 1792)]
    assert multiatt.attention.inside.shape == (1, 1, 24, 24)
    assert ends(published("ita-sia").weighted) == [("blocks.1.3", 32), ("blocks.2.3", 56), ("blocks.4.5", 160)]


@pytest.mark.parametrize(
    ("name", "backbone", "side"),
    [(name, "test_resnet", 75) for name in BETWEEN_LAYERS]
    + [(name, "test_vit", 48) for name in ANY_BACKBONE]
    + [("gend", "test_convnext", 64)],
)
def test_another_backbone_and_size_reach_every_parameter(name, backbone, side):
    objective = Objective(tiny_detector(name, backbone=backbone, image_size=side), [])
    loss = objective.loss(objective.begin_step(make_batch(4, side, step=10), seed=0)).total
    loss.backward()
    assert loss.isfinite()
    assert [key for key, parameter in objective.trainable().items() if parameter.grad is None] == []


@pytest.mark.parametrize(
    ("name", "backbone", "reason"),
    [(name, "test_vit", "between the layers") for name in BETWEEN_LAYERS]
    + [("gend", "test_resnet", "LayerNorms"), ("effort", "test_resnet", "attention")],
)
def test_an_unfit_backbone_is_refused_with_the_reason(name, backbone, reason):
    with pytest.raises(UsageError, match=f"{name}.*(?:{reason}.*{backbone}|{backbone}.*{reason})"):
        tiny_detector(name, backbone=backbone)


def test_an_extra_encoder_is_pretrained_even_with_an_init_model(monkeypatch):
    monkeypatch.setattr("evenface.detectors.base.create_backbone", lambda name, pretrained, **_: pretrained)
    build = Build(tiny_recipe("ucf", pretrained=True, init="earlier.safetensors"))
    assert (encoder(build), encoder(build, extra=True)) == (False, True)
