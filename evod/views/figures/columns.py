"""Charts of a table's columns: how much each matters to a network, and what it does."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evod.core.objective import Objective
from evod.core.wording import figure
from evod.problems.tables.search.importance import Effect
from evod.views.figures.axes import (
    by_name,
    chart,
    label_format,
    layer,
    name_axis,
    number_axis,
    share_axis,
)
from evod.views.figures.figure import Figure, Spec
from evod.views.style import PALETTE, POSITIVE, inks, labels

MOST_BARS, MOST_LEVELS = 20, 12
DAY = 86_400_000
"""In milliseconds, which is how Vega takes dates."""


def importance(objective: Objective, losses: Mapping[str, float]) -> Figure:
    rows: list[Spec] = [
        {"x": 0, "x2": loss, "y": name, "tip": f"{name}: {objective.text(loss)}"}
        for name, loss in zip(labels(losses)[:MOST_BARS], losses.values(), strict=False)
    ]
    ends = [0.0, *(row["x2"] for row in rows)]
    x = number_axis(f"{objective.name} lost when it is shuffled", ends, **label_format(objective))
    x["scale"]["domain"][0] = min(ends)
    y = name_axis([row["y"] for row in rows])
    bars = layer("bar", rows, color=POSITIVE, size=14, cornerRadius=3)
    return Figure(chart(x, y, bars, height=26 * len(rows)))


def effects(found: Sequence[Effect]) -> dict[str, Figure]:
    """By column, all on one scale. Of many classes, those whose probabilities move most."""
    names = labels(found[0].labels)
    swings = sum(np.ptp(effect.answers, axis=0) for effect in found)
    shown = sorted(np.argsort(-np.asarray(swings), kind="stable")[: len(PALETTE)].tolist())
    if len(names) == 1:
        y = number_axis(names[0], [row[0] for one in found for row in one.answers])
    else:
        y = share_axis("probability")
    colours = inks(names[n] for n in shown)
    return {effect.column: _effect(effect, shown, colours, y) for effect in found}


def _effect(effect: Effect, shown: list[int], colours: Mapping[str, str], y: Spec) -> Figure:
    places: dict[int, Any] = dict(enumerate(effect.values))
    is_named = effect.kind == "category" or sum(value is not None for value in effect.values) < 2
    if is_named:
        away = np.abs(effect.answers - np.mean(effect.answers, axis=0)).max(axis=1)
        kept = sorted(np.argsort(-away, kind="stable")[:MOST_LEVELS].tolist())
        levels = ("(missing)" if places[n] is None else str(places[n]) for n in kept)
        places = dict(zip(kept, labels(levels, 24), strict=True))
        x = name_axis(list(places.values()), labelLimit=90)
        if len(places) < len(effect.values):
            x["axis"]["title"] = f"the {len(places)} of {len(effect.values):,} that differ most"
        x["axis"]["labelAngle"] = -35 if len(places) > 3 else 0
    elif effect.kind == "date":
        places = {n: value * DAY for n, value in places.items() if value is not None}
        axis = {"title": None, "tickCount": 3, "format": "%Y-%m-%d"}
        x = {"type": "temporal", "scale": {"type": "utc"}, "axis": axis}
    else:
        x = number_axis(None, places.values(), log_from=200)
    rows = [
        {"x": place, "y": (answer := float(effect.answers[n][label])), "name": name}
        | {"tip": f"{name}: {figure(answer) if len(effect.labels) == 1 else f'{answer:.0%}'}"}
        for label, name in zip(shown, colours, strict=True)
        for n, place in places.items()
    ]
    ink = by_name("color", colours)
    layers = [] if is_named else [layer("line", rows, ink, strokeWidth=2.2, strokeJoin="round")]
    layers.append(layer("circle", rows, ink, size=80, opacity=0.85 * is_named))
    key = {name: (colour, "line") for name, colour in colours.items() if len(effect.labels) > 1}
    return Figure(chart(x, y, *layers, height=150), key)
