import json

import numpy as np
import onnxruntime
import pytest
import torch
from helpers.models import save_untrained

import evenface
from evenface.detectors.base import Output
from evenface.model.model import Model
from evenface.support.errors import EvenfaceError


@pytest.mark.parametrize(
    ("recipe", "overrides"),
    [("fair", {}), ("default", {"backbone": "test_vit", "network": {"frozen_blocks": 0}})],
    ids=["anchored", "adapted"],
)
def test_the_file_scores_any_batch_as_the_model_does(recipe, overrides, tmp_path):
    model = Model.open(save_untrained(tmp_path / "m.safetensors", recipe, **overrides), precision="float32")
    file = evenface.export(tmp_path / "m.onnx", model=model)
    session = onnxruntime.InferenceSession(file)
    crops = np.random.default_rng(1).integers(0, 256, (5, 12, 12, 3), np.uint8).repeat(32, 1).repeat(32, 2)
    expected = 1 / (1 + np.exp(-model.score(crops).logits))
    assert np.ptp(expected) > 1e-3
    for count in (1, 5):
        assert session.run(["score"], {"images": crops[:count]})[0] == pytest.approx(expected[:count], abs=1e-4)
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["calibration"])["logits"] == pytest.approx(np.linspace(-5, 5, 999), abs=1e-6)
    assert json.loads(metadata["crop"])["points"][0] == pytest.approx([0.37840 * 384, 0.47044 * 384], abs=0.01)
    assert b"site-packages" not in file.read_bytes()
    assert {path.name for path in tmp_path.iterdir()} == {"m.safetensors", "m.onnx"}


@pytest.mark.parametrize(
    ("logits", "words"),
    [
        (lambda x: torch.special.bessel_j0(x.mean((1, 2, 3))), r"at the operator \S+bessel_j0"),
        (lambda x: x.mean((1, 2, 3)) + torch.compiler.is_exporting(), "differ from PyTorch"),
    ],
)
def test_a_failed_export_says_why_and_keeps_the_old_file(tiny_model, tmp_path, logits, words):
    model, file = Model.open(tiny_model, device="cpu"), tmp_path / "m.onnx"
    model.network.run = lambda images: Output(logits(images), images)
    file.write_text("the old one")
    with pytest.raises(EvenfaceError, match=words):
        evenface.export(file, model=model)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the old one"]


def test_a_model_file_is_never_the_output(cli, tiny_model):
    assert cli("export", tiny_model).status == 2
