"""The report's figures, as SVG. They are given plain numbers and names."""

import base64
import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from trimodal.pipeline.results.result import Curve
from trimodal.training.evaluation.decisions import Floats
from trimodal.training.history import best_epoch

BLUE, ORANGE, GREY, INK = "#1f5fa8", "#c8651b", "#8a929c", "#1c2430"
_WIDTH = 10.0  # inches
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "trimodal",  # the same results give the same file
    "text.parse_math": False,  # names are the user's text
    "figure.constrained_layout.wspace": 0.07,
    "figure.constrained_layout.hspace": 0.09,
    "font.size": 10,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "legend.frameon": False,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], GREY),
}

Panel = Callable[[Axes], None]


@dataclass(frozen=True)
class Plot:
    """An image, and what it shows in words."""

    source: str  # a data: address
    caption: str


def draw(panels: Mapping[str, Panel], caption: str, height: float, columns: int = 3) -> Plot:
    """Lay titled panels out in a grid, whose rows are `height` inches high."""
    rows = math.ceil(len(panels) / columns)
    used = min(columns, len(panels))
    image = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
        figure = Figure((_WIDTH * used / columns, height * rows), layout="constrained")
        for number, (title, panel) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, used, number)
            axes.set_title(title)
            panel(axes)
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return Plot(f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}", caption)


def forest(
    axes: Axes, rows: Mapping[str, Sequence[float]], lines: Mapping[str, float], label: str
) -> None:
    """Each row is a mean and the ends of its interval. `lines` are what the rows must beat."""
    for place, (mean, low, high) in enumerate(rows.values()):
        colour = BLUE if place == 0 else "#5b6673"
        axes.plot([low, high], [place, place], color=colour, linewidth=2, solid_capstyle="round")
        axes.plot(mean, place, "o", color=colour, markersize=7, markeredgecolor="white")
    for (name, value), colour in zip(lines.items(), (GREY, ORANGE), strict=False):
        axes.axvline(value, color=colour, linestyle="--", linewidth=1.2, label=name, zorder=0)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=label)
    axes.grid(axis="x", color="#e8ebef")
    axes.set_axisbelow(True)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0.2)


def confusion(axes: Axes, counts: Floats, names: Sequence[str], said: str) -> None:
    """Each row of (labels, predictions) counts, as shares of that row."""
    shares = 100 * counts / np.maximum(counts.sum(1, keepdims=True), 1)
    edges = np.arange(len(names) + 1) - 0.5
    small = len(names) <= 12
    axes.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=100, rasterized=not small)
    for (row, column), share in np.ndenumerate(shares) if small else ():
        if share >= 0.5:
            colour = "white" if share > 55 else INK
            axes.text(column, row, f"{share:.0f}", ha="center", va="center", color=colour, size=9)
    shown = range(0, len(names), math.ceil(len(names) / 20))
    labels = [names[place][:18] for place in shown]
    axes.set_xticks(shown, labels, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(shown, labels)
    axes.set(xlabel=said, ylabel="label", ylim=(edges[-1], edges[0]), aspect="equal")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)


def scatter(axes: Axes, labels: Floats, values: Floats) -> None:
    """Predictions against labels, with the line on which they would agree."""
    ends = [np.nanmin([labels, values]), np.nanmax([labels, values])]
    axes.plot(ends, ends, color=GREY, linewidth=1, linestyle="--")
    step = math.ceil(len(labels) / 1500)
    strength = 0.7 if len(labels) < 150 else 0.3
    axes.plot(labels[::step], values[::step], "o", color=BLUE, alpha=strength, ms=3.5, mew=0)
    axes.set(xlabel="label", ylabel="prediction", aspect="equal")


def learning(axes: Axes, curves: Sequence[Curve]) -> None:
    """A line for each run, with a dot at the epoch that was kept."""
    style: Any = {"linewidth": 1.2, "alpha": max(len(curves) ** -0.4, 0.35)}
    for number, curve in enumerate(curves):
        epochs = np.arange(1, len(curve.epochs) + 1)
        train, valid = np.array([(each.train_loss, each.valid_loss) for each in curve.epochs]).T
        first = number == 0
        axes.plot(epochs, train, color=GREY, label="training" if first else None, **style)
        axes.plot(epochs, valid, color=BLUE, label="validation" if first else None, **style)
        kept = best_epoch(curve.epochs)
        axes.plot(kept + 1, valid[kept], "o", color=ORANGE, markersize=4, zorder=3)
    axes.set(xlabel="epoch", ylabel="loss", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.legend(fontsize=9)


def bars(axes: Axes, values: Mapping[str, float], texts: Sequence[str], label: str) -> None:
    """Horizontal bars, each with its figure written beside it."""
    drawn = axes.barh(range(len(values)), np.nan_to_num(list(values.values())), 0.6, color=BLUE)
    axes.bar_label(drawn, list(texts), padding=4, size=9)
    axes.set_yticks(range(len(values)), list(values))
    axes.set(xlabel=label, ylim=(len(values) - 0.4, -0.6))
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.use_sticky_edges = min(values.values()) >= 0
    axes.margins(x=0.25)
    axes.xaxis.set_major_locator(MaxNLocator(4))
