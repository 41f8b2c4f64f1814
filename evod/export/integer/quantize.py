"""From a model to its integer twin.

Units are converted in order. Each is refitted, by least squares on some rows, to give the net input
of the original from the integer values that it will really get. Its weights are then rounded one
by one, and those that remain make up for each error, as in GPTQ (Frantar et al. 2022).
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evod.core.arrays import Array, Doubles
from evod.export.integer import arithmetic
from evod.export.integer.arithmetic import (
    INPUT_LIMIT,
    LARGEST,
    MISSING,
    SCORE_BITS,
    SQUASH_BITS,
    TANH_NET_BITS,
    VALUE_BITS,
    Curve,
    IntegerModel,
    IntegerUnit,
    Line,
    Match,
    Number,
)
from evod.export.integer.readings import Reading, Readings
from evod.export.rows import is_scaled, standardised
from evod.networks.model import FUNCTIONS, Model
from evod.networks.network import BIAS
from evod.networks.preprocessing import Feature, Target

SUM_LIMIT = 2**30 - 1
"""No unit's sum can pass this, whatever the readings."""

HEADROOM = 4
"""An unbounded unit saturates no sooner than at this many times its largest value in the rows."""

RIDGE = 0.01
"""Holds refitted weights near the trained ones, as a share of the sources' mean variance."""


class _Value(NamedTuple):
    """An input or a hidden unit. `exact` is about `integers * step + zero`."""

    place: int
    exact: Doubles
    integers: Array
    largest: int
    """In size, for any readings."""
    step: float = 2.0**-VALUE_BITS
    zero: float = 0.0


def answer_reading(target: Target) -> Reading:
    """The steps of a quantity: a power of ten, of which 200 to 2,000 make a deviation."""
    power = math.ceil(math.log10(target.scale / 2**VALUE_BITS))
    is_far = abs(target.center) / 10.0**power > SUM_LIMIT
    return Reading(target.column, 10.0**power, round(target.center, -power - 3) if is_far else 0.0)


def quantize(model: Model, plan: Readings, readings: Array, weight_bits: int) -> IntegerModel:
    """`model` is pruned, and `readings` are the rows to fit on."""
    network, target = model.network, model.preprocessing.target
    numbers, matches, values = _inputs(model, plan, readings)
    first_output = network.inputs + network.hidden
    stored = len(network.units) if target.kind == "patterns" else network.hidden
    incoming = model.incoming()

    exact, nets = {n: value.exact for n, value in values.items()}, {}
    exact[BIAS] = np.ones(len(readings))
    elu_reach = 0.0
    for n, unit in enumerate(network.units, network.inputs):
        nets[n] = sum((w * exact[s] for s, w in incoming[n].items()), np.zeros(len(readings)))
        if n < network.inputs + stored:
            with np.errstate(over="ignore"):
                exact[n] = FUNCTIONS[unit.activation](nets[n])
            if unit.activation == "elu":
                elu_reach = max(elu_reach, float(exact[n].max()))
    elu_shift = min(VALUE_BITS - _fitting_bits(elu_reach), 30)
    fitter = _Fitter(values, weight_bits, len(readings))

    hidden = []
    for n, unit in enumerate(network.units[:stored], network.inputs):
        curve: Curve = "tanh"
        largest, step, zero = 2**VALUE_BITS, 2.0**-VALUE_BITS, 0.0
        match unit.activation:
            case "tanh":
                gain, slopes = 2.0**TANH_NET_BITS, 1 - exact[n] ** 2
            case "logistic":  # logistic(x) = tanh(x / 2) / 2 + 1 / 2
                gain, slopes = 2.0**TANH_NET_BITS / 2, 4 * exact[n] * (1 - exact[n])
                step, zero = step / 2, 0.5
            case "elu":
                curve, largest, step = "elu", LARGEST, step * 2**elu_shift
                gain, slopes = 2.0**VALUE_BITS, np.minimum(exact[n] + 1, 1)
            case _:
                curve = "relu" if unit.activation == "relu" else "linear"
                gain = 2.0 ** _fitting_bits(float(np.abs(exact[n]).max()))
                largest, step, slopes = LARGEST, 1 / gain, 1.0 * (exact[n] == nets[n])
        fitted, kept = fitter.unit(incoming[n], nets[n], gain, slopes)
        if curve in ("relu", "linear"):
            step /= kept
        hidden.append(fitted._replace(curve=curve))
        net = fitter.net_input(fitted)
        integers = arithmetic.activate(curve, net, elu_shift)
        values[n] = _Value(len(values), exact[n], integers, largest, step, zero)

    outputs, everywhere = [], np.ones(len(readings))
    leans = target.leans or (0.0,) * network.outputs
    gain = 2**SCORE_BITS * target.sharpness
    if target.kind == "regression":
        gain = target.scale / answer_reading(target).step
    for n, lean in enumerate(leans, first_output):
        if target.kind == "patterns":
            outputs.append(fitter.unit({n: 1.0}, exact[n], 2**TANH_NET_BITS, everywhere)[0])
        else:
            weights = incoming[n] | {BIAS: incoming[n].get(BIAS, 0.0) + lean}
            outputs.append(fitter.unit(weights, nets[n] + lean, gain, everywhere)[0])

    parts = numbers, matches, tuple(hidden), tuple(outputs)
    twin = IntegerModel(target.kind, *parts, weight_bits, fitter.bias_shift, elu_shift)
    return _with_answers(twin, target, leans)


