"""How alike two aligned faces look. It tells people apart within one video, and recognises no one."""

from dataclasses import dataclass

import cv2
import numpy as np

#: Set so that about 1 % of pairs of different people in one studio are nearer than this.
SAME_PERSON = 0.58
#: How far a sharp turn or a blur can take one frame from the rest of its track.
PASSING_CHANGE = 0.85

_BANDS = 4  # hair, eyes, cheeks, chin
_BINS, _LOW, _HIGH = [16, 24, 24], (0, 80, 80), (256, 176, 176)  # brightness, and the chroma that heads have
_SHADING_WEIGHT = 0.25
# Without colour everyone looks more alike, and this weight restores the 1 %.
_GREY_CHROMA, _GREY_WEIGHT = 3, 1.8


@dataclass(frozen=True)
class Look:
    """Two unit vectors: the head's colours, which survive a turn, and its shading, which needs no colour."""

    colours: np.ndarray
    shading: np.ndarray
    grey: bool

    def distance(self, other: "Look") -> float:
        apart = cv2.norm(self.colours, other.colours) + _SHADING_WEIGHT * cv2.norm(self.shading, other.shading)
        return apart * (_GREY_WEIGHT if self.grey and other.grey else 1)


def look_of(crop: np.ndarray) -> Look:
    small = cv2.cvtColor(cv2.resize(crop, (48, 48), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2YCrCb)
    head = np.clip(small[2:46, 7:41], _LOW, np.subtract(_HIGH, 1)).astype(np.uint8)
    ranges = np.ravel([_LOW, _HIGH], order="F").tolist()
    counts = np.stack([cv2.calcHist([band], [0, 1, 2], None, _BINS, ranges) for band in np.split(head, _BANDS)])
    for axis in (1, 2, 3):  # so that a colour just across a bin's edge still counts as near
        counts = np.roll(counts, 1, axis) + 2 * counts + np.roll(counts, -1, axis)
    shading = cv2.resize(small[..., 0], (16, 16), interpolation=cv2.INTER_AREA)[1:15, 2:14].astype(np.float32)
    grey = bool(head[..., 1:].std(axis=(0, 1)).max() < _GREY_CHROMA)
    return Look(_unit(np.sqrt(counts)), _unit(shading - shading.mean()), grey)


def _unit(values: np.ndarray) -> np.ndarray:
    return values.ravel() / max(float(np.linalg.norm(values)), 1e-6)
