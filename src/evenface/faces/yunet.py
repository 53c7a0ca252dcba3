"""The face-finding network, run by OpenCV or by its makers' own wheel."""

import threading
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

from evenface.support.errors import UsageError
from evenface.support.files import PathLike
from evenface.support.hub import cached_hub_file, hub_file

HUB_FILE = ("opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx")
MIN_CONFIDENCE = 0.5

#: RGB pixels, their sides multiples of 32, to one row a face: x, y, w, h, five points, confidence.
Network = Callable[[np.ndarray], np.ndarray]

_per_thread = threading.local()


def face_weights(face_model: PathLike | None = None) -> Path | None:
    """The ONNX file for OpenCV, or None where yuface's built-in weights serve. Downloads only if it must."""
    if face_model is not None:
        if not Path(face_model).is_file():
            raise UsageError(f"The face model {face_model} is not a file.")
        return Path(face_model)
    return cached_hub_file(*HUB_FILE) if find_spec("yuface") else hub_file(*HUB_FILE)


def network(face_model: PathLike | None = None) -> Network:
    """This thread's own network: OpenCV's keeps state between calls."""
    networks = vars(_per_thread)
    key = str(face_model)
    if key not in networks:
        weights = face_weights(face_model)
        networks[key] = _opencv(weights) if weights else _yuface
    return networks[key]


def _opencv(weights: Path) -> Network:
    detector = cv2.FaceDetectorYN.create(str(weights), "", (32, 32), MIN_CONFIDENCE)
    return partial(_run_opencv, detector)


def _run_opencv(detector: cv2.FaceDetectorYN, pixels: np.ndarray) -> np.ndarray:
    detector.setInputSize(pixels.shape[1::-1])
    rows = detector.detect(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1]
    return np.empty((0, 15), np.float32) if rows is None else rows


def _yuface(pixels: np.ndarray) -> np.ndarray:
    from yuface import c_detect

    # cvtColor also makes the array contiguous; any other silently gives wrong faces.
    found = c_detect(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)).astype(np.float32)
    # yuface truncates to whole pixels, which loses half a pixel on average.
    return np.c_[found[:, 1:15] + 0.5, found[:, 0] / 100]
