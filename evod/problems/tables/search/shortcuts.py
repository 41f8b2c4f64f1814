"""Replacing a hidden unit that only passes a value on by direct links."""

import numpy as np
from numpy.random import Generator

from evod.problems.tables.search.graphs import fan_in, fan_out, kept, linked, tidied
from evod.problems.tables.search.training_set import TrainingSet
from evod.training.activations import LOGISTIC
from evod.training.minibatch import Graph

ROWS, JUDGED = 256, 1024
"""The rows that show a unit's bend, and the rows of each kind that judge its absence."""

STRAIGHT = 0.02
"""A unit is suspect if a straight line in its net input explains all but this share of it."""

MOST_TRIED = 4
HARMLESS = 0.002
"""A rise in loss of this share does not earn a unit its place."""


def without_relays(graph: Graph, data: TrainingSet, rng: Generator) -> Graph:
    """Less the units that direct links can stand in for, with no more links and no more loss."""
    limit = None
    while suspects := _lines(graph, data, rng, STRAIGHT):
        limit = limit or (1 + HARMLESS) * data.fit(graph, JUDGED).loss
        tried = (bypassed(graph, *line) for line in suspects[:MOST_TRIED])
        fit = (g for g in tried if g.size <= graph.size and data.fit(g, JUDGED).loss <= limit)
        if (shorter := next(fit, None)) is None:
            break
        graph = shorter
    return graph


def without_straightest(graph: Graph, data: TrainingSet, rng: Generator) -> Graph:
    """Less one of the straighter units, whatever that costs, for training to make up for."""
    lines = _lines(graph, data, rng, 1.0)
    return bypassed(graph, *lines[rng.integers(min(len(lines), 2))]) if lines else graph


def _lines(
    graph: Graph, data: TrainingSet, rng: Generator, most: float
) -> list[tuple[int, float, float]]:
    """Units with few links that bend less than `most`, the straightest first, with their lines."""
    hidden = np.arange(graph.first_unit, graph.first_output)
    sources, readers = fan_in(graph)[hidden], fan_out(graph)[hidden]
    hidden = hidden[(sources > 0) & (sources * readers <= sources + 2 * readers)]
    if not len(hidden):
        return []
    values, _ = data.trace(graph, ROWS, rng, probe=False)
    links = np.flatnonzero(np.isin(graph.unit, hidden))
    terms = values[graph.source[links]] * graph.weight[links, None]
    nets = np.add.reduceat(terms, graph.unit[links].searchsorted(hidden))
    x, y = (a - a.mean(axis=1, keepdims=True) for a in (nets, values[hidden]))
    slopes = (x * y).sum(axis=1) / ((x * x).sum(axis=1) + 1e-20)
    offsets = (values[hidden] - slopes[:, None] * nets).mean(axis=1)
    bends = ((y - slopes[:, None] * x) ** 2).sum(axis=1) / ((y * y).sum(axis=1) + 1e-20)
    suspects = bends.argsort(stable=True)[: np.count_nonzero(bends < most)]
    return [(hidden[n], slopes[n], offsets[n]) for n in suspects]


def bypassed(graph: Graph, unit: int, slope: float, offset: float) -> Graph:
    """As if the unit's output were `slope * net + offset`, with the unit itself gone."""
    into, out = graph.unit == unit, graph.source == unit
    source, weight = np.append(graph.source[into], 0), np.append(graph.weight[into] * slope, offset)
    readers = graph.unit[out]
    links = np.tile(source, len(readers)), readers.repeat(len(source))
    return tidied(linked(kept(graph, ~out), *links, np.outer(graph.weight[out], weight).ravel()))


def without_funnel(graph: Graph) -> Graph:
    """If a yes-or-no output reads one hidden unit alone, that unit can give the answer itself.

    No activation changes the order of its net inputs, so training will find the same boundary.
    """
    while graph.activation[-1] == LOGISTIC:
        sources = graph.source[(graph.unit == graph.first_output) & (graph.source > 0)]
        if len(sources) != 1 or sources[0] < graph.first_unit:
            break
        graph = bypassed(graph, sources[0], 0.5, 0.0)
    return graph
