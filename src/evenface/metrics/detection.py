"""Detection figures. Label 1 is fake, and a higher score means more likely fake."""

import numpy as np
from numpy.typing import ArrayLike


def auc(labels: ArrayLike, scores: ArrayLike) -> float | None:
    """The chance that a fake outscores a genuine face, ties counting half. None unless both are present."""
    fake, values = np.asarray(labels, bool), np.asarray(scores, float)
    genuine, forged = np.sort(values[~fake]), values[fake]
    if not (len(genuine) and len(forged)):
        return None
    below, up_to = (np.searchsorted(genuine, forged, side).sum() for side in ("left", "right"))
    return float((below + up_to) / (2 * len(genuine) * len(forged)))
