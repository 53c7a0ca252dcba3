"""The pictures that go with a result, as small JPEG files: a few frames, and each face."""

import io
from functools import partial
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from evenface.media.base import spread
from evenface.media.frames import Source, read_frames, settled
from evenface.media.pictures import lift_pillow_limits
from evenface.media.watchdog import guarded
from evenface.scanning.measuring import Measured
from evenface.scanning.results import FacePictures, Pictures
from evenface.support.errors import EvenfaceError
from evenface.support.files import file_sha256

if TYPE_CHECKING:
    from evenface.model.model import Model

FRAME_SIDE = 1280
FACE_SIDE = 224
MOST_FRAMES = 4
RESIDUAL_GAIN = 4
"""Residuals are faint. The gain is fixed, so that two faces' residuals can be compared."""


def take_pictures(measured: Measured, model: "Model", *, explain: bool) -> Pictures:
    found = measured.found
    peaks = [
        track.sightings[int(logits.frames.argmax())]
        for track, logits in zip(found.faces.tracks, measured.tracks, strict=True)
    ]
    faces = [_face_pictures(peak.crop, model, explain) for peak in peaks]
    numbers = _telling_frames(measured, [peak.frame for peak in peaks])
    assert found.source is not None
    try:
        # Decoded again, so that a scan never holds whole frames while their faces wait for the network.
        frames = guarded(partial(_frame_pictures, settled(found.source), numbers)) if numbers else {}
        return Pictures(frames, faces, file_sha256(found.path) if found.path else None)
    except (EvenfaceError, OSError):  # moved or changed since it was scanned
        return Pictures({}, faces, None)


def _frame_pictures(source: Source, numbers: list[int]) -> dict[int, bytes]:
    lift_pillow_limits()
    return {frame.number: _jpeg(frame.pixels, FRAME_SIDE) for frame in read_frames(source, frame_numbers=numbers)}


def _telling_frames(measured: Measured, peaks: list[int]) -> list[int]:
    """Where the highest-scoring faces peak, then frames spread over the video."""
    by_score = sorted(zip((track.mean for track in measured.tracks), peaks, strict=True), reverse=True)
    seen = sorted({sighting.frame for track in measured.found.faces.tracks for sighting in track.sightings})
    others = [seen[place] for place in spread(len(seen), MOST_FRAMES)]
    return sorted(list(dict.fromkeys([frame for _, frame in by_score] + others))[:MOST_FRAMES])


def _face_pictures(crop: NDArray[np.uint8], model: "Model", explain: bool) -> FacePictures:
    window = model.recipe.window
    seen = _sized(crop[window.y : window.y + window.side, window.x : window.x + window.side])
    if not explain:
        return FacePictures(_jpeg(seen))
    from evenface.scanning.explaining import explain as explain_face

    why = explain_face(model.network, model.inputs(crop[None])[0])
    return FacePictures(
        _jpeg(seen),
        None if why.heat is None else _jpeg(_overlay(seen, _sized(why.heat))),
        None if why.reconstruction is None else _jpeg(_sized(_bytes(why.reconstruction))),
        None if why.residual is None else _jpeg(_sized(_bytes(RESIDUAL_GAIN * why.residual))),
    )


def _overlay(face: NDArray[np.uint8], heat: NDArray[np.float32]) -> NDArray[np.uint8]:
    """Warm colours over a grey face, so that skin can't be mistaken for heat."""
    grey = cv2.cvtColor(face, cv2.COLOR_RGB2GRAY)[..., None] * 0.7
    colours = cv2.applyColorMap(_bytes(0.35 + 0.6 * heat), cv2.COLORMAP_INFERNO)[..., ::-1]
    opacity = np.clip(1.2 * heat, 0, 0.7)[..., None]
    return (grey * (1 - opacity) + colours * opacity).astype(np.uint8)


def _sized(pixels: NDArray) -> NDArray:
    return cv2.resize(pixels, (FACE_SIDE, FACE_SIDE), interpolation=cv2.INTER_AREA)


def _bytes(shares: NDArray) -> NDArray[np.uint8]:
    return (255 * shares.clip(0, 1)).round().astype(np.uint8)


def _jpeg(pixels: NDArray[np.uint8], side: int = FACE_SIDE) -> bytes:
    picture = Image.fromarray(pixels)
    picture.thumbnail((side, side))
    picture.save(encoded := io.BytesIO(), "JPEG", quality=88)
    return encoded.getvalue()
