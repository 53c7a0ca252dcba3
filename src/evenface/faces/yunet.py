"""The face-finding network, run by OpenCV or by its makers' own wheel."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

from evenface.support.errors import EvenfaceError, UsageError
from evenface.support.files import PathLike
from evenface.support.hub import cached_hub_file, hub_file

HUB_FILE = ("opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx")
_CANDIDATE = 0.2  # the least confidence that yuface reports, and a lone small face gets little more

#: RGB pixels, their sides multiples of 32, to one row a face: x, y, w, h, five points, confidence.
Network = Callable[[np.ndarray], np.ndarray]


def face_weights(face_model: PathLike | None = None, *, fetch: bool = False) -> Path | None:
    """The ONNX file for OpenCV, or None where yuface's built-in weights serve.

    Where yuface is installed, only `fetch` tries the hub; OpenCV is about three times as fast.
    """
    if face_model is not None:
        if not Path(face_model).is_file():
            raise UsageError(f"The face model {face_model} is not a file.")
        return Path(face_model).resolve()
    if not find_spec("yuface"):
        return hub_file(*HUB_FILE)
    if fetch:
        with suppress(EvenfaceError):
            return hub_file(*HUB_FILE)
    return cached_hub_file(*HUB_FILE)


@cache
def network(weights: Path | None) -> Network:
    """For one thread at a time: OpenCV's detector keeps state between calls."""
    if weights is None:
        return _yuface
    try:
        # From bytes, because OpenCV can't open a path with accents on Windows.
        model, no_settings = np.fromfile(weights, np.uint8), np.empty(0, np.uint8)
        run = partial(_opencv, cv2.FaceDetectorYN.create("onnx", model, no_settings, (32, 32), _CANDIDATE))
        run(np.zeros((32, 32, 3), np.uint8))
    except cv2.error:
        raise UsageError(f"{weights} is not a YuNet face model. It should be a copy of {HUB_FILE[1]}.") from None
    return run


def _opencv(detector: cv2.FaceDetectorYN, pixels: np.ndarray) -> np.ndarray:
    detector.setInputSize(pixels.shape[1::-1])
    rows = detector.detect(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1]
    return np.empty((0, 15), np.float32) if rows is None else rows


def _yuface(pixels: np.ndarray) -> np.ndarray:
    from yuface import c_detect

    # cvtColor also makes the array contiguous; any other silently gives wrong faces.
    found = c_detect(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)).astype(np.float32)
    # yuface truncates to whole pixels, which loses half a pixel on average.
    return np.c_[found[:, 1:15] + 0.5, found[:, 0] / 100]
