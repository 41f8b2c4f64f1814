"""One trial's work on a network: change its wiring, train it, and prune it to its size."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evod.problems.tables.search import growth
from evod.problems.tables.search.bounds import Bounds
from evod.problems.tables.search.graphs import fan_in, fan_out, linked
from evod.problems.tables.search.pruning import Surgeon
from evod.problems.tables.search.shortcuts import (
    without_funnel,
    without_relays,
    without_straightest,
)
from evod.problems.tables.search.training_set import TrainingSet
from evod.problems.tables.search.trees import Thresholds
from evod.training.activations import TANH
from evod.training.minibatch import Graph

KEPT, FAR = 0.78, 4
"""A round of pruning keeps at least this share of the links, or half of them while there are that
many times too many."""

FOUNDING, GROWING, HEALING, POLISHING = 1.0, 0.33, 0.25, 1.2
"""The length of each kind of training, as a multiple of `training.epochs`."""

POLISH_PENALTY = 0.15
"""The L1 penalty readies a network for pruning, so the last training has this share of it."""


@dataclass(frozen=True)
class Student:
    data: TrainingSet
    bounds: Bounds
    rng: Generator
    pace: float = 1.0
    """Times the usual rate."""
    penalty: float = 3.0
    """Times the usual L1 penalty."""
    noise: float = 0.0
    """The deviation of the noise on the inputs."""

    def train(self, graph: Graph, length: float, penalty: float = 1.0) -> Graph:
        penalty *= self.penalty
        return self.data.train(graph, length, self.rng, self.pace, penalty, self.noise)

    def found(self, graph: Graph, thresholds: Thresholds | None, most: int = 32) -> Graph:
        """Train from random weights, with steps at the best thresholds as further inputs."""
        if thresholds is not None and (count := len(thresholds.inputs[:most])):
            fed = np.unique(graph.unit[(graph.source > 0) & (graph.source < graph.first_unit)])
            fed = count + fed[: max(2048 // count, 1)]
            graph = growth.with_thresholds(graph, *thresholds.best(most), np.full(count, TANH))
            sources = np.tile(graph.first_unit + np.arange(count), len(fed))
            weights = self.rng.uniform(-1, 1, len(sources)) / math.sqrt(count)
            graph = linked(graph, sources, fed.repeat(count), weights)
        return self.train(graph, FOUNDING)

    def mutate(self, graph: Graph, operator: str) -> Graph:
        """Grow it in one of several ways, and let what is new find its use."""
        data, rng, hidden = self.data, self.rng, graph.first_output - graph.first_unit
        allowed = self.bounds.allowed(graph, rng)
        if operator == "threshold":
            graph = growth.add_thresholds(
                graph, self._some(2 + graph.size / 30), data, allowed, rng
            )
        elif operator == "split" and hidden:
            for _ in range(self._some(1 + hidden / 6)):
                graph = growth.split_unit(graph, rng)
        elif operator in ("unit", "split"):
            graph = growth.add_units(graph, self._some(2 + graph.size / 50), data, allowed, rng)
        elif operator == "drop":
            graph = self._drop(graph, self._some(hidden / 5))
        elif operator == "bypass":
            graph = without_straightest(graph, data, rng)
        if operator in ("unit", "drop"):
            graph = self.train(graph, GROWING / 2)
        if operator in ("unit", "drop", "link"):
            graph = growth.add_links(graph, 2 + self._some(0.4 * graph.size), data, allowed, rng)
        return graph if operator == "prune" else self.train(graph, GROWING)

    def finish(self, graph: Graph, size: int) -> Graph:
        """Prune it by rounds to that size and into the bounds, and train it for the last time."""
        is_pruned = False
        while graph.size > (goal := self.bounds.size(graph, size)) or self.bounds.excess(graph):
            if is_pruned:
                graph = self.train(graph, HEALING)
            graph, is_pruned = self.prune(graph, goal), True
        if not graph.size:  # The last link took its sources with it.
            graph = linked(graph, np.zeros(1, int), np.array([graph.first_output]), np.zeros(1))
        graph = self.train(without_funnel(graph), POLISHING, POLISH_PENALTY)
        shorter = without_relays(graph, self.data, self.rng)
        return shorter if self.bounds.size(shorter, graph.size) >= shorter.size else graph

    def prune(self, graph: Graph, size: int) -> Graph:
        """One round on the way to that size. Columns beyond the bound go first."""
        surgeon = Surgeon(graph, self.data, self.rng)
        if self.bounds.excess(graph):
            return surgeon.prune(graph.size, self.bounds.weakest(graph, surgeon.worth))
        kept = KEPT if graph.size <= FAR * size else 0.5
        return surgeon.prune(max(size, int(kept * graph.size)))

    def _drop(self, graph: Graph, count: int) -> Graph:
        """Less a few of the inputs and hidden units that do least for the links that they take."""
        sources = 1 + np.flatnonzero(fan_out(graph)[1:])
        if len(sources) < 2:
            return graph
        surgeon, luck = (
            Surgeon(graph, self.data, self.rng),
            self.rng.uniform(0.2, 1, len(sources)),
        )
        worth = surgeon.worth[sources] / (fan_in(graph) + fan_out(graph))[sources] * luck * luck
        return surgeon.prune(graph.size, sources[worth.argsort(stable=True)[:count]])

    def _some(self, most: float) -> int:
        """At least 1 and up to about `most`, more often few than many."""
        share = self.rng.random()
        return 1 + int(most * share * share)
