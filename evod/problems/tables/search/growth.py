"""Adding links and units where the error falls most steeply. New links start at weight 0."""

import numpy as np
from numpy.random import Generator

from evod.core.arrays import Array, Floats, Integers
from evod.problems.tables.search.graphs import inserted, linked, tidied
from evod.problems.tables.search.training_set import TrainingSet
from evod.training.activations import ELU, RELU, TANH
from evod.training.lanes import WIDTH, zeros
from evod.training.minibatch import Graph
from evod.training.products import products

ROWS = 2048
MOST_PAIRS = 4096
"""About the most absent links that are weighed at once."""

CANDIDATES = 48
"""How many new units are tried at once."""

STEEPNESS = 40.0, 15.0, 5.0, 2.0
"""Of a threshold, for an input of unit spread."""


def add_links(graph: Graph, count: int, data: TrainingSet, allowed: Array, rng: Generator) -> Graph:
    """The steepest absent links, as in RigL (Evci et al. 2020), from the `allowed` inputs."""
    sources = np.append(0, np.append(1 + allowed, np.arange(graph.first_unit, graph.first_output)))
    units, gains = _gains(graph, sources, data, rng)
    best = np.argsort(-gains, axis=None, kind="stable")[:count]
    unit, source = np.divmod(best[gains.flat[best] > 0], len(sources))
    return linked(graph, sources[source], units[unit], np.zeros(len(unit)))


def add_thresholds(
    graph: Graph, count: int, data: TrainingSet, allowed: Array, rng: Generator
) -> Graph:
    """Steps and bends in single inputs: the best of some at the values of random rows."""
    inputs = rng.choice(allowed, CANDIDATES)
    values = data.blocks[rng.integers(len(data.blocks), size=CANDIDATES), inputs, 0]
    activation = rng.choice([TANH, TANH, RELU], CANDIDATES)
    slopes = np.where(
        activation == TANH, rng.choice(STEEPNESS, CANDIDATES), rng.choice([-2, 2], CANDIDATES)
    )
    cuts = values + rng.uniform(-1, 1, CANDIDATES) / np.abs(slopes)
    graph = with_thresholds(graph, inputs, cuts, slopes, activation)
    return _adopt(graph, graph.first_unit, count, data, rng)


def with_thresholds(
    graph: Graph, inputs: Integers, cuts: Floats, slopes: Floats, activation: Integers
) -> Graph:
    """With a first few hidden units that each read one input, and feed nothing yet."""
    units = np.tile(graph.first_unit + np.arange(len(inputs)), 2)
    sources, weights = np.append(0 * inputs, 1 + inputs), np.append(-slopes * cuts, slopes)
    return linked(inserted(graph, graph.first_unit, activation), sources, units, weights)


def add_units(graph: Graph, count: int, data: TrainingSet, allowed: Array, rng: Generator) -> Graph:
    """Units with a few random sources: the best of some, as in cascade-correlation."""
    slot = int(rng.integers(graph.first_unit, graph.first_output + 1))
    read = graph.source[(graph.source > 0) & (graph.source < slot)]
    choices = np.append(read, 1 + rng.choice(allowed, len(read) // 4 + 1))
    width = int(rng.integers(3, 7))
    sources = rng.choice(choices, (CANDIDATES, width))
    sources[:, 0] = 0
    graph = inserted(graph, slot, rng.choice([TANH, TANH, ELU, RELU], CANDIDATES))
    weights = rng.uniform(-3, 3, sources.size) / np.sqrt(width)
    graph = linked(graph, sources.ravel(), slot + np.arange(CANDIDATES).repeat(width), weights)
    return _adopt(graph, slot, count, data, rng)


def split_unit(graph: Graph, rng: Generator) -> Graph:
    """One hidden unit becomes two that differ slightly, and share its work."""
    slot = int(rng.integers(graph.first_unit, graph.first_output))
    graph = inserted(graph, slot + 1, graph.activation[[slot - graph.first_unit]])
    into, out = graph.unit == slot, graph.source == slot
    shift = graph.weight[into] * rng.uniform(-0.3, 0.3, np.count_nonzero(into))
    weight = graph.weight.copy()
    weight[into] -= shift
    weight[out] /= 2
    sources = np.append(graph.source[into], graph.source[out] + 1)
    units = np.append(graph.unit[into] + 1, graph.unit[out])
    weights = np.append(graph.weight[into] + shift, weight[out])
    return linked(graph._replace(weight=weight), sources, units, weights)


def _adopt(graph: Graph, first: int, count: int, data: TrainingSet, rng: Generator) -> Graph:
    """Link the best of the candidates, which begin at that slot, and drop the rest."""
    candidates = first + np.arange(CANDIDATES)
    units, gains = _gains(graph, candidates, data, rng, candidates[-1] + 1)
    best = np.argsort(-gains.sum(axis=0) - len(gains) * gains.max(axis=0), kind="stable")[:count]
    fed = np.argsort(-gains[:, best], axis=0, kind="stable")[: rng.integers(1, 5)]
    sources = np.tile(candidates[best], len(fed))
    return tidied(linked(graph, sources, units[fed.ravel()], np.zeros(fed.size)))


def _gains(
    graph: Graph, sources: Integers, data: TrainingSet, rng: Generator, first: int = 0
) -> tuple[Integers, Floats]:
    """Some units from `first` on, and for each `[unit, source]` its squared slope over variance."""
    units = np.arange(max(first, graph.first_unit), graph.slots)
    units = np.sort(rng.permutation(units)[: max(MOST_PAIRS // len(sources), 4)])
    values, deltas = data.trace(graph, ROWS, rng, probe=False)
    x, d = (zeros(len(rows), ROWS // WIDTH).reshape(-1, ROWS) for rows in (sources, units))
    values.take(sources, axis=0, out=x, mode="clip")
    deltas.take(units - graph.first_unit, axis=0, out=d, mode="clip")
    x -= x[:, : ROWS // 4].mean(axis=1, keepdims=True) * (sources > 0)[:, None]
    slopes = products(d, x)
    d *= d
    d += 1e-12  # Keeps the products out of the slow denormal range.
    gains = slopes * slopes / (products(d, np.square(x, out=x)) + 1e-9)
    cells = units[:, None] * graph.slots + sources
    present = np.isin(cells, graph.unit.astype(np.int64) * graph.slots + graph.source, kind="table")
    return units, np.where(present | (sources >= units[:, None]), 0, gains)
