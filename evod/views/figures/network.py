"""A network from left to right, less its unused inputs."""

from collections.abc import Mapping

import numpy as np

from evod.core.arrays import Array
from evod.networks.network import BIAS, Network
from evod.views.figures.figure import Figure, Spec, diagram, marks
from evod.views.figures.layout import Layout, lay_out
from evod.views.genomes import Wiring
from evod.views.style import (
    FEW,
    INK,
    NEGATIVE,
    PAPER,
    POSITIVE,
    colour,
    plain,
    signed,
    strengths,
)

MOST_LINES = 1_500
"""Of a larger network, the strongest connections are drawn."""

_HALO = {"stroke": PAPER, "strokeWidth": 5, "strokeJoin": "round"}

Link = tuple[int, int]


def network(wiring: Wiring, gap: float = 190) -> Figure:
    """`gap` is the room between the columns of a small network, in pixels."""
    whole, weights = wiring.network, wiring.weights
    links = list(whole.links())
    values = {} if weights is None else dict(zip(links, weights.tolist(), strict=True))
    strength = dict(zip(links, strengths(whole, weights), strict=True))
    names = [plain(name) for name in whole.names(wiring.input_names, wiring.output_names)]
    numbered = bool(values) and len(links) <= FEW
    layout = lay_out(_strongest(whole, strength), 62)
    gaps, wanted = max(layout.columns - 1, 1), gap if len(links) <= FEW else 0.7 * gap
    step = max(layout.height * 0.8, min(gaps * wanted, 760), gaps * wanted / 2) / gaps

    weakest_first = sorted(layout.routes, key=strength.__getitem__)
    curves = {link: _curve(layout, link, step, level=not numbered) for link in weakest_first}
    lines = [
        _line(link, curve, len(curves), strength, values, names) for link, curve in curves.items()
    ]
    discs, biases, labels = _units(whole, layout, step, names, strength, values)
    numbers = _numbers(layout, step, curves, values) if numbered else []
    spec = diagram(
        marks("path", lines),
        marks("symbol", discs),
        marks("symbol", biases),
        marks("text", labels),
        marks("text", numbers, fontSize=10, align="center", **_HALO),
        marks("text", numbers, fontSize=10, align="center"),
    )
    key = {"positive weight": POSITIVE, "negative weight": NEGATIVE} if values else {}
    if key:
        spec["scales"] = [
            {"name": "sign", "type": "ordinal", "domain": [*key], "range": [*key.values()]}
        ]
        spec["legends"] = [{"stroke": "sign", "direction": "horizontal"}]
    spec |= {"height": layout.height, "width": step * (layout.columns - 1)}
    return Figure(spec, {label: (ink, "line") for label, ink in key.items()})


def _strongest(whole: Network, strength: Mapping[Link, float]) -> Network:
    if len(strength) <= MOST_LINES:
        return whole
    # Among equals a hash decides, so that what is drawn is spread over all the units.
    kept = set(sorted(strength, key=lambda link: (-strength[link], hash(link)))[:MOST_LINES])
    units = [
        unit._replace(sources=tuple(s for s in unit.sources if (s, number) in kept), bounds=())
        for number, unit in enumerate(whole.units, whole.inputs)
    ]
    return whole._replace(units=tuple(units))


def _curve(layout: Layout, link: Link, step: float, *, level: bool) -> Array:
    """Control points of cubic Béziers, nearly level at waypoints to clear the units there."""
    points = np.array(layout.routes[link]) * (step, 1)
    slopes = np.gradient(points[:, 1], step)
    slopes[1:-1] = slopes[1:-1].clip(-0.4, 0.4)
    if level:  # A crowd of lines is calmer if they all leave and arrive level.
        slopes[[0, -1]] = 0
    handles = np.column_stack([np.ones_like(slopes), slopes]) * step / 3
    return np.stack([points - handles, points, points + handles], axis=1).reshape(-1, 2)[1:-1]


