"""Changes to a trained network that keep as much as they can of what it has learnt."""

import heapq
import math
from collections.abc import Iterable
from dataclasses import dataclass
from random import Random

import numpy as np

from evod.values.arrays import Doubles
from evod.values.network import BIAS, Activation, Network, Unit
from evod.values.task import FOLDS
from evod.values.trial import Weights


@dataclass
class _Cell:
    """A unit, with the weights that lead to it."""

    activation: Activation
    sources: list[int]
    weights: Doubles
    """`[source, lane]`."""
    slack: Doubles
    """The inverse of the error's curvature in those weights. A cut link's row is zero."""

    def costs(self) -> Doubles:
        """What each link's loss would add to the error, once the others have made up for it."""
        pooled, slack = self.weights.sum(axis=1), self.slack.diagonal()
        return np.divide(pooled * pooled, slack, out=np.full(len(slack), np.inf), where=slack > 0)

    def cut(self, link: int) -> None:
        """Optimal Brain Surgeon (Hassibi and Stork 1993), within one unit."""
        shares = self.slack[:, link, None] / self.slack[link, link]
        self.weights -= shares * self.weights[link]
        self.slack -= shares * self.slack[link]
        self.slack[link] = self.slack[:, link] = 0
        self.sources[link] = _CUT


_CUT = -2


class Surgery:
    """A copy of a trained network to operate on. Units keep their numbers until `finish`."""

    def __init__(self, network: Network, trained: Weights) -> None:
        self.inputs, self.outputs = network.inputs, network.outputs
        self.order = list(range(network.inputs, network.inputs + len(network.units)))
        """The hidden and output units, in the order of the forward pass."""
        self._cells: dict[int, _Cell] = {}
        weights, slack = trained["lanes"].astype(np.float64), trained["slack"].astype(np.float64)
        for number, unit in zip(self.order, network.units, strict=True):
            size = len(unit.sources)
            mine, weights = weights[:size], weights[size:]
            block, slack = slack[: size * size].reshape(size, size), slack[size * size :]
            self._cells[number] = _Cell(unit.activation, list(unit.sources), mine, block)

    @property
    def hidden(self) -> list[int]:
        return self.order[: -self.outputs]

    def prune(self, count: int, rng: Random) -> None:
        """Cut the links that are missed least, give or take a random factor for each unit."""
        factors = {number: rng.uniform(1, 2) for number in self.order}

        def cheapest(number: int) -> tuple[float, int, int]:
            costs = self._cells[number].costs()
            link = int(costs.argmin())
            return float(costs[link]) * factors[number], number, link

        queue = sorted(cheapest(number) for number in self.order if self._cells[number].sources)
        for _ in range(count):
            if not queue or queue[0][0] == math.inf:
                return
            _, number, link = queue[0]
            self._cells[number].cut(link)
            heapq.heapreplace(queue, cheapest(number))

    def weakest(self, rng: Random) -> list[int]:
        """The inputs in use and the hidden units, by the cost of each connection they'd save."""
        cost: dict[int, float] = {}
        saved = {number: len(cell.sources) for number, cell in self._cells.items()}
        for cell in self._cells.values():
            for source, link_cost in zip(cell.sources, cell.costs().tolist(), strict=True):
                if source >= 0:
                    cost[source] = cost.get(source, 0.0) + link_cost
                    saved[source] = saved.get(source, 0) + 1
        return sorted(cost, key=lambda source: cost[source] / saved[source] * rng.uniform(1, 4))

    def remove(self, source: int) -> None:
        """Cut every link from an input or a hidden unit."""
        for cell in self._cells.values():
            if source in cell.sources:
                link = cell.sources.index(source)
                if cell.slack[link, link] > 0:
                    cell.cut(link)
                cell.sources[link] = _CUT

    def link(self, source: int, destination: int) -> None:
        """Add a link of weight 0, which changes nothing until it is trained."""
        cell = self._cells[destination]
        size = len(cell.sources)
        slack = np.zeros((size + 1, size + 1))
        slack[:size, :size] = cell.slack
        cell.sources.append(source)
        cell.weights, cell.slack = np.concatenate([cell.weights, np.zeros((1, FOLDS))]), slack

    def insert(
        self, place: int, activation: Activation, sources: Iterable[int], rng: Random
    ) -> int:
        """Add a hidden unit with random weights at that place in `order`. Returns its number."""
        number, sources = self.inputs + len(self._cells), [BIAS, *sources]
        reach = math.sqrt(3 / len(sources))
        weights = np.array([[rng.uniform(-reach, reach)] * FOLDS for _ in sources])
        self._cells[number] = _Cell(activation, sources, weights, np.zeros((len(sources),) * 2))
        self.order.insert(place, number)
        return number

    def finish(self) -> tuple[Network, Weights]:
        """The network less the hidden units that are constant or unheard, and its weights."""
        for number in self.hidden:
            if max(self._cells[number].sources, default=BIAS) < 0:
                self.remove(number)
        needed = set(self.order[-self.outputs :])
        for number in reversed(self.order):
            if number in needed:
                needed.update(self._cells[number].sources)
        kept = [number for number in self.order if number in needed]
        renumbered = {old: new for new, old in enumerate(kept, self.inputs)}
        units, weights = [], []
        for cell in map(self._cells.__getitem__, kept):
            links = sorted(
                (renumbered.get(source, source), link)
                for link, source in enumerate(cell.sources)
                if source != _CUT
            )
            units.append(Unit(tuple([source for source, _ in links]), cell.activation))
            weights.append(cell.weights.take([link for _, link in links], axis=0))
        network = Network(self.inputs, self.outputs, tuple(units))
        return network, {"lanes": np.concatenate(weights).astype(np.float32)}
