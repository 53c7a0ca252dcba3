"""One detector's scores for a set of faces, with the threshold that turns them into verdicts."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

Scale = Literal["logit", "probability", "score"]

# Probabilities of exactly 0 and 1 have no logit. This is about as near to 1 as float32 gets.
NEAREST_TO_CERTAIN = 1e-7


@dataclass(frozen=True)
class Scored:
    name: str
    values: NDArray[np.float64]
    scale: Scale = "logit"
    threshold: float | None = None
    """A face is flagged from this value up."""
    threshold_source: str = ""
    """Where the threshold comes from or, if there is none, why."""
    promised_rate: float | None = None
    fingerprint: str | None = None

    @property
    def flagged(self) -> NDArray[np.bool_] | None:
        return None if self.threshold is None else self.values >= self.threshold

    @property
    def logits(self) -> NDArray[np.float64]:
        if self.scale != "probability":
            return self.values
        return logit(self.values.clip(NEAREST_TO_CERTAIN, 1 - NEAREST_TO_CERTAIN))

    def take(self, rows: NDArray) -> "Scored":
        return replace(self, values=self.values[rows])
