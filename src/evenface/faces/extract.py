"""From a file to its aligned faces: the one way in for scanning, preparing, calibrating and evaluating."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from evenface.faces.align import wide_crop
from evenface.faces.finder import Face, find_faces
from evenface.faces.tracks import Sighting, Track, Tracker
from evenface.faces.yunet import face_weights, network
from evenface.media.base import Frame
from evenface.media.frames import Source, open_media, settled
from evenface.media.limits import BadMedia
from evenface.media.pictures import lift_pillow_limits
from evenface.media.watchdog import guarded
from evenface.support.errors import UsageError
from evenface.support.files import PathLike

__all__ = ["FileFaces", "Sighting", "Track", "extract_faces"]

Status = Literal["ok", "no_face", "unreadable", "too_large"]

MAX_CROPS = 512  # 226 MB
# Each frame searched is another chance to mistake a pattern for a face, and mistakes seldom repeat.
_GLIMPSE_CONFIDENCE, _MANY_FRAMES = 0.8, 8


@dataclass
class FileFaces:
    status: Status
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    is_video: bool = False
    size: tuple[int, int] = (0, 0)
    """Width and height, upright."""
    frames_sampled: int = 0
    frames_total: int = 0
    tracks: list[Track] = field(default_factory=list)
    """The most prominent first."""


def extract_faces(
    source: Source,
    *,
    frames: int = 32,
    frame_numbers: Sequence[int] | None = None,
    face_model: PathLike | None = None,
) -> FileFaces:
    """Each person's aligned crops in a picture, or in `frames` evenly spread frames of a video.

    A bad file gives a status and never raises. The work runs in a worker process, so threads that call
    this run in parallel.
    """
    if frames < 1:
        raise UsageError(f"The number of frames must be at least 1, not {frames}.")
    weights = face_weights(face_model)
    try:
        return guarded(partial(_extract, settled(source), frames, frame_numbers, weights))
    except BadMedia as bad:
        return FileFaces(bad.status, str(bad))


def _extract(source: Source, frames: int, frame_numbers: Sequence[int] | None, weights: Path | None) -> FileFaces:
    lift_pillow_limits()
    yunet = network(weights)
    capacity = max(MAX_CROPS, 2 * (frames if frame_numbers is None else len(frame_numbers)))
    tracker, left_out = Tracker(capacity), 0
    with open_media(source) as media:
        found = FileFaces("ok", None, media.warnings, media.is_video, frames_total=media.total)
        for frame in media.sample(frames, frame_numbers):
            if not found.frames_sampled:
                found.size = frame.pixels.shape[1], frame.pixels.shape[0]
            found.frames_sampled += 1
            faces = find_faces(frame.pixels, yunet, quick=media.is_video)
            left_out += len(faces[capacity:])
            tracker.add([_sighting(frame, face) for face in faces[:capacity]])
    many = found.frames_sampled >= _MANY_FRAMES
    found.tracks = tracker.tracks(glimpse_confidence=_GLIMPSE_CONFIDENCE if many else 0)
    if left_out or tracker.left_out:
        found.warnings.append(f"There are over {capacity} faces. Only the most prominent were checked.")
    if not found.tracks:
        found.status = "no_face"
    return found


def _sighting(frame: Frame, face: Face) -> Sighting:
    corners = np.rint([face.centre - face.size / 2, face.centre + face.size / 2])
    (left, top), (right, bottom) = np.clip(corners, 0, frame.pixels.shape[1::-1]).astype(int).tolist()
    box = left, top, max(1, right - left), max(1, bottom - top)
    crop, crop_points = wide_crop(frame.pixels, face.points)
    return Sighting(frame.number, frame.time, box, face.points, face.confidence, crop, crop_points)
