"""What an audit is asked to measure."""

from collections.abc import Sequence
from dataclasses import dataclass

from evenface.model.calibration import check_rate_range
from evenface.support.errors import UsageError, unknown

FAIRNESS_LEVELS = ("full", "quick", "off")
FAIRNESS_FACES = 2000
ROBUSTNESS_FACES = 500
PAIRS_SHOWN = 6


@dataclass(frozen=True)
class AuditOptions:
    by: Sequence[str] | None = None
    """Columns to compare groups by; `a+b` is an intersection. None: every group column with few values."""
    false_alarm_rate: float | None = None
    prevalence: float | None = None
    individual_fairness: str = "full"
    """`quick` leaves out the flip rate and its four more passes, and `off` all that compares pictures."""
    robustness: bool = False
    robustness_faces: int = ROBUSTNESS_FACES

    def __post_init__(self) -> None:
        if self.false_alarm_rate is not None:
            check_rate_range(self.false_alarm_rate)
        if self.prevalence is not None and not 0 < self.prevalence < 1:
            raise UsageError(f"The prevalence must lie between 0 and 1 (0.01 is 1 %), not {self.prevalence:g}.")
        if self.individual_fairness not in FAIRNESS_LEVELS:
            raise unknown("level of individual fairness", self.individual_fairness, FAIRNESS_LEVELS)
        if not 1 <= self.robustness_faces <= FAIRNESS_FACES:
            raise UsageError(f"Robustness takes 1 to {FAIRNESS_FACES:,} faces, not {self.robustness_faces:,}.")
