"""One person's face across a file's frames."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Sighting:
    """A face in one frame. `box` (x, y, w, h) and `points` are in the upright frame."""

    frame: int
    time: float | None
    box: tuple[int, int, int, int]
    points: np.ndarray
    confidence: float
    crop: np.ndarray
    crop_points: np.ndarray


@dataclass
class Track:
    sightings: list[Sighting]