def _with_answers(twin: IntegerModel, target: Target, leans: tuple[float, ...]) -> IntegerModel:
    def bounded(number: float) -> float:
        return min(max(number, -SUM_LIMIT), SUM_LIMIT)

    if target.kind != "regression":
        offsets = np.array(target.shifts or 0.0) - target.sharpness * np.array(leans)
        return replace(
            twin, score_offsets=tuple(round(bounded(x * 2**SCORE_BITS)) for x in offsets)
        )
    answer = answer_reading(target)
    center = round(bounded((target.center - answer.zero) / answer.step))
    low, high = (
        None if end is None else round(bounded((end - answer.zero) / answer.step - center))
        for end in (target.low, target.high)
    )
    return replace(twin, low=low, high=high, center=center)


def _fitting_bits(reach: float) -> int:
    return min(VALUE_BITS, math.floor(math.log2(LARGEST / (HEADROOM * max(reach, 1e-9)))))


def _inputs(
    model: Model, plan: Readings, readings: Array
) -> tuple[tuple[Number, ...], tuple[Match, ...], dict[int, _Value]]:
    numbers, matches, exact = {}, {}, {}
    for n, feature in enumerate(model.preprocessing.features):
        place = plan.of_feature[n]
        reading = plan.all[place]
        if is_scaled(feature):
            numbers[n] = _number(feature, place, reading)
            exact[n] = standardised(feature, reading.values(readings[:, place])).astype(np.float64)
        else:
            matches[n] = Match(place, reading.codes.get(feature.level, MISSING))
            exact[n] = 1.0 * (readings[:, place] == matches[n].code)
    inputs = tuple(numbers.values()), tuple(matches.values())
    integers = arithmetic.input_values(*inputs, readings)
    return *inputs, {
        n: _Value(place, exact[n], integers[place], INPUT_LIMIT)
        for place, n in enumerate([*numbers, *matches])
    }


def _number(feature: Feature, place: int, reading: Reading) -> Number:
    slope = 2**VALUE_BITS / feature.scale
    if not feature.knee:
        root = (feature.center - reading.zero) / reading.step
        return Number(place, _line(slope * reading.step, root, -MISSING, rounding=0.5))
    root = (feature.origin - reading.zero) / reading.step
    squash = _line(reading.step / feature.knee, root, -MISSING)
    largest = int(np.abs(arithmetic.squash(np.array([MISSING, LARGEST]), squash)).max()) + 64
    line = _line(slope / 2**SQUASH_BITS, feature.center * 2**SQUASH_BITS, largest, rounding=0.5)
    return Number(place, line, squash)


