"""Figures that need no threshold. Label 1 is fake, and a higher score means more likely fake."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

FIXED_FPRS = {"tpr_at_fpr_0.001": 0.001, "tpr_at_fpr_0.01": 0.01}
FIXED_TPR = 0.85
RANKING_FIGURES = ("auc", "average_precision", "eer", *FIXED_FPRS, "fpr_at_tpr_0.85")


class Curve:
    """A ROC curve from the counts at each score, highest first. Leading axes hold many curves at once."""

    def __init__(self, genuine: NDArray, forged: NDArray) -> None:
        start = [(0, 0)] * (genuine.ndim - 1) + [(1, 0)]
        self.false_alarms, self.caught = (np.pad(n, start).cumsum(-1, dtype=float) for n in (genuine, forged))
        with np.errstate(invalid="ignore"):  # a curve that lacks a class is NaN throughout
            self.fpr = self.false_alarms / self.false_alarms[..., -1:]
            self.tpr = self.caught / self.caught[..., -1:]

    def auc(self) -> NDArray:
        return np.trapezoid(self.tpr, self.fpr)

    def figures(self, *, binned: bool = False) -> dict[str, NDArray]:
        """`RANKING_FIGURES`. Only a `binned` curve is read between its points, as each step hides many."""
        fpr, tpr = self.fpr, self.tpr
        precision = self.caught / np.maximum(self.caught + self.false_alarms, 1)
        figures = {
            "auc": self.auc(),
            "average_precision": (np.diff(tpr) * precision[..., 1:]).sum(-1),
            "eer": _on_step(fpr, fpr + tpr, 1, fpr + tpr < 1),
            **{name: _on_step(tpr, fpr, rate, fpr <= rate, None if binned else 0) for name, rate in FIXED_FPRS.items()},
            "fpr_at_tpr_0.85": _on_step(fpr, tpr, FIXED_TPR, tpr < FIXED_TPR, None if binned else 1),
        }
        undefined = np.isnan(fpr[..., 0] + tpr[..., 0])
        return {name: np.where(undefined, np.nan, value) for name, value in figures.items()}


def _on_step(y: NDArray, x: NDArray, target: float, before: NDArray, share: float | None = None) -> NDArray:
    """`y` on the step out of the points `before`: `share` of the way, or where `x` is `target`."""
    end = np.maximum(before.sum(-1, keepdims=True), 1)
    x0, x1, y0, y1 = (np.take_along_axis(v, i, -1)[..., 0] for v in (x, y) for i in (end - 1, end))
    return y0 + (y1 - y0) * ((target - x0) / (x1 - x0) if share is None else share)


@dataclass(frozen=True)
class Ranking:
    """Faces in order of score. Equal scores share a rank."""

    fake: NDArray[np.bool_]
    ranks: NDArray[np.intp]
    scores: NDArray[np.float64]
    """The distinct scores, highest first."""
    curve: Curve

    @classmethod
    def of(cls, labels: ArrayLike, scores: ArrayLike) -> "Ranking":
        fake = np.asarray(labels, bool)
        negated, ranks = np.unique(-np.asarray(scores, float), return_inverse=True)
        counts = (np.bincount(ranks[chosen], minlength=len(negated)) for chosen in (~fake, fake))
        return cls(fake, ranks, -negated, Curve(*counts))

    @property
    def has_both(self) -> bool:
        return bool(self.fake.any() and not self.fake.all())

    def figures(self) -> dict[str, float | None]:
        """`RANKING_FIGURES`, with None where a class is missing or too small for the rate."""
        if not self.has_both:
            return dict.fromkeys(RANKING_FIGURES)
        genuine = np.count_nonzero(~self.fake)
        return {
            name: float(np.clip(value, 0, 1)) if genuine * FIXED_FPRS.get(name, 1) >= 1 else None
            for name, value in self.curve.figures().items()
        }

    def equal_error_threshold(self) -> float | None:
        """The score from which to flag faces so that the two error rates lie closest."""
        if not self.has_both:
            return None
        return float(self.scores[np.abs(self.curve.fpr + self.curve.tpr - 1)[1:].argmin()])


def auc(labels: ArrayLike, scores: ArrayLike) -> float | None:
    """The chance that a fake outscores a genuine face, ties counting half. None unless both are present."""
    ranking = Ranking.of(labels, scores)
    return float(ranking.curve.auc()) if ranking.has_both else None


def threshold_at(genuine_scores: ArrayLike, rate: float) -> float | None:
    """The lowest score from which at most `rate` of these are flagged. None for under 1/rate of them."""
    scores = np.sort(np.asarray(genuine_scores, float))
    allowed = np.count_nonzero(np.arange(1, len(scores) + 1) / len(scores) <= rate)
    return float(np.nextafter(scores[-allowed - 1], np.inf)) if allowed else None


def true_alert_share(prevalence: float, false_alarm_rate: float, miss_rate: float) -> float | None:
    """The share of alerts that are forgeries when `prevalence` of all faces are. None if nothing alerts."""
    true, false = prevalence * (1 - miss_rate), (1 - prevalence) * false_alarm_rate
    return true / (true + false) if true + false else None
