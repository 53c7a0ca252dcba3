"""The audit's plots. Each function draws on the axes that it is given."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullFormatter
from numpy.typing import NDArray

from evenface.auditing.figures import Figures
from evenface.auditing.scored import Scored
from evenface.auditing.wording import ALTERATION_NAMES, FIGURE_NAMES, percent
from evenface.metrics.detection import Ranking
from evenface.reports.plots import BLUE, GREY, ORANGE
from evenface.support.progress import printable

PERCENT = FuncFormatter(lambda value, _: f"{100 * value:.6g}%")
ERROR_COLOURS = {"false_alarm_rate": BLUE, "miss_rate": ORANGE}
CURVE_POINTS = 400
LONGEST_LABEL = 28


def _label(name: str) -> str:
    name = printable(name).lstrip("_")  # a legend would leave out a name that starts so
    return name if len(name) <= LONGEST_LABEL else f"{name[: LONGEST_LABEL // 2]}…{name[-LONGEST_LABEL // 2 :]}"


def roc(axes: Axes, fake: NDArray, detectors: Sequence[Scored]) -> None:
    rates = np.geomspace(1 / max(int((~fake).sum()), 10), 1, CURVE_POINTS)
    for detector in detectors:
        curve = Ranking.of(fake, detector.values).curve
        caught = curve.tpr[np.searchsorted(curve.fpr, rates * (1 + 1e-9), side="right") - 1]
        (line,) = axes.step(rates, caught, where="post", label=_label(detector.name))
        if (flagged := detector.flagged) is not None:
            point = max(flagged[~fake].mean(), rates[0]), flagged[fake].mean()
            axes.plot(*point, "o", color=line.get_color(), clip_on=False)
    axes.plot(rates, rates, ":", color=GREY, label="guessing")
    axes.set(
        xscale="log",
        xlim=(rates[0], 1),
        ylim=(0, 1.02),
        xlabel="False alarms (log scale)",
        ylabel="Forgeries caught",
    )
    axes.xaxis.set(major_formatter=PERCENT, minor_formatter=NullFormatter())
    axes.yaxis.set_major_formatter(PERCENT)
    axes.legend()


def distributions(axes: Axes, fake: NDArray, detector: Scored) -> None:
    edges = np.histogram_bin_edges(detector.values, 40)
    for name, colour, chosen in (("genuine", BLUE, ~fake), ("forged", ORANGE, fake)):
        if chosen.any():
            shares = np.histogram(detector.values[chosen], edges)[0] / chosen.sum()
            axes.stairs(shares, edges, fill=True, alpha=0.55, color=colour, label=name)
    if detector.threshold is not None:
        axes.axvline(detector.threshold, color="black", linestyle="--", linewidth=1, label="threshold")
    axes.set(xlabel=f"{detector.scale.capitalize()} (higher means forged)", ylabel="Share of the class")
    axes.yaxis.set_major_formatter(PERCENT)
    axes.figure.legend(loc="outside upper center", ncols=3)


def group_bars(axes: Axes, groups: dict[str, Figures], rate: str, promised: float | None) -> None:
    values = np.array([group[rate] for group in groups.values()])
    low, high = np.array([group["intervals"][rate] for group in groups.values()]).T
    colours = [(ERROR_COLOURS[rate], 0.3 if group["small"] else 0.8) for group in groups.values()]
    places = np.arange(len(groups))
    axes.barh(places, values, 0.6, xerr=[values - low, high - values], color=colours, ecolor=GREY, capsize=2)
    title = FIGURE_NAMES[rate]
    if promised and rate == "false_alarm_rate":
        axes.axvline(promised, color="black", linestyle="--", linewidth=1)
        title += f" (dashed: {percent(promised)} promised)"
    axes.set_yticks(places, [_label(name) for name in groups])
    axes.set(xlim=(0, None), ylim=(len(groups) - 0.5, -0.5))
    axes.figure.suptitle(title, fontsize=11)
    axes.locator_params("x", nbins=5)
    axes.xaxis.set_major_formatter(PERCENT)
    axes.grid(axis="y", visible=False)


def robustness_curves(axes: Axes, robustness: Figures, kind: str) -> None:
    altered = robustness["alterations"][kind]
    levels = [robustness["clean"], *altered]
    places = np.arange(len(levels))
    for rate, colour in ERROR_COLOURS.items():
        if levels[0][rate] is not None:
            axes.plot([level[rate] for level in levels], "o-", color=colour, label=FIGURE_NAMES[rate], clip_on=False)
            bounds = np.array([level["intervals"][rate] for level in levels])
            axes.fill_between(places, *bounds.T, color=colour, alpha=0.15, linewidth=0)
    if levels[0]["auc"] is not None:
        axes.plot([level["auc"] for level in levels], ".--", color=GREY, label="AUC", clip_on=False)
    name, _, unit = ALTERATION_NAMES[kind]
    axes.set_xticks(places, ["none", *(f"{level['level']:g}" for level in altered)])
    axes.set(title=name, ylim=(0, 1), xlabel=unit)
    axes.yaxis.set_major_formatter(PERCENT)
    if axes.lines:
        axes.figure.legend(loc="outside lower center", ncols=3, columnspacing=1)
