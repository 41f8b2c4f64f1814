"""A trained network with its preprocessing: what predicts and is exported."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from evod.core.arrays import Array, Doubles, Floats, Integers
from evod.networks.network import BIAS, Activation, Network
from evod.networks.preprocessing import Preprocessing, Target

CHUNK = 2**18
"""How many activations are held at once: few enough to stay in the processor's cache."""


def _softmax(net: Array) -> Array:
    powers: Array = np.exp(net - net.max(axis=0))
    powers /= powers.sum(axis=0)
    return powers


FUNCTIONS: dict[Activation, Callable[[Array], Array]] = {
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


def decisions(target: Target, net: Floats) -> Integers:
    """The number of each row's label, from the outputs' net inputs, `[row, output]`."""
    leaning = net + np.array(target.leans or 0, np.float32)
    if target.kind == "binary":
        return (leaning[:, 0] > 0).astype(np.intp)
    return np.asarray(leaning.argmax(axis=1))


def probabilities(target: Target, net: Floats) -> Floats:
    """`[row, label]`, from the same."""
    logits = net * np.float32(target.sharpness) + np.array(target.shifts or 0, np.float32)
    with np.errstate(all="ignore"):
        if target.kind == "binary":
            return FUNCTIONS["logistic"](np.hstack([-logits, logits]))
        return _softmax(logits.T).T


def quantities(target: Target, net: Floats) -> Doubles:
    """In the target's units, from the same."""
    values = net[:, 0].astype(np.float64) * target.scale + target.center
    low = -np.inf if target.low is None else target.low
    return np.asarray(np.clip(values, low, target.high))


class Answers(NamedTuple):
    values: Array
    """For each row the number of a label, or a quantity; for patterns, `[row, output]`."""
    probabilities: Floats | None = None
    """For classes, `[row, label]`."""


@dataclass(frozen=True, eq=False)
class Model:
    network: Network
    weights: Floats
    """One for each connection, in the order of `Network.links`."""
    preprocessing: Preprocessing

    @property
    def columns(self) -> list[str]:
        """Those of a table that it reads."""
        return list(dict.fromkeys(f.column for f in self.pruned().preprocessing.features))

    def answers(self, inputs: Floats) -> Answers:
        """What the model says of preprocessed inputs. Every export must say the same."""
        target = self.preprocessing.target
        if target.kind == "patterns":
            return Answers(self.forward(inputs))
        net = self.net(inputs)
        if target.kind == "regression":
            return Answers(quantities(target, net))
        return Answers(decisions(target, net), probabilities(target, net))

    def forward(self, inputs: Floats) -> Floats:
        """The network's outputs, `[row, output]`, for preprocessed inputs, `[row, input]`."""
        return self._run(self.layers(), inputs)

    def net(self, inputs: Floats) -> Floats:
        """For a table, the outputs before their activation. They are all in the last layer."""
        *hidden, last = self.layers()
        return self._run([*hidden, last._replace(activation="linear")], inputs)

    def _run(self, layers: list[Layer], inputs: Floats) -> Floats:
        network = self.network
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
                    values[layer.units] = FUNCTIONS[layer.activation](net)
            outputs[start : start + step] = values[-network.outputs :].T
        return outputs

    def with_target(self, **fields: Any) -> "Model":
        target = replace(self.preprocessing.target, **fields)
        return replace(self, preprocessing=replace(self.preprocessing, target=target))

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
        only_output = len(depth) - 1 if self.network.outputs == 1 else None
        groups: dict[tuple[int, Activation], list[int]] = defaultdict(list)
        for number, unit in enumerate(self.network.units, self.network.inputs):
            is_last = unit.activation == "softmax" or number == only_output
            level = len(depth) + 1 if is_last else depth[number]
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
        description, target = self.preprocessing.description, self.preprocessing.target
        read = {target.column, description.split.column, *(f.column for f in features)}
        columns = tuple([column for column in description.columns if column.name in read])
        description = replace(description, columns=columns)
        return Model(
            Network(len(used), network.outputs, tuple(units)),
            self.weights,
            replace(self.preprocessing, features=features, description=description),
        )