def _line(
    link: Link,
    curve: Array,
    crowd: int,
    strength: Mapping[Link, float],
    values: Mapping[Link, float],
    names: list[str],
) -> Spec:
    """The weak fade as the picture fills."""
    start, *rest = (f"{x:.1f},{y:.1f}" for x, y in curve.tolist())
    sparseness, bold = min(1, (40 / crowd) ** 0.4), strength[link]
    faintest = 0.6 * sparseness
    weight = f": {signed(values[link])}" if values else ""
    return {
        "path": f"M{start}C{' '.join(rest)}",
        "stroke": colour(values.get(link)),
        "strokeWidth": round(sparseness * (0.8 + 3.6 * bold) + 0.4 * bold**2, 2),
        "opacity": round(faintest + (0.95 - faintest) * bold ** (2 - sparseness), 2),
        "tip": f"{names[link[0]]} → {names[link[1]]}{weight}",
    }


def _units(
    whole: Network,
    layout: Layout,
    step: float,
    names: list[str],
    strength: Mapping[Link, float],
    values: Mapping[Link, float],
) -> tuple[list[Spec], list[Spec], list[Spec]]:
    """Their discs, the tints that show their biases, and their names."""
    radius, font = min(layout.pitch * 0.36, 13), min(layout.pitch * 0.8, 12)
    discs, biases, labels = [], [], []
    for unit, (column, y) in layout.units.items():
        x, name = column * step, names[unit]
        disc = {"x": x, "y": y, "size": (2 * radius) ** 2, "fill": PAPER, "stroke": INK}
        label = {"x": x, "y": y, "text": name, "fontSize": font, "align": "center"}
        if unit < whole.inputs:
            discs.append(
                disc | {"size": 0.5 * radius**2, "fill": INK, "strokeWidth": 0, "tip": name}
            )
            labels.append(label | {"x": x - radius * 0.4 - 6, "align": "right"})
            continue
        tip = f"{name}, {whole.units[unit - whole.inputs].activation}"
        if (bias := (BIAS, unit)) in strength:
            tip += f"\nbias {signed(values[bias])}" if values else "\nwith a bias"
            tint = {"fill": colour(values.get(bias)), "opacity": 0.15 + 0.4 * strength[bias]}
            biases.append({"x": x, "y": y, "size": disc["size"]} | tint)
        is_output = unit >= whole.inputs + whole.hidden
        edge = (1.8 if is_output else 1) * min(1, radius / 6)
        discs.append(disc | {"strokeWidth": edge, "tip": tip})
        if is_output and column == layout.columns - 1:
            labels.append(label | {"x": x + radius + 6, "align": "left"})
        elif is_output:
            labels.append(label | {"y": y - radius - font * 0.9})
        elif radius >= 8:
            labels.append(label | {"fontSize": radius * min(0.8, 2.4 / len(name))})
    return discs, biases, labels


def _numbers(
    layout: Layout, step: float, curves: Mapping[Link, Array], values: Mapping[Link, float]
) -> list[Spec]:
    """A bias goes under its unit, and a weight where on its line all else is farthest."""
    t = np.linspace(0, 1, 41)[:, None]
    bezier = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    traces = {
        link: np.vstack([bezier @ c[n : n + 4] for n in range(0, len(c) - 1, 3)])
        for link, c in curves.items()
    }
    units = {unit: np.array([column * step, y]) for unit, (column, y) in layout.units.items()}
    places = {(BIAS, n): at + np.array([0, 22]) for n, at in units.items() if (BIAS, n) in values}
    taken = [at + np.array([0, y]) for at in units.values() for y in (-9, 0, 9, 22)]
    for link, trace in sorted(traces.items(), key=lambda item: len(item[1])):
        lines = np.vstack([*units.values(), *(one for one in traces.values() if one is not trace)])
        from_middle = np.abs(np.linspace(-1, 1, len(trace)))
        merit = 4 * _clearance(trace, np.array(taken), 2.2) + _clearance(trace, lines, 1.5)
        places[link] = trace[np.argmax(merit - 0.1 * from_middle)]
        taken.append(places[link])
    return [
        {"x": x, "y": y, "text": signed(values[link]), "fill": colour(values[link])}
        for link, (x, y) in places.items()
    ]


def _clearance(points: Array, obstacles: Array, enough: float) -> Array:
    """How far each point is from the nearest obstacle, in half sizes of a written weight."""
    gaps = np.abs(points[:, None] - obstacles[None]) / (18, 7)
    nearest: Array = gaps.max(axis=2).min(axis=1).clip(max=enough)
    return nearest
