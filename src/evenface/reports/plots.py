"""Matplotlib figures for a page, drawn without pyplot's global state."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from evenface.reports.page import data_uri

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#59636e"
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "grid.color": "#e6e9ed",
    "legend.fontsize": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",  # text stays text, so the browser's fonts draw any script
    "svg.hashsalt": "evenface",
    "text.parse_math": False,  # a group's name may hold dollar signs
}


def plot_uri(draw: Callable[[Axes], object], width: float = 4.8, height: float = 3.4) -> str:
    """What `draw` puts on fresh axes, as an SVG for an `img` tag. The size is in inches."""
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=(width, height), layout="constrained")
        draw(figure.add_subplot())
        figure.savefig(drawing := io.BytesIO(), format="svg", metadata={"Date": None})
    return data_uri(drawing.getvalue(), "image/svg+xml")
