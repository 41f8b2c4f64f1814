"""The report's charts. A `metric` is a table's; with none, the measure is the TSSE."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter

from evod.report.history import LONG, Populations
from evod.report.style import FAINT, INK, MUTED, NEGATIVE, POSITIVE, plain
from evod.report.wording import figure, score_text
from evod.store.trends import Birth
from evod.values.arrays import Doubles

WIDTH, FONT = 8.0, 8.5
"""In inches, and in points."""
GRID, DOT = "#e4e7eb", "#b8c1cb"
PALETTE = POSITIVE, NEGATIVE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK

Row = Mapping[str, Any]


def draw_progress(
    history: Populations, noise: Doubles, dots: Sequence[Birth], metric: str | None
) -> Figure:
    """The leader and the population's mean over trials: how good they are, and how large."""
    sheet = _sheet(4.3)
    upper, lower = sheet.subplots(
        2, sharex=True, height_ratios=(3, 1), gridspec_kw={"hspace": 0.08}
    )
    x, best = history.moments, history.fitness(history.leaders)
    mean = np.array([_mean(history.fitness(members)) for members in history.members])
    born = _fitness(dots, metric)
    marker = "o" if len(x) == 1 else ""
    upper.plot(x, best, color=POSITIVE, lw=2, marker=marker, label="leader", zorder=4)
    upper.plot(x, mean, color=NEGATIVE, label="population mean", zorder=3)
    if np.isfinite(noise).any():
        low, high = best - noise, best + noise
        high = high.clip(max=1) if metric else high
        upper.fill_between(x, low, high, color=POSITIVE, alpha=0.16, lw=0, label="its noise")
    for number, leaders in enumerate(history.islands[:16] if len(history.islands) > 1 else []):
        label = None if number else "each island's leader"
        upper.plot(x, history.fitness(leaders), color=INK, lw=0.6, alpha=0.6, label=label)
    _scatter(upper, [dot.trial + 1 for dot in dots], born)
    _fitness_axis(upper, metric, np.concatenate([best, mean]), born)

    sizes = [leader.connections if leader else np.nan for leader in history.leaders]
    mean_sizes = [np.mean([m.connections for m in members]) for members in history.members]
    lower.plot(x, sizes, color=POSITIVE, lw=2, marker=marker)
    lower.plot(x, mean_sizes, color=NEGATIVE)
    lower.set_ylim(bottom=0)
    _style(lower, "", "connections")
    _count_axis(lower.yaxis, 3)
    _trials_axis(lower, x[-1])
    sheet.align_ylabels()
    return _with_key(upper)


def draw_sizes(front: Sequence[Row], best: Row, dots: Sequence[Birth], chance: float) -> Figure:
    """Size against score. The winner alone has a figure that played no part in the search."""
    axes, metric = _sheet(3.5).subplots(), best["metric"]
    key = "score" if metric else "tsse"
    sizes, scores = [row["connections"] for row in front], [row[key] for row in front]
    axes.step(sizes, scores, "o-", where="post", color=POSITIVE, ms=4, label="front", zorder=3)
    size, must_show = best["connections"], list(scores)
    ring: Row = {"mec": INK, "mfc": "none", "mew": 1.3, "ms": 11, "zorder": 4}
    if metric:
        axes.plot(size, best["score"], "o", **ring, label="recommended")
        if (test := best["test_score"]) is not None:
            low, high = best["interval"]
            bar: Row = {"fmt": "D", "color": NEGATIVE, "ms": 5, "capsize": 3, "zorder": 5}
            errors = [[test - low], [high - test]]
            axes.errorbar(size, test, errors, **bar, label="its test score, 95%")
            _baseline(axes, best["linear_score"], "linear model", metric, "--")
            _baseline(axes, best["trivial_score"], "trivial guess", metric, ":")
            must_show += [low, high, best["linear_score"], best["trivial_score"]]
    else:
        label = "winner, on fresh trainings" if best["confirmed"] else "winner, unconfirmed"
        axes.plot(size, best["tsse"], "o", **ring, label=label)
        _baseline(axes, chance, "chance", metric, ":")
        must_show += [best["tsse"], chance]
    tried = [dot.connections for dot in dots]
    _scatter(axes, tried, _fitness(dots, metric))
    _fitness_axis(axes, metric, np.array(must_show), _fitness(dots, metric))
    axes.set_xlabel("connections", size=FONT, color=MUTED)
    least, most = min(*tried, *sizes, size), max(*tried, *sizes, size)
    if least and most > 20 * least:
        axes.set_xscale("log")
        _log_ticks(axes.xaxis, most / least)
    else:
        _count_axis(axes.xaxis)
    if metric:
        axes.set_ylabel(metric, size=FONT, color=MUTED)
    return _with_key(axes)


def draw_frequencies(
    moments: list[int], shares: Mapping[str, Doubles], bold: Collection[str]
) -> Figure:
    sheet = _sheet(0.9 + 0.15 * max(len(shares), 3))
    axes = sheet.subplots()
    colours = LinearSegmentedColormap.from_list("share", [FAINT, "#56b4e9", "#00466e"])
    edges, rows = [0.5, *np.add(moments, 0.5)], np.arange(len(shares) + 1)
    table = np.array(list(shares.values()))
    mesh = axes.pcolormesh(edges, rows, table, cmap=colours, vmin=0, vmax=1, rasterized=True)
    axes.hlines(rows, edges[0], edges[-1], color="white", lw=1.2)
    _style(axes, "", "")
    _trials_axis(axes, moments[-1])
    axes.set_yticks(rows[:-1] + 0.5, [plain(name, 48) for name in shares], parse_math=False)
    for name, label in zip(shares, axes.get_yticklabels(), strict=True):
        label.set(color=INK if name in bold else MUTED, weight="bold" if name in bold else "normal")
    axes.set_ylim(len(shares), 0)
    axes.grid(False)
    key = sheet.colorbar(mesh, format=PercentFormatter(1), ticks=[0, 0.5, 1], fraction=0.015)
    key.ax.set_frame_on(False)
    key.ax.tick_params(labelsize=FONT, length=0, labelcolor=MUTED)
    return sheet


