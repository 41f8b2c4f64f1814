"""The integer model and its arithmetic. The exported C gives the same answers, bit for bit.

Every step fits in 32 bits for any readings, because `quantize` chooses the constants so. Right
shifts round down. A number "with n bits" stands for itself divided by 2**n.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from evod.core.arrays import Array
from evod.networks.preprocessing import CLIP
from evod.networks.task import Kind

MISSING = -(2**15)
"""The reading of a missing value."""

LARGEST = 2**15 - 1
"""Of a reading, and of a unit's value."""

VALUE_BITS, TANH_NET_BITS, SQUASH_BITS, SCORE_BITS = 11, 10, 15, 8

INPUT_LIMIT = round(CLIP * 2**VALUE_BITS)

Curve = Literal["linear", "relu", "elu", "tanh"]
"""A logistic unit is a tanh unit with other weights."""


def _tanh_table() -> Array:
    """At 0, 1/8, ... 4. Points are raised a little, so that the chords err to both sides."""
    points = np.tanh(np.arange(33) / 8)
    points += points * (1 - points**2) / 6 / 8**2
    return np.append(np.round(points[:-1] * 2**VALUE_BITS), 2**VALUE_BITS).astype(np.int64)


TANH = _tanh_table()


class Line(NamedTuple):
    """`(x * gain + offset) >> shift`."""

    gain: int
    offset: int
    shift: int


class Number(NamedTuple):
    """An input that is a standardised reading, or 0 if that is missing."""

    reading: int
    line: Line
    squash: Line | None = None
    """Gives the distance from the origin, in knees, which is squashed before `line`."""


class Match(NamedTuple):
    """An input that is 1 if a reading is `code`: a category's, or `MISSING`."""

    reading: int
    code: int


class IntegerUnit(NamedTuple):
    sources: tuple[int, ...]
    """Places among the values: the numbers, the matches, and then the hidden units."""
    weights: tuple[int, ...]
    bias: int
    """In steps of `2**bias_shift`."""
    shift: int
    curve: Curve = "linear"


@dataclass(frozen=True)
class IntegerModel:
    kind: Kind
    numbers: tuple[Number, ...]
    matches: tuple[Match, ...]
    hidden: tuple[IntegerUnit, ...]
    outputs: tuple[IntegerUnit, ...]
    """They are linear, have 32 bits, and feed no unit."""
    weight_bits: int
    bias_shift: int
    elu_shift: int
    """How many bits fewer than `VALUE_BITS` the values of elu units have."""
    score_offsets: tuple[int, ...] = ()
    """What turns each output, which leans as the decision rule does, into a calibrated score."""
    low: int | None = None
    high: int | None = None
    center: int = 0
    """A quantity is the output, held within `low` and `high`, plus this."""

    def answers(self, readings: Array) -> Array:
        """For `[row, reading]`: the labels' numbers, the quantities, or `[row, output]`."""
        outputs = self._outputs(readings)
        match self.kind:
            case "binary":
                return (outputs[:, 0] > 0).astype(np.int64)
            case "multiclass":
                return np.asarray(outputs.argmax(axis=1))
            case "regression":
                low = -(2**31) if self.low is None else self.low
                return np.asarray(np.clip(outputs[:, 0], low, self.high) + self.center)
        return outputs

    def scores(self, readings: Array) -> Array:
        """`[row, label]`: logarithms of the probabilities, but for a constant, in `SCORE_BITS`."""
        scores = self._outputs(readings) + self.score_offsets
        return np.hstack([0 * scores, scores]) if self.kind == "binary" else scores

    def _outputs(self, readings: Array) -> Array:
        values = input_values(self.numbers, self.matches, readings)

        def net(unit: IntegerUnit) -> Array:
            return net_input(unit, values, self.bias_shift, len(readings))

        for unit in self.hidden:
            values.append(activate(unit.curve, net(unit), self.elu_shift))
        return np.column_stack([net(unit) for unit in self.outputs])


def input_values(
    numbers: tuple[Number, ...], matches: tuple[Match, ...], readings: Array
) -> list[Array]:
    columns, values = readings.astype(np.int64).T, []
    for reading, line, first in numbers:
        x = squash(columns[reading], first) if first else columns[reading]
        x = np.clip((x * line.gain + line.offset) >> line.shift, ~INPUT_LIMIT, INPUT_LIMIT)
        values.append(np.where(columns[reading] == MISSING, 0, x))
    return values + [(columns[reading] == code) * 2**VALUE_BITS for reading, code in matches]


def squash(readings: Array, line: Line) -> Array:
    """`sign(u) * ((1 + |u|) ** (1/8) - 1)` with `SQUASH_BITS`, where `line` gives u."""
    u, one = readings * line.gain + line.offset, 1 << line.shift
    rest, root = np.where(u < 0, ~u, u) + one, np.full(len(u), 1 << SQUASH_BITS)
    while (halved := rest >= 2 * one).any():
        rest = rest >> halved
        root = root + halved * (root * 2966 >> 15)  # Times the eighth root of 2.
    m = (rest - one) << (31 - line.shift) >> 16
    cubic = m * (4051 - (m * (1475 - (m * 390 >> 15)) >> 15)) >> 15
    root = root + (root * cubic >> 15) - (1 << SQUASH_BITS)
    return np.asarray(np.where(u < 0, ~root, root))


def net_input(unit: IntegerUnit, values: list[Array], bias_shift: int, rows: int) -> Array:
    total = np.full(rows, unit.bias << bias_shift)
    for source, weight in zip(unit.sources, unit.weights, strict=True):
        total += weight * values[source]
    return np.asarray(total >> unit.shift)


def activate(curve: Curve, net: Array, elu_shift: int) -> Array:
    if curve == "tanh":
        place, part = np.divmod(np.minimum(np.abs(net), 4095), 128)  # 4095 already gives 1.
        size = TANH[place] + ((TANH[place + 1] - TANH[place]) * part + 64 >> 7)
        return np.asarray(np.where(net < 0, -size, size))
    if curve == "relu":
        net = np.maximum(net, 0)
    if curve == "elu":
        # exp(net) is exp(net / 16), by three terms of its series, squared four times.
        first_two = np.minimum(net, 0) + 2**15
        power = np.where(first_two < 0, 0, 2**15 + (first_two * first_two >> 15))
        for _ in range(4):
            power = power * power >> 16
        net = np.where(net < 0, (power >> 5) - 2**VALUE_BITS, net) >> elu_shift
    return np.asarray(np.clip(net, ~LARGEST, LARGEST))
