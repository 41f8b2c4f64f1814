"""A feedforward network's wiring, without weights."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

Activation = Literal["logistic", "tanh", "relu", "elu", "linear", "softmax"]
"""Softmax is for outputs only: all of them or none, and none of them then feeds another."""

BIAS = -1
"""The source of a bias: an extra unit that is always 1."""

Bounds = tuple[float, float]


class Unit(NamedTuple):
    """A hidden or output unit. With no sources, its net input is 0."""

    sources: tuple[int, ...]
    """Numbers of earlier units, ascending, so a bias comes first."""
    activation: Activation = "logistic"
    bounds: tuple[Bounds, ...] = ()
    """The least and greatest weight from each source; empty if all are free."""


class Network(NamedTuple):
    """Units are numbered from 0: inputs, then hidden units, then outputs.

    Any array of weights follows the order of `links`.
    """

    inputs: int
    outputs: int
    units: tuple[Unit, ...]
    """The hidden and output units: `units[0]` is number `inputs`."""

    @property
    def hidden(self) -> int:
        return len(self.units) - self.outputs

    @property
    def connections(self) -> int:
        """The network's size: its weights and biases."""
        return sum([len(unit.sources) for unit in self.units])

    def links(self) -> Iterator[tuple[int, int]]:
        """Each connection as (source, destination)."""
        for number, unit in enumerate(self.units, self.inputs):
            for source in unit.sources:
                yield source, number

    def names(self, inputs: Sequence[str], outputs: Sequence[str]) -> list[str]:
        """A name for each unit by its number. The last one, at index `BIAS`, is the bias's."""
        return [*inputs, *(f"h{n + 1}" for n in range(self.hidden)), *outputs, "bias"]

    def trimmed(self) -> "Network":
        """The network less the hidden units that cannot reach an output."""
        first_output = self.inputs + self.hidden
        needed: set[int] = set()
        kept: list[int] = []
        for number in reversed(range(self.inputs, first_output + self.outputs)):
            if number >= first_output or number in needed:
                needed.update(self.units[number - self.inputs].sources)
                kept.append(number)
        if len(kept) == len(self.units):
            return self
        kept.reverse()
        renumbered = {old: new for new, old in enumerate(kept, self.inputs)}
        units = [
            unit._replace(sources=tuple([renumbered.get(s, s) for s in unit.sources]))
            for unit in (self.units[number - self.inputs] for number in kept)
        ]
        return Network(self.inputs, self.outputs, tuple(units))
