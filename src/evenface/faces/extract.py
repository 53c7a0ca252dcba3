"""From a file to its aligned faces."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from PIL import Image, ImageOps

from evenface.faces.align import wide_crop
from evenface.faces.finder import find_faces
from evenface.faces.tracks import Sighting, Track
from evenface.faces.yunet import network
from evenface.support.files import PathLike

__all__ = ["FileFaces", "Sighting", "Track", "extract_faces"]

Status = Literal["ok", "no_face", "unreadable", "too_large"]


@dataclass
class FileFaces:
    status: Status
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    is_video: bool = False
    size: tuple[int, int] = (0, 0)
    frames_sampled: int = 0
    frames_total: int = 0
    tracks: list[Track] = field(default_factory=list)


def extract_faces(
    source: PathLike | Image.Image | np.ndarray,
    *,
    frames: int = 32,
    frame_numbers: Sequence[int] | None = None,
    face_model: PathLike | None = None,
) -> FileFaces:
    try:
        if not isinstance(source, np.ndarray):
            image = source if isinstance(source, Image.Image) else Image.open(source)
            source = np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
    except Exception as error:
        return FileFaces("unreadable", str(error))
    tracks = []
    for face in find_faces(source, network(face_model)):
        x, y, w, h = (round(float(v)) for v in (*(face.centre - face.size / 2), *face.size))
        crop = wide_crop(source, face.points)
        tracks.append(Track([Sighting(0, None, (x, y, w, h), face.points, face.confidence, *crop)]))
    return FileFaces("ok" if tracks else "no_face", None, [], False, source.shape[1::-1], 1, 1, tracks)
