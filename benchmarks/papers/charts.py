"""What the figures share."""

from collections.abc import Sequence
from io import BytesIO

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imread
from numpy.typing import ArrayLike

from benchmarks.papers.page import PAGE
from evod.core.arrays import Floats
from evod.networks.network import Network
from evod.views.figures.figure import Figure as Drawing
from evod.views.figures.network import network
from evod.views.genomes import Wiring
from evod.views.style import INK, MUTED, NEGATIVE, POSITIVE

__all__ = ["INK", "MUTED", "NEGATIVE", "POSITIVE"]

matplotlib.rcParams.update(
    {
        "font.size": 8.5,
        "text.color": INK,
        "axes.titlesize": 9.5,
        "axes.edgecolor": MUTED,
        "axes.labelcolor": INK,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "xtick.color": MUTED,
        "ytick.color": MUTED,
        "legend.frameon": False,
    }
)


def figure(height: float) -> Figure:
    return Figure(figsize=(8, height), layout="constrained")


def settle(picture: Figure) -> None:
    """Fix the layout, since a drawing of a network is fitted to the size that its axes have."""
    picture.draw_without_rendering()
    picture.set_layout_engine("none")


def band(axes: Axes, x: Sequence[float], runs: ArrayLike, colour: str, label: str) -> None:
    """The median of `runs`, `[run, x]`, between its quartiles."""
    low, middle, high = np.quantile(runs, [0.25, 0.5, 0.75], axis=0)
    axes.fill_between(x, low, high, color=colour, alpha=0.15, lw=0)
    axes.plot(x, middle, color=colour, label=label)


def draw_network(
    drawn: Network,
    inputs: Sequence[str],
    outputs: Sequence[str],
    weights: Floats | None = None,
    axes: Axes | None = None,
) -> None:
    """As evod draws it, less the key."""
    gap = 60 if weights is None else 100
    spec = network(Wiring(drawn, inputs, outputs, weights), gap).spec | {"legends": []}
    axes.imshow(imread(BytesIO(Drawing(spec).file("png"))))
    axes.set_anchor("N")


def save(picture: Figure, name: str) -> None:
    picture.savefig(PAGE.with_suffix("") / f"{name}.png", dpi=144)
