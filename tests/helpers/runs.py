"""Small training runs."""

from safetensors.torch import load_file

SMALL = ["backbone=test_resnet", "pretrained=false", "image_size=32", "batch_size=4", "steps=6", "checkpoint_every=2"]


def assert_same_model(first, second):
    """Two run folders hold bit-identical weights and calibrations."""
    a, b = (load_file(run / "model.safetensors") for run in (first, second))
    assert a.keys() == b.keys()
    assert [name for name in a if not a[name].equal(b[name])] == []
