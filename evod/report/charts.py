"""The report's charts. A `metric` is a table's; with none, the measure is the TSSE."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from evod.core.arrays import Doubles
from evod.core.wording import score_text
from evod.report.axes import (
    FONT,
    fitness_axis,
    lighten,
    new_chart,
    size_axis,
    trials_axis,
    with_key,
)
from evod.report.history import Link, Populations
from evod.report.style import FAINT, INK, MUTED, NEGATIVE, POSITIVE, plain
from evod.store.trends import Birth

DOT = "#b8c1cb"
PALETTE = POSITIVE, NEGATIVE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK

Row = Mapping[str, Any]


def draw_progress(
    history: Populations, noise: Doubles, dots: Sequence[Birth], metric: str | None
) -> Figure:
    """The leader and the population's mean over trials: how good they are, and how large."""
    sheet = new_chart(3.9)
    upper, lower = sheet.subplots(
        2, sharex=True, height_ratios=(3, 1), gridspec_kw={"hspace": 0.08}
    )
    x, best = history.moments, history.fitness(history.leaders)
    mean = np.array([_mean(history.fitness(members)) for members in history.members])
    born = _fitness(dots, metric)
    marker = "o" if len(x) == 1 else ""
    upper.plot(x, best, color=POSITIVE, lw=2, marker=marker, label="leader", zorder=4)
    upper.plot(x, mean, color=NEGATIVE, label="population mean", zorder=3)
    low, high = best - noise, np.minimum(best + noise, 1 if metric else np.inf)
    if np.isfinite(noise).any():
        upper.fill_between(x, low, high, color=POSITIVE, alpha=0.16, lw=0, label="its noise")
    for number, leaders in enumerate(history.islands[:16] if len(history.islands) > 1 else []):
        label = None if number else "each island's leader"
        upper.plot(x, history.fitness(leaders), color=INK, lw=0.6, alpha=0.6, label=label)
    _scatter(upper, [dot.trial + 1 for dot in dots], born)
    fitness_axis(upper, metric, np.concatenate([best, mean, high]), born)

    sizes = [leader.size if leader else np.nan for leader in history.leaders]
    mean_sizes = [np.mean([m.size for m in members]) for members in history.members]
    lower.plot(x, sizes, color=POSITIVE, lw=2, marker=marker)
    lower.plot(x, mean_sizes, color=NEGATIVE)
    lighten(lower)
    size_axis(lower, "y", np.append(sizes, mean_sizes))
    trials_axis(lower, x[-1])
    sheet.align_ylabels()
    return with_key(upper)


def draw_sizes(front: Sequence[Row], best: Row, dots: Sequence[Birth], chance: float) -> Figure:
    """Size against score. The winner alone has a figure that played no part in the search."""
    axes, metric = new_chart(3.2).subplots(), best["metric"]
    key = "score" if metric else "tsse"
    sizes, scores = [row["connections"] for row in front], [row[key] for row in front]
    axes.step(sizes, scores, "o-", where="post", color=POSITIVE, ms=4, label="front", zorder=3)
    size, must_show = best["connections"], list(scores)
    ring: Row = {"mec": INK, "mfc": "none", "mew": 1.3, "ms": 11, "zorder": 4}
    if metric:
        axes.plot(size, best["score"], "o", **ring, label="recommended: validation")
        if (test := best["test_score"]) is not None:
            low, high = best["interval"]
            bar: Row = {"fmt": "D", "color": NEGATIVE, "ms": 5, "capsize": 3, "zorder": 5}
            errors = [[test - low], [high - test]]
            axes.errorbar(size, test, errors, **bar, label="recommended: test")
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
    fitness_axis(axes, metric, np.array(must_show), _fitness(dots, metric))
    size_axis(axes, "x", [*tried, *sizes, size])
    if metric:
        axes.set_ylabel(metric, size=FONT, color=MUTED)
    return with_key(axes)


def draw_frequencies(
    moments: list[int], shares: Mapping[Link, Doubles], bold: Collection[Link]
) -> Figure:
    sheet = new_chart(0.9 + 0.15 * max(len(shares), 3))
    axes = sheet.subplots()
    colours = LinearSegmentedColormap.from_list("share", [FAINT, "#56b4e9", "#00466e"])
    edges, rows = [0.5, *np.add(moments, 0.5)], np.arange(len(shares) + 1)
    table = np.array(list(shares.values()))
    mesh = axes.pcolormesh(edges, rows, table, cmap=colours, vmin=0, vmax=1, rasterized=True)
    axes.hlines(rows, edges[0], edges[-1], color="white", lw=1.2)
    lighten(axes)
    trials_axis(axes, moments[-1])
    names = [" → ".join(plain(end, 26) for end in link) for link in shares]
    axes.set_yticks(rows[:-1] + 0.5, names, parse_math=False)
    for link, label in zip(shares, axes.get_yticklabels(), strict=True):
        label.set(color=INK if link in bold else MUTED, weight="bold" if link in bold else "normal")
    axes.set_ylim(len(shares), 0)
    axes.grid(False)
    key = sheet.colorbar(mesh, format=PercentFormatter(1), ticks=[0, 0.5, 1], fraction=0.015)
    key.ax.set_frame_on(False)
    key.ax.tick_params(labelsize=FONT, length=0, labelcolor=MUTED)
    return sheet


def draw_growth(steps: Sequence[Row]) -> Figure:
    axes = new_chart(2.8).subplots()
    sizes = np.array([step["connections"] for step in steps])
    errors = np.array([step["tsse"] for step in steps], np.float64)
    axes.plot(sizes, errors, color=DOT)
    modules = np.array([step["module"] or 0 for step in steps])
    for module, ink in zip(np.unique(modules), cycle(PALETTE)):
        label = f"module {module} gained a unit" if module else "at birth"
        axes.plot(sizes[modules == module], errors[modules == module], "o", color=ink, label=label)
    fitness_axis(axes, None, errors)
    size_axis(axes, "x", sizes)
    return with_key(axes)


def draw_comparison(groups: Mapping[str, Sequence[Populations]], metric: str | None) -> Figure:
    """Each name's leaders: their median over its repeats, their middle half, and their range."""
    axes, drawn = new_chart(3.6).subplots(), []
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
    fitness_axis(axes, metric, np.concatenate(drawn))
    trials_axis(axes, max(h.moments[-1] for repeats in groups.values() for h in repeats))
    return with_key(axes)


def _mean(values: Doubles) -> float:
    finite = values[np.isfinite(values)]
    return float(finite.mean()) if len(finite) else math.nan


def _fitness(dots: Sequence[Birth], metric: str | None) -> Doubles:
    return np.array([dot.score if metric else dot.tsse for dot in dots], np.float64)


def _scatter(axes: Axes, x: Sequence[int], y: Doubles) -> None:
    size = 2.6 if len(x) > 100 else 4
    axes.plot(x, y, "o", color=DOT, ms=size, mew=0, alpha=0.8, label="individuals", zorder=1.8)


def _baseline(axes: Axes, value: float, name: str, metric: str | None, dashes: str) -> None:
    axes.axhline(value, color=INK, lw=0.9, ls=dashes, label=f"{name}: {score_text(value, metric)}")