def _line(slope: float, root: float, largest: int, rounding: float = 0.0) -> Line:
    """`slope * (x - root)`, as finely as 32 bits allow for any x up to `largest` in size."""
    nearest = round(min(max(root, -largest), largest))
    steepest = min(LARGEST, SUM_LIMIT // largest)
    for shift in reversed(range(31)):
        gain = round(min(slope * 2**shift, steepest))
        # The gain's error counts from the root, where the values are, and not from 0.
        offset = (slope * (nearest - root) + rounding) * 2**shift - gain * nearest
        room = 2**31 - 1 - gain * largest
        if gain < steepest and abs(offset) <= room:
            break
    return Line(gain, round(min(max(offset, -room), room)), shift)


class _Fitter:
    def __init__(self, values: dict[int, _Value], weight_bits: int, rows: int) -> None:
        self.values, self.rows = values, rows
        self.heaviest = 2 ** (weight_bits - 1) - 1
        self.bias_shift = min(weight_bits - 1, 13)

    def net_input(self, unit: IntegerUnit) -> Array:
        integers = [value.integers for value in self.values.values()]
        return arithmetic.net_input(unit, integers, self.bias_shift, self.rows)

    def unit(
        self, trained: dict[int, float], net: Doubles, gain: float, slopes: Doubles
    ) -> tuple[IntegerUnit, float]:
        """A unit whose net input is `net * gain`, most nearly where its curve's `slopes` are steep.

        Weights that are too large for that are scaled down, by the factor that is returned too.
        """
        sources = [self.values[s] for s in trained if s != BIAS]
        weights = np.array([w * self.values[s].step for s, w in trained.items() if s != BIAS])
        x = np.array([source.integers for source in sources], float).reshape(-1, self.rows)
        shares = slopes**2 + 1e-5
        shares /= shares.sum()
        means, mean_net = x @ shares, float(net @ shares)
        # A unit with no bias gets none, so that outputs which tie at 0 still do.
        if not trained.get(BIAS) and not any(source.zero for source in sources):
            means, mean_net = 0 * means, 0.0
        x -= means[:, None]
        moments = (x * shares) @ x.T
        moments += np.eye(len(x)) * (RIDGE * moments.trace() / max(len(x), 1) + 1)
        inverse = np.linalg.inv(moments)
        weights += inverse @ (x @ (shares * (net - mean_net - weights @ x)))

        largest = np.array([source.largest + 1 for source in sources])
        bias_limit = LARGEST << self.bias_shift
        room = SUM_LIMIT - bias_limit
        load = gain * max(
            np.abs(weights).max(initial=0) / self.heaviest,
            1.1 * abs(mean_net - weights @ means) / bias_limit,
            1.1 * float(np.abs(weights) @ largest) / room,
            1e-300,
        )
        shift, kept = min(max(math.floor(-math.log2(load)), 0), 24), min(1 / load, 1.0)
        scale = gain * kept * 2**shift
        rounded = _round_in_turn(weights * scale, inverse, self.heaviest)
        rounded = np.trunc(rounded * min(room / max(np.abs(rounded) @ largest, 1), 1))
        bias = round((mean_net * scale - rounded @ means) / 2**self.bias_shift)
        bias += 2**shift // 2 >> self.bias_shift  # So that the shift rounds to the nearest.
        unit = IntegerUnit(
            tuple(source.place for source in sources),
            tuple(map(int, rounded)),
            min(max(bias, -LARGEST), LARGEST),
            shift,
        )
        return unit, kept


def _round_in_turn(weights: Doubles, inverse_moments: Doubles, heaviest: int) -> Doubles:
    weights, spread = weights.copy(), np.linalg.cholesky(inverse_moments).T
    for n, row in enumerate(spread):
        rounded = min(max(round(weights[n]), -heaviest), heaviest)
        weights[n:] -= (weights[n] - rounded) / row[n] * row[n:]
        weights[n] = rounded
    return weights
