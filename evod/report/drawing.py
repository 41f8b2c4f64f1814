"""Pictures and Graphviz DOT of a network and of an ancestry."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.path import Path

from evod.core.arrays import Array, Floats
from evod.networks.network import BIAS, Network
from evod.report.layout import Point, lay_out
from evod.report.pictures import Sheet, text_width
from evod.report.style import FEW, INK, MUTED, colour, plain, signed, strengths

MARGIN, KEY_HEIGHT, SMALL = 12, 26, 7.5
"""In points, like every length here."""


def draw_network(
    network: Network,
    input_names: Sequence[str],
    output_names: Sequence[str],
    weights: Floats | None = None,
    axes: Axes | None = None,
) -> Figure:
    """The network from left to right, less its unused inputs.

    It gets a figure of its own size with a key, or is fitted without one to `axes`.
    """
    picture = _Picture(network, network.names(input_names, output_names), weights, axes)
    curves = picture.draw_connections()
    picture.draw_units()
    if picture.numbered:
        picture.write_weights(curves)
    if axes is None:
        picture.draw_key()
    return picture.sheet.figure


class _Picture:
    def __init__(
        self, network: Network, names: list[str], weights: Floats | None, axes: Axes | None
    ) -> None:
        links = list(network.links())
        self.network, self.first_output = network, network.inputs + network.hidden
        self.weights = {} if weights is None else dict(zip(links, weights.tolist(), strict=True))
        self.strengths = dict(zip(links, strengths(network, weights), strict=True))
        self.numbered = weights is not None and network.connections <= FEW
        self.layout = layout = lay_out(network, 54 if self.numbered else 36)
        self.names = {unit: plain(names[unit]) for unit in layout.units}
        self.radius = min(layout.pitch * 0.36, 11)
        self.font = min(layout.pitch * 0.72, 10)

        left, right = self._names_width(0, network.inputs), self._names_width(self.first_output)
        gaps = layout.columns - 1
        step = 150 if self.numbered else 90 if axes is None else 60
        span = max(layout.height * 0.8, min(gaps * step, 700), gaps * step / 2) if gaps else 0
        key = [] if axes else self._key()
        width = max(left + span + right, sum(room for _, _, room in key)) + 2 * MARGIN
        self.step = span / max(gaps, 1)
        self.left = (width - span + left - right) / 2
        self.height = layout.height + 2 * MARGIN + (KEY_HEIGHT if key else 0)
        self.width = width
        self.sheet = Sheet(width, self.height, axes)

    def _names_width(self, start: int, stop: float = np.inf) -> float:
        names = [name for unit, name in self.names.items() if start <= unit < stop]
        return max([text_width(name, self.font) for name in names], default=0) + self.radius + 5

    def _at(self, point: Point) -> Array:
        return np.array([self.left + point[0] * self.step, MARGIN + point[1]])

    def _curve(self, route: list[Point]) -> Array:
        """Control points of cubic Béziers, nearly level at waypoints to clear the units there."""
        points = np.array([self._at(point) for point in route])
        slopes = np.gradient(points[:, 1], self.step)
        slopes[1:-1] = slopes[1:-1].clip(-0.4, 0.4)
        if not self.numbered:  # A crowd of lines is calmer if they all leave and arrive level.
            slopes[[0, -1]] = 0
        handles = np.column_stack([np.ones_like(slopes), slopes]) * self.step / 3
        return np.stack([points - handles, points, points + handles], axis=1).reshape(-1, 2)[1:-1]

    def draw_connections(self) -> dict[tuple[int, int], Array]:
        """The strong lie on top, and the weak fade as the picture fills."""
        links = sorted(self.layout.routes, key=self.strengths.__getitem__)
        curves = {link: self._curve(self.layout.routes[link]) for link in links}
        strength = np.array([self.strengths[link] for link in links])
        sparseness = min(1, (40 / max(len(links), 1)) ** 0.4)
        widths = sparseness * (0.7 + 3.3 * strength) + 0.4 * strength**2
        faintest = 0.6 * sparseness
        opacities = faintest + (0.95 - faintest) * strength ** (2 - sparseness)
        lines = PathCollection(
            [Path(c, [Path.MOVETO] + [Path.CURVE4] * (len(c) - 1)) for c in curves.values()],
            facecolors="none",
            edgecolors=[
                to_rgba(colour(self.weights.get(link)), opacity)
                for link, opacity in zip(links, opacities, strict=True)
            ],
            linewidths=widths * self.sheet.scale,
        )
        self.sheet.axes.add_collection(lines, autolim=False)
        return curves

    def draw_units(self) -> None:
        sheet, radius = self.sheet, self.radius
        for unit, point in self.layout.units.items():
            (x, y), name = self._at(point), self.names[unit]
            if unit < self.network.inputs:
                sheet.axes.add_patch(Circle((x, y), radius * 0.4, color=INK, lw=0, zorder=3))
                sheet.write(x - radius * 0.4 - 5, y, name, self.font, ha="right")
                continue
            is_output = unit >= self.first_output
            self._draw_disc(x, y, radius, self._fill((BIAS, unit)), 1.5 if is_output else 0.8)
            if not is_output:
                if radius >= 8:
                    sheet.write(x, y, name, radius * min(0.75, 2.3 / len(name)), ha="center")
            elif point[0] == self.layout.columns - 1:
                sheet.write(x + radius + 5, y, name, self.font)
            else:
                self._write_over_lines(x, y - radius - self.font * 0.9, name, self.font, INK)
            if self.numbered and (bias := self.weights.get((BIAS, unit))) is not None:
                self._write_over_lines(x, y + radius + 7, signed(bias), SMALL, colour(bias))

    def _fill(self, bias: tuple[int, int]) -> Array:
        depth = 0.2 + 0.45 * self.strengths[bias] if bias in self.strengths else 0
        return np.array([1 - depth * (1 - part) for part in to_rgb(colour(self.weights.get(bias)))])

    def _draw_disc(self, x: float, y: float, radius: float, fill: Array, edge: float) -> None:
        edge *= self.sheet.scale * min(1, radius / 6)
        self.sheet.axes.add_patch(Circle((x, y), radius, fc=fill, ec=INK, lw=edge, zorder=3))

    def _write_over_lines(self, x: float, y: float, text: str, size: float, ink: str) -> None:
        backing = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none"}
        self.sheet.write(x, y, text, size, ha="center", color=ink, bbox=backing)

    def write_weights(self, curves: dict[tuple[int, int], Array]) -> None:
        """Each number goes on its line, where other lines, numbers and units are farthest."""
        t = np.linspace(0, 1, 41)[:, None]
        bezier = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
        traces = {
            link: np.vstack([bezier @ c[n : n + 4] for n in range(0, len(c) - 1, 3)])
            for link, c in curves.items()
        }
        units = [self._at(point) for point in self.layout.units.values()]
        taken = [unit + np.array([0, y]) for unit in units for y in (-8, 0, 8, 18)]
        for link, trace in sorted(traces.items(), key=lambda item: len(item[1])):
            lines = np.vstack([units, *(other for other in traces.values() if other is not trace)])
            from_middle = np.abs(np.linspace(-1, 1, len(trace)))
            merit = 4 * _clearance(trace, np.array(taken), 2.2) + _clearance(trace, lines, 1.5)
            taken.append(trace[np.argmax(merit - 0.1 * from_middle)])
            (x, y), weight = taken[-1], self.weights[link]
            self._write_over_lines(x, y, signed(weight), SMALL, colour(weight))

    def _key(self) -> list[tuple[float | None, str, float]]:
        """Each entry's sign, or None for the bias; its words; and its width."""
        entries: list[tuple[float | None, str]] = []
        if self.weights:
            entries += [(1, "positive weight"), (-1, "negative weight")]
        if any(source == BIAS for source, _ in self.strengths):
            entries.append((None, "fill: the unit's bias" if self.weights else "has a bias"))
        return [(sign, words, text_width(words, SMALL) + 32) for sign, words in entries]

    def draw_key(self) -> None:
        key = self._key()
        x, y = (self.width - sum(room for _, _, room in key)) / 2 + 6, self.height - MARGIN - 4
        for sign, words, room in key:
            if sign is None:
                self._draw_disc(x + 10, y, 4.5, np.full(3, 0.82), 0.8)
            else:
                self.sheet.axes.plot([x, x + 14], [y, y], color=colour(sign), lw=2)
            self.sheet.write(x + 19, y, words, SMALL, color=MUTED)
            x += room


def _clearance(points: Array, obstacles: Array, enough: float) -> Array:
    """How far each point is from the nearest obstacle, in half sizes of a written weight."""
    gaps = np.abs(points[:, None] - obstacles[None]) / (15, 5.5)
    nearest: Array = gaps.max(axis=2).min(axis=1).clip(max=enough)
    return nearest
