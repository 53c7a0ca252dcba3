"""The papers' pictures of single models: ROC curves, reconstructions, Grad-CAM, t-SNE and the loss landscape."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from evenface.auditing.scored import Scored
from evenface.reports.audit_plots import roc
from evenface.scanning.pictures import RESIDUAL_GAIN
from evenface.studies.definition import PictureKind
from evenface.studies.figures import Plot
from evenface.studies.passes import Arrays, Bench, NotMeasured, Trial
from evenface.studies.plan import Grid, Line
from evenface.studies.probes import TILE, explanations, features, landscape

Found = dict[str, dict[Line, Arrays]]
"""By test set, then by line."""


@dataclass(frozen=True)
class Picture:
    probe: Callable[[Trial], Arrays]
    plots: Callable[[Found], Iterator[Plot]]


def picture_plots(grid: Grid, bench: Bench) -> Iterator[Plot]:
    """Of each line's first seed, as far as they have been measured."""
    for kind in grid.table.pictures:
        found: Found = {}
        for (line, column), spot in grid.spots.items():
            if (trial := Trial(bench, spot.runs[0], spot.test, line.alteration)).is_scored:
                with suppress(NotMeasured):
                    arrays = PICTURES[kind].probe(trial)
                    found.setdefault(column, {})[line] = arrays
        yield from PICTURES[kind].plots(found)


def _roc_plots(found: Found) -> Iterator[Plot]:
    for column, lines in found.items():
        for train in dict.fromkeys(line.train for line in lines):
            chosen = {line.label: arrays for line, arrays in lines.items() if line.train == train}
            fake = next(iter(chosen.values()))["fake"]
            if fake.any() and not fake.all():
                detectors = [Scored(label, arrays["logits"]) for label, arrays in chosen.items()]
                caption = f"ROC on {column}" + (f", trained on {train}" if train else "")
                yield Plot(caption, caption, partial(roc, fake=fake, detectors=detectors))


def _reconstruction_plots(found: Found) -> Iterator[Plot]:
    for column, lines in found.items():
        strips: dict[str, NDArray] = {}
        for line, maps in lines.items():
            if "reconstruction" in maps:
                residual = np.repeat(RESIDUAL_GAIN * maps["residual"][..., None], 3, -1)
                parts = {"input": maps["face"], "rebuilt": maps["reconstruction"], "residual": residual}
                strips |= {f"{line.label}\n{part}": tiles for part, tiles in parts.items()}
        caption = f"Reconstructions on {column}. Residuals are {RESIDUAL_GAIN} times as bright as they measure"
        yield from _mosaic(f"reconstructions {column}", caption, strips, lines)


def _heat_plots(found: Found) -> Iterator[Plot]:
    for column, lines in found.items():
        strips = {
            line.label.replace(", ", "\n"): 0.55 * maps["face"].mean(-1, keepdims=True)
            + 0.6 * mpl.colormaps["inferno"](maps["heat"])[..., :3]
            for line, maps in lines.items()
            if "heat" in maps
        }
        yield from _mosaic(f"grad-cam {column}", f"Grad-CAM on {column}, each face to its own peak", strips, lines)


def _mosaic(name: str, caption: str, strips: dict[str, NDArray], lines: dict[Line, Arrays]) -> Iterator[Plot]:
    names = next(iter(lines.values()))["names"]

    def draw(axes: Axes) -> None:
        axes.imshow(np.vstack([np.hstack(list(tiles)) for tiles in strips.values()]).clip(0, 1), interpolation="none")
        axes.set_xticks(TILE * (np.arange(len(names)) + 0.5), names, fontsize=8)
        axes.set_yticks(TILE * (np.arange(len(strips)) + 0.5), strips, fontsize=8)
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.grid(visible=False)
        axes.set(frame_on=False, anchor="E")

    if strips:
        yield Plot(name, caption, draw, 1.8 + len(names), 0.5 + len(strips))


def _tsne_plots(found: Found) -> Iterator[Plot]:
    for line in dict.fromkeys(line for lines in found.values() for line in lines):
        sets = {column: lines[line] for column, lines in found.items() if line in lines}
        stacked = np.concatenate([arrays["features"] for arrays in sets.values()])
        if len(stacked) > 3 and np.ptp(stacked, axis=0).any():
            yield Plot(
                f"t-sne {line.label}", f"t-SNE of {line.label}'s features", partial(_tsne, sets, stacked), 4.8, 4.8
            )


def _tsne(sets: dict[str, Arrays], stacked: NDArray, axes: Axes) -> None:
    from sklearn.manifold import TSNE  # slow to import

    points = TSNE(perplexity=min(30, len(stacked) / 4), init="random", random_state=0).fit_transform(stacked)
    ends = np.cumsum([len(arrays["fake"]) for arrays in sets.values()])
    for number, ((name, arrays), own) in enumerate(zip(sets.items(), np.split(points, ends[:-1]), strict=True)):
        for label, marker, chosen in (("genuine", "o", ~arrays["fake"]), ("forged", "x", arrays["fake"])):
            axes.scatter(
                own[chosen, 0],
                own[chosen, 1],
                s=14,
                color=f"C{number}",
                marker=marker,
                lw=0.8,
                label=f"{name}, {label}",
            )
    axes.set(xticks=[], yticks=[])
    axes.figure.legend(loc="outside upper center", ncols=2)


def _landscape_plots(found: Found) -> Iterator[Plot]:
    for column, lines in found.items():
        losses = np.ma.masked_invalid([arrays["losses"] for arrays in lines.values()])
        levels = np.geomspace(max(losses.min(), 1e-4), max(losses.max(), 1e-4) * 1.001, 16)
        for line, arrays in lines.items():
            caption = f"Cross-entropy of {line.label} on {column}, around its weights"
            yield Plot(f"landscape {column} {line.label}", caption, partial(_contours, arrays, levels), 4.8, 3.8)


def _contours(arrays: Arrays, levels: NDArray, axes: Axes) -> None:
    losses = np.nan_to_num(arrays["losses"], nan=levels[-1]).clip(levels[0], levels[-1])
    filled = axes.contourf(arrays["steps"], arrays["steps"], losses, levels, norm="log")
    axes.figure.colorbar(filled, format="%.3g", ticks=levels[::3]).minorticks_off()
    axes.set(aspect="equal", xlabel="Step, as a share of each filter's length")
    axes.grid(visible=False)


PICTURES: dict[PictureKind, Picture] = {
    "roc": Picture(lambda trial: {"fake": trial.fake, "logits": trial.logits}, _roc_plots),
    "reconstructions": Picture(explanations, _reconstruction_plots),
    "grad-cam": Picture(explanations, _heat_plots),
    "t-sne": Picture(features, _tsne_plots),
    "landscape": Picture(landscape, _landscape_plots),
}
