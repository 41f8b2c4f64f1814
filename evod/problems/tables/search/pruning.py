"""Cutting links by Optimal Brain Surgeon (Hassibi and Stork 1993), one unit at a time.

When a link is cut, the unit's other weights make up for it as well as they can. So a link that
merely repeats another is cheap to cut, however heavy it is.
"""

import numpy as np
from numpy.random import Generator

from evod.core.arrays import Array, Doubles, Floats, Integers
from evod.problems.tables.search.graphs import fan_in, fan_out, kept, linked, tidied
from evod.problems.tables.search.training_set import TrainingSet
from evod.training.compiling import compiled, inlined
from evod.training.lanes import WIDTH, fma, splat, totals, vectors, zeros
from evod.training.minibatch import Graph

ROWS = 1024
GROUP = 32
"""A unit's links make up for each other within groups of at most this many."""

DAMPING = 0.003
BLUR = 0.5
"""Each link's cost is raised by a random share up to this, so that siblings differ."""


class Surgeon:
    """Knows what each link of a trained network is worth. It operates once."""

    def __init__(self, graph: Graph, data: TrainingSet, rng: Generator) -> None:
        self._graph = graph
        values, deltas = data.trace(graph, ROWS, rng, probe=True)
        self._means = values[:, : ROWS // 4].mean(axis=1)
        place = np.arange(graph.size) - graph.unit.searchsorted(graph.unit)
        self._starts = np.append(np.flatnonzero(place % GROUP == 0), graph.size)
        self._inverse = np.zeros((graph.size, GROUP))
        scratch = zeros(GROUP + 1, ROWS // WIDTH)
        _invert(graph, self._starts, values, deltas, scratch, self._inverse)
        self._blur = 1 + BLUR * rng.random(graph.size)
        curvature = self._inverse[np.arange(graph.size), place % GROUP]
        self.worth: Array = np.bincount(
            graph.source, self._blur * graph.weight**2 / curvature, graph.slots
        )
        """For each slot, about how much the error would rise without the links from it."""

    def prune(self, size: int, banned: Array | None = None) -> Graph:
        """Cut all links from the `banned` slots, and then the cheapest, down to that size."""
        graph, is_banned = self._graph, np.zeros(self._graph.slots, bool)
        is_banned[[] if banned is None else banned] = True
        weight, left = graph.weight.astype(np.float64), fan_out(graph)
        left[graph.first_output :] = 1
        counts = fan_in(graph), left
        alive = _cut(
            graph, self._starts, self._inverse, weight, self._blur, *counts, is_banned, size
        )
        graph = kept(graph._replace(weight=weight.astype(np.float32)), alive)
        return tidied(_without_constants(graph, self._means))


def _without_constants(graph: Graph, means: Floats) -> Graph:
    """A unit that no input reaches any more becomes a part of the biases that it fed."""
    while True:
        varies = np.bincount(graph.unit, graph.source > 0, graph.slots) > 0
        varies[: graph.first_unit] = True
        idle = ~varies[graph.source]
        if not idle.any():
            return graph
        unit, weight = graph.unit[idle], graph.weight[idle] * means[graph.source[idle]]
        graph = linked(kept(graph, ~idle), np.zeros_like(unit), unit, weight)


@compiled
def _invert(
    graph: Graph, starts: Integers, values: Floats, deltas: Floats, scratch: Floats, into: Doubles
) -> None:
    """For each group of links, the inverse of the error's curvature in their weights."""
    value, delta, slope, sums = (
        vectors(values),
        vectors(deltas),
        vectors(scratch),
        vectors(scratch[-1]),
    )
    length, flat = scratch.shape[1], scratch[-1]
    for group in range(len(starts) - 1):
        first, count = starts[group], starts[group + 1] - starts[group]
        matrix, unit = into[first : first + count], graph.unit[first] - 1 - graph.inputs
        for i in range(count):
            for n in range(length):
                slope[i * length + n] = (
                    value[graph.source[first + i] * length + n] * delta[unit * length + n]
                )
            for j in range(i + 1):
                a = b = splat(0.0)
                for n in range(0, length, 2):
                    a = fma(slope[i * length + n], slope[j * length + n], a)
                    b = fma(slope[i * length + n + 1], slope[j * length + n + 1], b)
                sums[j] = a + b
            for half in range(i // WIDTH + 1):
                sums[GROUP + half] = totals(sums, half * WIDTH)
            for j in range(i + 1):
                matrix[i, j] = matrix[j, i] = flat[GROUP + j // WIDTH, j % WIDTH]
        largest = 1e-12
        for i in range(count):
            largest = max(largest, matrix[i, i])
        for i in range(count):
            matrix[i, i] += DAMPING * (matrix[i, i] + 0.01 * largest)
        for i in range(count):  # Gauss and Jordan's elimination, in place.
            pivot, matrix[i, i] = 1 / matrix[i, i], 1.0
            for k in range(count):
                matrix[i, k] *= pivot
            for j in range(count):
                if j != i:
                    factor, matrix[j, i] = matrix[j, i], 0.0
                    _subtract(matrix[j, :count], factor, matrix[i])


@inlined
def _subtract(row: Doubles, factor: float, other: Doubles) -> None:
    for k in range(len(row)):
        row[k] -= factor * other[k]


@compiled
def _cut(
    graph: Graph,
    starts: Integers,
    inverse: Doubles,
    weight: Doubles,
    blur: Doubles,
    fed: Integers,
    heard: Integers,
    banned: Array,
    size: int,
) -> Array:
    """Cut one link after another, adjusting the rest. Marks those that are left."""
    groups, alive, left = len(starts) - 1, np.ones(len(weight), np.bool_), len(weight)
    costs, cheapest = np.empty(groups), np.empty(groups, np.int64)
    stale = range(groups)
    while left:
        for group in stale:
            costs[group] = np.inf
            for link in range(starts[group], starts[group + 1]):
                if alive[link]:
                    source = graph.source[link]
                    cost = (
                        blur[link]
                        * weight[link]
                        * weight[link]
                        / inverse[link, link - starts[group]]
                    )
                    if banned[source] or not heard[graph.unit[link]]:
                        cost = -1.0
                    elif heard[source] == 1:  # A unit's last link takes its sources with it.
                        cost /= 1 + fed[source]
                    if cost < costs[group]:
                        costs[group], cheapest[group] = cost, link
        group = int(costs.argmin())
        if costs[group] == np.inf or (left <= size and costs[group] >= 0):
            break
        link, first, last = cheapest[group], starts[group], starts[group + 1]
        alive[link], left, source = False, left - 1, graph.source[link]
        for other in range(first, last):
            if alive[other]:
                factor = inverse[other, link - first] / inverse[link, link - first]
                weight[other] -= factor * weight[link]
                _subtract(inverse[other, : last - first], factor, inverse[link])
        heard[source] -= 1
        fed[graph.unit[link]] -= 1
        is_last = heard[source] <= 1 and source > graph.inputs
        stale = range(groups) if is_last else range(group, group + 1)
    return alive
