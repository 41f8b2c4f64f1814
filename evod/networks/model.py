"""A trained network with its preprocessing: what predicts and is exported."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from evod.core.arrays import Array, Floats
from evod.networks.network import BIAS, Activation, Network
from evod.networks.preprocessing import Preprocessing

CHUNK = 2**18
"""How many activations are held at once: few enough to stay in the processor's cache."""


def _softmax(net: Array) -> Array:
    powers: Array = np.exp(net - net.max(axis=0))
    powers /= powers.sum(axis=0)
    return powers


_FUNCTIONS: dict[Activation, Callable[[Array], Array]] = {
    "logistic": lambda net: 1 / (1 + np.exp(-net)),
    "tanh": np.tanh,
    "relu": lambda net: np.maximum(net, 0),
    "elu": lambda net: np.where(net < 0, np.expm1(net), net),
    "linear": lambda net: net,
    "softmax": _softmax,
}


def depths(network: Network) -> list[int]:
    """For each unit by its number, the longest path to it. Only the inputs have depth 0."""
    found = [0] * network.inputs
    for unit in network.units:
        found.append(1 + max([found[s] for s in unit.sources if s != BIAS], default=0))
    return found


class Layer(NamedTuple):
    """Units with one activation that can be computed together, by one matrix product."""

    units: list[int]
    sources: list[int]
    weights: Floats
    """`[unit, source]`, and 0 where there is no connection."""
    biases: Floats
    activation: Activation


@dataclass(frozen=True, eq=False)
class Model:
    network: Network
    weights: Floats
    """One for each connection, in the order of `Network.links`."""
    preprocessing: Preprocessing

    def forward(self, inputs: Floats) -> Floats:
        """The outputs, `[row, output]`, for preprocessed inputs, `[row, input]`."""
        network, layers = self.network, self.layers()
        size = network.inputs + len(network.units)
        step = max(CHUNK // size, 256)
        outputs = np.empty((len(inputs), network.outputs), np.float32)
        for start in range(0, len(inputs), step):
            rows = inputs[start : start + step]
            values = np.empty((size, len(rows)), np.float32)
            values[: network.inputs] = rows.T
            with np.errstate(all="ignore"):
                for layer in layers:
                    net = layer.weights @ values[layer.sources] + layer.biases[:, None]
                    values[layer.units] = _FUNCTIONS[layer.activation](net)
            outputs[start : start + step] = values[-network.outputs :].T
        return outputs

    def incoming(self) -> dict[int, dict[int, float]]:
        """For each hidden and output unit by its number, the weight from each of its sources."""
        weights = iter(self.weights.tolist())
        return {
            number: {source: next(weights) for source in unit.sources}
            for number, unit in enumerate(self.network.units, self.network.inputs)
        }

    def layers(self) -> list[Layer]:
        """The hidden and output units, in groups that depend only on earlier groups."""
        depth, incoming = depths(self.network), self.incoming()
        groups: dict[tuple[int, Activation], list[int]] = defaultdict(list)
        for number, unit in enumerate(self.network.units, self.network.inputs):
            level = len(depth) + 1 if unit.activation == "softmax" else depth[number]
            groups[level, unit.activation].append(number)
        layers = []
        for (_, activation), units in sorted(groups.items()):
            sources = sorted({source for n in units for source in incoming[n]} - {BIAS})
            weights = [[incoming[n].get(source, 0) for source in sources] for n in units]
            biases = np.array([incoming[n].get(BIAS, 0) for n in units], np.float32)
            layers.append(Layer(units, sources, np.array(weights, np.float32), biases, activation))
        return layers

    def pruned(self) -> "Model":
        """The same function, less the features that no connection uses. None may be left."""
        network = self.network
        used = sorted({source for source, _ in network.links() if 0 <= source < network.inputs})
        kept = [*used, *range(network.inputs, network.inputs + len(network.units))]
        renumbered = {BIAS: BIAS} | {old: new for new, old in enumerate(kept)}
        units = [
            unit._replace(sources=tuple([renumbered[source] for source in unit.sources]))
            for unit in network.units
        ]
        features = tuple([self.preprocessing.features[number] for number in used])
        return Model(
            Network(len(used), network.outputs, tuple(units)),
            self.weights,
            replace(self.preprocessing, features=features),
        )
