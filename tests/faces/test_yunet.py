import os

import numpy as np
import pytest
from helpers.media import head, portrait

from evenface.faces import yunet
from evenface.faces.extract import extract_faces
from evenface.faces.finder import face_weights
from evenface.support.errors import EvenfaceError, UsageError


@pytest.fixture
def downloads(monkeypatch):
    """The files asked of a hub that can't be reached, with nothing cached."""
    asked = []

    def offline(repository, filename):
        asked.append(filename)
        raise EvenfaceError("offline")

    monkeypatch.setattr(yunet, "hub_file", offline)
    monkeypatch.setattr(yunet, "cached_hub_file", lambda *file: None)
    return asked


def test_with_yuface_only_fetching_tries_the_hub(monkeypatch, downloads):
    monkeypatch.setattr(yunet, "find_spec", lambda name: True)
    assert (face_weights(), downloads) == (None, [])
    assert (face_weights(fetch=True), downloads) == (None, ["face_detection_yunet_2023mar.onnx"])


def test_missing_weights_are_not_blamed_on_the_file(monkeypatch, downloads):
    monkeypatch.setattr(yunet, "find_spec", lambda name: None)
    with pytest.raises(EvenfaceError, match="offline"):
        extract_faces(head())


def test_cached_weights_come_before_yuface(tmp_path, monkeypatch):
    monkeypatch.setenv("EVENFACE_CACHE", str(tmp_path))
    cached = tmp_path.joinpath("hub", *yunet.HUB_FILE)
    cached.parent.mkdir(parents=True)
    cached.touch()
    assert face_weights() == cached


@pytest.mark.parametrize("content", [None, b"", b"not a network"])
def test_a_wrong_face_model_is_a_usage_error(tmp_path, content):
    if content is not None:
        (tmp_path / "model.onnx").write_bytes(content)
    with pytest.raises(UsageError, match=r"model\.onnx"):
        extract_faces(head(), face_model=tmp_path / "model.onnx")


@pytest.mark.skipif("YUNET_ONNX" not in os.environ, reason="set YUNET_ONNX to OpenCV's weights")
@pytest.mark.parametrize("scale", [0.3, 1, 3])
def test_opencv_and_yuface_give_nearly_the_same_points(downloads, scale):
    pytest.importorskip("yuface")
    first, second = (
        extract_faces(portrait(scale), face_model=weights).tracks[0].sightings[0]
        for weights in (None, os.environ["YUNET_ONNX"])
    )
    assert np.linalg.norm(first.points - second.points, axis=1).mean() < 0.05 * first.box[2]
