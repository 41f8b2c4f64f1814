"""The scales, ticks and key that the report's charts share."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from evod.core.arrays import Doubles
from evod.core.wording import figure
from evod.report.history import LONG
from evod.report.style import INK, MUTED

WIDTH, FONT = 8.0, 8.5
"""In inches, and in points."""
GRID = "#e4e7eb"


def new_chart(height: float) -> Figure:
    return Figure(figsize=(WIDTH, height), layout="constrained")


def lighten(axes: Axes) -> None:
    axes.tick_params(labelsize=FONT, labelcolor=MUTED, length=0)
    axes.grid(color=GRID, lw=0.6)
    axes.set(axisbelow=True, frame_on=False)


def fitness_axis(axes: Axes, metric: str | None, lines: Doubles, dots: ArrayLike = ()) -> None:
    """It spans `lines`, and the `dots` but for their outliers."""
    lighten(axes)
    label = f"validation {metric}" if metric else "TSSE (lower is better)"
    axes.set_ylabel(label, size=FONT, color=MUTED)
    finite = np.sort(np.extract(np.isfinite(dots), dots))
    outliers = len(finite) // 30
    values = [*lines[np.isfinite(lines)], *finite[outliers : len(finite) - outliers]]
    low, high = min(values, default=0.0), max(values, default=1.0)
    if not metric and high > 5 * low > 0:
        axes.set_yscale("log")
        margin = (high / low) ** 0.06
        axes.set_ylim(low / margin, high * margin)
        _log_ticks(axes.yaxis, high / low)
        return
    if metric == "R²" and high > 0:
        low = max(low, -0.2)
    margin = 0.06 * (high - low) or 0.05 * abs(high) or 0.05
    axes.set_ylim(low - margin, high + margin)
    percent = metric not in (None, "R²")
    axes.yaxis.set_major_formatter(lambda y, _: f"{100 * y:.4g}%" if percent else figure(y))


def trials_axis(axes: Axes, last: int) -> None:
    axes.set_xlabel("trials", size=FONT, color=MUTED)
    if last > LONG:
        axes.set_xscale("log")
        _log_ticks(axes.xaxis, last)
    else:
        _count_axis(axes.xaxis)


def size_axis(axes: Axes, side: str, sizes: ArrayLike) -> None:
    """Logarithmic if the sizes differ widely, but with a place for 0."""
    axis, sizes = getattr(axes, f"{side}axis"), np.asarray(sizes)
    axis.set_label_text("connections", size=FONT, color=MUTED)
    least, most = np.nanmin(sizes), np.nanmax(sizes)
    if most <= 20 * max(least, 1):
        _count_axis(axis, 8 if side == "x" else 3)
        return
    getattr(axes, f"set_{side}scale")("symlog", linthresh=1, linscale=0.3)
    getattr(axes, f"set_{side}lim")(least / 1.3 if least else -0.3, most * 1.3)
    axis.set_minor_locator(NullLocator())
    steps = (1, 2, 5) if side == "x" else (1,)
    ticks = [step * 10**power for power in range(8) for step in steps]
    axis.set_major_locator(FixedLocator([0, *ticks] if side == "x" else ticks))
    axis.set_major_formatter(lambda value, _: figure(value))


def _log_ticks(axis: Axis, ratio: float) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if ratio < 2000 else (1,)))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(lambda value, _: figure(value))


def _count_axis(axis: Axis, ticks: int = 8) -> None:
    axis.set_major_locator(MaxNLocator(ticks, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axis.set_major_formatter(lambda value, _: figure(value))


def with_key(axes: Axes) -> Figure:
    sheet, entries = axes.figure.figure, len(axes.get_legend_handles_labels()[1])
    place: dict[str, Any] = {"loc": "outside upper center", "ncols": entries if entries <= 5 else 3}
    key = sheet.legend(**place, fontsize=FONT, frameon=False, labelcolor=INK, columnspacing=1.6)
    for text in key.get_texts():
        text.set_parse_math(False)
    return sheet