def draw_growth(steps: Sequence[Row]) -> Figure:
    axes = _sheet(2.8).subplots()
    sizes = np.array([step["connections"] for step in steps])
    errors = np.array([step["tsse"] for step in steps], np.float64)
    axes.plot(sizes, errors, color=DOT)
    modules = np.array([step["module"] or 0 for step in steps])
    for module, ink in zip(np.unique(modules), cycle(PALETTE)):
        label = f"module {module} gained a unit" if module else "at birth"
        axes.plot(sizes[modules == module], errors[modules == module], "o", color=ink, label=label)
    _fitness_axis(axes, None, errors)
    axes.set_xlabel("connections", size=FONT, color=MUTED)
    _count_axis(axes.xaxis)
    return _with_key(axes)


def draw_comparison(groups: Mapping[str, Sequence[Populations]], metric: str | None) -> Figure:
    """Each name's leaders: their median over its repeats, their middle half, and their range."""
    axes, drawn = _sheet(3.6).subplots(), []
    for (name, repeats), ink in zip(groups.items(), cycle(PALETTE)):
        x = min((history.moments for history in repeats), key=lambda moments: moments[-1])
        curves = [np.interp(x, h.moments, h.fitness(h.leaders)) for h in repeats]
        least, low, middle, high, most = np.quantile(curves, [0, 0.25, 0.5, 0.75, 1], axis=0)
        # Matplotlib leaves a label that starts with an underscore out of the key.
        label = f" {plain(name)}" + (f" ({len(repeats)} seeds)" if len(repeats) > 1 else "")
        axes.plot(x, middle, color=ink, lw=2, marker="o" if len(x) == 1 else "", label=label)
        axes.fill_between(x, low, high, color=ink, alpha=0.22, lw=0)
        axes.fill_between(x, least, most, color=ink, alpha=0.1, lw=0)
        drawn += [least, most]
    _fitness_axis(axes, metric, np.concatenate(drawn))
    _trials_axis(axes, max(h.moments[-1] for repeats in groups.values() for h in repeats))
    return _with_key(axes)


def _mean(values: Doubles) -> float:
    finite = values[np.isfinite(values)]
    return float(finite.mean()) if len(finite) else math.nan


def _fitness(dots: Sequence[Birth], metric: str | None) -> Doubles:
    return np.array([dot.score if metric else dot.tsse for dot in dots], np.float64)


def _sheet(height: float) -> Figure:
    return Figure(figsize=(WIDTH, height), layout="constrained")


def _scatter(axes: Axes, x: Sequence[int], y: Doubles) -> None:
    size = 2.6 if len(x) > 100 else 4
    axes.plot(x, y, "o", color=DOT, ms=size, mew=0, alpha=0.8, label="individuals", zorder=1.8)


def _baseline(axes: Axes, value: float, name: str, metric: str | None, dashes: str) -> None:
    axes.axhline(value, color=INK, lw=0.9, ls=dashes, label=f"{name}: {score_text(value, metric)}")


def _style(axes: Axes, x: str, y: str) -> None:
    axes.set_xlabel(x, size=FONT, color=MUTED)
    axes.set_ylabel(y, size=FONT, color=MUTED)
    axes.tick_params(labelsize=FONT, labelcolor=MUTED, length=0)
    axes.grid(color=GRID, lw=0.6)
    axes.set(axisbelow=True, frame_on=False)


def _fitness_axis(axes: Axes, metric: str | None, lines: Doubles, dots: Any = ()) -> None:
    """It spans `lines`, and the `dots` but for their outliers."""
    _style(axes, "", f"validation {metric}" if metric else "TSSE (lower is better)")
    dots = np.asarray(dots)[np.isfinite(dots)]
    outliers = len(dots) // 30
    values = [*lines[np.isfinite(lines)], *np.sort(dots)[outliers : len(dots) - outliers]]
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


def _trials_axis(axes: Axes, last: int) -> None:
    axes.set_xlabel("trials", size=FONT, color=MUTED)
    if last > LONG:
        axes.set_xscale("log")
        _log_ticks(axes.xaxis, last)
    else:
        _count_axis(axes.xaxis)


def _log_ticks(axis: Axis, ratio: float) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if ratio < 2000 else (1,)))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(lambda value, _: figure(value))


def _count_axis(axis: Axis, ticks: int = 8) -> None:
    axis.set_major_locator(MaxNLocator(ticks, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axis.set_major_formatter(lambda value, _: figure(value))


def _with_key(axes: Axes) -> Figure:
    sheet, entries = axes.figure.figure, len(axes.get_legend_handles_labels()[1])
    place: Row = {"loc": "outside upper center", "ncols": entries if entries <= 5 else 3}
    key = sheet.legend(**place, fontsize=FONT, frameon=False, labelcolor=INK, columnspacing=1.6)
    for text in key.get_texts():
        text.set_parse_math(False)
    return sheet
