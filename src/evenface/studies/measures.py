"""The figures that a table may show. Each asks a trial only for the passes that it needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from evenface.auditing.figures import pooled
from evenface.auditing.individual import TAU
from evenface.auditing.population import numbered
from evenface.layers.signature import pairwise_hinge
from evenface.metrics.detection import Ranking, auc
from evenface.metrics.groups import Verdicts
from evenface.metrics.individual import worst_served
from evenface.studies.passes import Trial
from evenface.studies.sheet import Quantity
from evenface.support.errors import unknown


@dataclass(frozen=True)
class Measure:
    quantity: Quantity
    of: Callable[[Trial], float | None]
    uses_threshold: bool = False


def _ranking(name: str, trial: Trial) -> float | None:
    return Ranking.of(trial.fake, trial.logits).figures()[name]


def _video_auc(trial: Trial) -> float | None:
    first, logits = pooled(trial.population.files[trial.rows], trial.logits)
    return auc(trial.fake[first], logits)


def _verdicts(name: str, trial: Trial) -> float | None:
    if trial.threshold is None:
        return None
    verdicts = Verdicts.of(trial.fake, trial.logits >= trial.threshold, trial.population.units[trial.rows])
    return getattr(verdicts, name).value


def _hinge(name: str, trial: Trial) -> float:
    logits = torch.tensor(trial.sample_logits)
    distances: Tensor = getattr(trial.likeness.distances, name)
    return float(pairwise_hinge(logits, distances, TAU))


def _consistency(name: str, at_equal_error: bool, trial: Trial) -> float | None:
    threshold = Ranking.of(trial.fake, trial.logits).equal_error_threshold() if at_equal_error else trial.threshold
    edited = trial.edited if name == "flip_rate" else None
    return trial.likeness.verdict_measures(trial.sample_logits, threshold, edited)[name]


def _worst_served(name: str, trial: Trial) -> float | None:
    table = trial.population.table.iloc[trial.rows]
    known = ~trial.fake & (table["identity"] != "").to_numpy()
    if trial.threshold is None or not known.any():
        return None
    first, logits = pooled(trial.population.files[trial.rows][known], trial.logits[known])
    found = worst_served(numbered(table[known].iloc[first], ["identity"]), logits >= trial.threshold)
    return found[name] if found else None


def _share(label: str, of: Callable[[Trial], float | None], uses_threshold: bool = False) -> Measure:
    return Measure(Quantity(f"{label} %", scale=100), of, uses_threshold)


MEASURES = {
    "auc": _share("AUC", partial(_ranking, "auc")),
    "video_auc": _share("Video AUC", _video_auc),
    "eer": _share("EER", partial(_ranking, "eer")),
    "tpr_at_fpr_0.001": _share("TPR at 0.1 % FPR,", partial(_ranking, "tpr_at_fpr_0.001")),
    "tpr_at_fpr_0.01": _share("TPR at 1 % FPR,", partial(_ranking, "tpr_at_fpr_0.01")),
    "fpr_at_tpr_0.85": _share("FPR at 85 % TPR,", partial(_ranking, "fpr_at_tpr_0.85")),
    "accuracy": _share("Accuracy", partial(_verdicts, "accuracy"), True),
    "false_alarm_rate": _share("False alarms", partial(_verdicts, "false_alarm_rate"), True),
    "miss_rate": _share("Misses", partial(_verdicts, "miss_rate"), True),
    "l_naive": Measure(Quantity("L_naive", 4), partial(_hinge, "pixels")),
    "l_star": Measure(Quantity("L*", 4), partial(_hinge, "signatures")),
    "logit_sd": Measure(Quantity("Logit SD", 3), lambda trial: float(np.std(trial.sample_logits))),
    "neighbour_disagreement": _share(
        "Neighbour disagreement", partial(_consistency, "neighbour_disagreement", False), True
    ),
    "neighbour_disagreement_at_eer": _share(
        "Neighbour disagreement at equal error", partial(_consistency, "neighbour_disagreement", True)
    ),
    "flip_rate": _share("Flips", partial(_consistency, "flip_rate", False), True),
    "flip_rate_at_eer": _share("Flips at equal error", partial(_consistency, "flip_rate", True)),
    "worst_served": _share("Worst tenth's false alarms", partial(_worst_served, "false_alarm_rate"), True),
    "worst_served_by_chance": _share("Worst tenth by chance", partial(_worst_served, "by_chance"), True),
}


def shown_measures(names: Sequence[str]) -> list[str]:
    """The fairness losses shrink with the logits, so the logits' deviation always follows them."""
    if absent := [name for name in names if name not in MEASURES]:
        raise unknown("measure", absent[0], MEASURES)
    shown = list(dict.fromkeys(names))
    if "logit_sd" not in shown and (losses := [at for at, name in enumerate(shown) if name in ("l_naive", "l_star")]):
        shown.insert(losses[-1] + 1, "logit_sd")
    return shown
