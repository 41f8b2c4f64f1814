"""Changes to a trained network's wiring that keep the weights of the links that remain."""

import math
from collections.abc import Sequence
from random import Random

import numpy as np

from evod.core.arrays import Array, Integers
from evod.core.trial import State
from evod.networks.network import BIAS, Activation, Network, Unit
from evod.networks.task import FOLDS

_LINK = np.dtype(
    [("source", np.intp), ("unit", np.intp), ("saliency", np.float64), ("lanes", np.float32, FOLDS)]
)


class Surgery:
    """A copy of a trained network to operate on. Units keep their numbers until `finish`."""

    def __init__(self, network: Network, trained: State) -> None:
        self._inputs, self._outputs = network.inputs, network.outputs
        self._activations = dict(enumerate([u.activation for u in network.units], network.inputs))
        self.order = list(self._activations)
        """The hidden and output units, in the order of the forward pass."""
        self._links: Array = np.zeros(network.connections, _LINK)
        self._links["source"] = [source for unit in network.units for source in unit.sources]
        self._links["unit"] = np.repeat(self.order, [len(unit.sources) for unit in network.units])
        self._links["saliency"], self._links["lanes"] = trained["saliency"], trained["lanes"]

    def idle(self, share: float) -> int:
        """How many of the least salient links have, together, that share of all the saliency."""
        totals = np.sort(self._links["saliency"]).cumsum()
        return int(totals.searchsorted(share * totals[-1]))

    def prune(self, count: int, rng: Random) -> None:
        """Cut the least salient links."""
        self._links = self._links[_ascending(self._links["saliency"], rng)[count:]]

    def drop(self, count: int, rng: Random) -> None:
        """Remove the inputs and hidden units that do least for the links that they take."""
        links, size = self._links, self._inputs + len(self.order)
        outgoing = links[links["source"] != BIAS]
        sources, fan_out = np.unique(outgoing["source"], return_counts=True)
        saliency = np.bincount(outgoing["source"], outgoing["saliency"], size)[sources]
        fan_in = np.bincount(links["unit"], minlength=size)[sources]
        weakest = sources[_ascending(saliency / (fan_in + fan_out), rng)[:count]]
        self._links = links[~np.isin(links["source"], weakest)]

    def link(self, pairs: Sequence[Sequence[int]], weights: Sequence[float] = (0.0,)) -> None:
        """Add (source, destination) links. At weight 0 they change nothing until trained."""
        added = np.zeros(len(pairs), _LINK)
        added["source"], added["unit"] = np.reshape(pairs, (-1, 2)).T
        added["lanes"] = np.reshape(weights, (-1, 1))
        self._links = np.concatenate([self._links, added])

    def insert(self, place: int, activation: Activation, sources: list[int], rng: Random) -> int:
        """Add a hidden unit with random weights at that place in `order`. Returns its number."""
        unit, sources = self._inputs + len(self.order), [BIAS, *sources]
        self._activations[unit] = activation
        self.order.insert(place, unit)
        reach = math.sqrt(3 / len(sources))
        self.link([(s, unit) for s in sources], [rng.uniform(-reach, reach) for _ in sources])
        return unit

    def finish(self) -> tuple[Network, Array]:
        """The network less the hidden units that are constant or unheard, and its lanes."""
        links, outputs = self._links, self.order[-self._outputs :]
        while True:
            # The last entry of these is the bias's.
            fed, heard = np.zeros((2, self._inputs + len(self.order) + 1), bool)
            fed[: self._inputs] = fed[BIAS] = fed[links["unit"][links["source"] != BIAS]] = True
            heard[outputs] = heard[links["source"]] = True
            useful = fed[links["source"]] & heard[links["unit"]]
            if useful.all():
                break
            links = links[useful]
        kept = [unit for unit in self.order if heard[unit]]
        renumbered = np.array([*range(len(heard) - 1), BIAS])
        renumbered[kept] = range(self._inputs, self._inputs + len(kept))
        source, unit = renumbered[links["source"]], renumbered[links["unit"]]
        order = np.lexsort((source, unit))
        ends = np.bincount(unit - self._inputs, minlength=len(kept)).cumsum().tolist()
        sources = source[order].tolist()
        units = [
            Unit(tuple(sources[first:last]), self._activations[old])
            for old, first, last in zip(kept, [0, *ends], ends, strict=False)
        ]
        return Network(self._inputs, self._outputs, tuple(units)), links["lanes"][order]


def _ascending(values: Array, rng: Random) -> Integers:
    """The order of `core`, blurred so that siblings differ."""
    blur = np.frombuffer(rng.randbytes(len(values)), np.uint8) / 128.0 + 1
    return np.argsort(values * blur * blur, kind="stable")
