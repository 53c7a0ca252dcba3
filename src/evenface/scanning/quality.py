"""Which faces are too small or too poor to judge."""

from collections import Counter
from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from evenface.faces.tracks import Track

MIN_WIDTH = 40
TOO_SMALL = f"under {MIN_WIDTH} pixels wide, too small to judge"
MIN_CONTRAST = 3.0
"""The standard deviation of the grey levels, out of 255. Low, so that dark skin in dim light is still judged."""
MIN_DETAIL = 0.24
"""Fine detail as a share of the contrast, so that brightness plays no part in it."""

FEATURES = np.s_[144:304, 112:272]
"""The square of the wide crop that holds the eyes, nose and mouth."""


def flaw(crop: NDArray[np.uint8], width: float) -> str | None:
    """Why a face that was `width` pixels wide can't be judged, or None if it can."""
    if width < MIN_WIDTH:
        return TOO_SMALL
    grey: NDArray = cv2.cvtColor(crop[FEATURES], cv2.COLOR_RGB2GRAY).astype(np.float32)
    # Looked at no finer than the smallest face that is judged, where noise and block edges average out.
    grey = cv2.resize(grey, (MIN_WIDTH, MIN_WIDTH), interpolation=cv2.INTER_AREA)
    contrast = grey.std()
    if contrast < MIN_CONTRAST:
        return "too dark or washed out to judge"
    if cv2.Laplacian(grey, cv2.CV_32F)[1:-1, 1:-1].std() < MIN_DETAIL * contrast:
        return "too blurred to judge"
    return None


def prevailing_flaw(flaws: Iterable[str | None]) -> str | None:
    """A track's commonest flaw, if more than half of its frames have one."""
    counts = Counter(flaws)
    sound = counts.pop(None, 0)
    return counts.most_common(1)[0][0] if counts.total() > sound else None


def track_flaw(track: Track) -> str | None:
    return prevailing_flaw(flaw(sighting.crop, sighting.box[2]) for sighting in track.sightings)
