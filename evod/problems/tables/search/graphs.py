"""Making and rewiring networks that carry their weights."""

import math
from random import Random

import numpy as np
from numpy.random import Generator

from evod.core.arrays import Array, Floats, Integers
from evod.networks.network import Network, Unit
from evod.networks.task import Task
from evod.problems.tables.search.sparse import Layers, layered
from evod.training.activations import ACTIVATIONS
from evod.training.minibatch import Graph


def to_graph(network: Network, weights: Floats) -> Graph:
    activation = np.array([ACTIVATIONS.index(unit.activation) for unit in network.units], np.int32)
    source = np.array([s + 1 for unit in network.units for s in unit.sources], np.int32)
    slots = np.arange(len(activation), dtype=np.int32) + 1 + network.inputs
    unit = slots.repeat([len(unit.sources) for unit in network.units])
    return Graph(network.inputs, network.outputs, activation, source, unit, weights)


def to_network(graph: Graph) -> Network:
    sources, ends = (graph.source - 1).tolist(), fan_in(graph)[graph.first_unit :].cumsum().tolist()
    units = [
        Unit(tuple(sources[first:last]), ACTIVATIONS[activation])
        for activation, first, last in zip(graph.activation, [0, *ends], ends, strict=False)
    ]
    return Network(graph.inputs, graph.outputs, tuple(units))


def fan_in(graph: Graph) -> Integers:
    """For each slot, the links that feed it."""
    return np.bincount(graph.unit, minlength=graph.slots)


def fan_out(graph: Graph) -> Integers:
    return np.bincount(graph.source, minlength=graph.slots)


def new_graph(task: Task, hidden: Layers, rng: Generator) -> Graph:
    return randomised(layered(task, hidden, Random(int(rng.integers(2**63)))), rng)


def randomised(network: Network, rng: Generator) -> Graph:
    """With LeCun's uniform weights, which are smaller into the outputs."""
    graph = to_graph(network, 2 * rng.random(network.connections, np.float32) - 1)
    reach = np.sqrt(3 / fan_in(graph)[graph.unit]) * np.where(
        graph.unit < graph.first_output, 1, 0.2
    )
    return graph._replace(weight=(graph.weight * reach).astype(np.float32))


def limits(network: Network) -> Floats:
    """`[(least, greatest), link]`."""
    free = -math.inf, math.inf
    pairs = [pair for unit in network.units for pair in unit.bounds or [free] * len(unit.sources)]
    return np.array(pairs, np.float32).reshape(-1, 2).T


def linked(graph: Graph, source: Array, unit: Array, weight: Array) -> Graph:
    """With these links too. The weight of one that it has already is added to."""
    cells = np.append(graph.unit, unit).astype(np.int64) * graph.slots
    cells, place = np.unique(cells + np.append(graph.source, source), return_inverse=True)
    weight = np.bincount(place, np.append(graph.weight, weight)).astype(np.float32)
    unit, source = np.divmod(cells, graph.slots)
    return graph._replace(source=source.astype(np.int32), unit=unit.astype(np.int32), weight=weight)


def kept(graph: Graph, links: Array) -> Graph:
    """With only the links that are marked."""
    source, unit, weight = graph.source[links], graph.unit[links], graph.weight[links]
    return graph._replace(source=source, unit=unit, weight=weight)


def inserted(graph: Graph, slot: int, activation: Array) -> Graph:
    """With new hidden units, as yet unlinked, from that slot on."""
    count = np.int32(len(activation))
    return graph._replace(
        activation=np.insert(graph.activation, slot - graph.first_unit, activation),
        source=graph.source + count * (graph.source >= slot),
        unit=graph.unit + count * (graph.unit >= slot),
    )


def tidied(graph: Graph) -> Graph:
    """Less the hidden units that reach no output."""
    while True:
        heard = fan_out(graph) > 0
        heard[: graph.first_unit] = heard[graph.first_output :] = True
        if heard.all():
            return graph
        graph, number = kept(graph, heard[graph.unit]), heard.cumsum(dtype=np.int32) - 1
        graph = graph._replace(
            activation=graph.activation[heard[graph.first_unit :]],
            source=number[graph.source],
            unit=number[graph.unit],
        )


def merged(one: Graph, other: Graph) -> Graph:
    """Side by side, with outputs that take the mean of their net inputs."""
    hidden = other.activation[: -other.outputs]
    other = inserted(other, other.first_unit, one.activation[: -one.outputs])
    one = inserted(one, one.first_output, hidden)
    both = linked(one, other.source, other.unit, other.weight)
    return both._replace(
        weight=np.where(both.unit < both.first_output, both.weight, both.weight / 2)
    )
