"""The kernel for patterns: per-pattern backpropagation with momentum, sixteen replicates at a time.

Every unit is logistic. A pattern's changes to the weights are made during the next pattern's
forward pass, so that each weight is fetched once for both. No bit of a result differs for that.
"""

from typing import NamedTuple

import numpy as np

from evod.core.arrays import Array, Floats, Integers
from evod.training.activations import logistic
from evod.training.compiling import compiled, inlined
from evod.training.lanes import Lanes, absolute, clip, fma, if_less, only, splat, vectors

UPKEEP = 64
"""Patterns between two roundings of the changes that have faded."""

UNIT = np.dtype(
    [
        ("slot", np.uint32),  # where its output and error are kept
        ("first", np.uint32),  # its connections are first..last,
        ("inner", np.uint32),  # of which inner..last come from other units, not from inputs
        ("last", np.uint32),
        ("target", np.int32),  # its column of the targets; -1 for a hidden unit
    ]
)


class Circuit(NamedTuple):
    """Wiring and weights as the kernel walks them. Slot 0 is the bias; the inputs follow."""

    units: Array
    """Of `UNIT`, in the order of the forward pass."""
    source: Integers
    """The slot that each connection reads."""
    used: Integers
    """The inputs that any connection reads."""
    bounds: Floats
    """`[connection, (least, greatest)]`; empty if all weights are free."""
    weight: Floats
    """`[connection, lane]`, like `change`, the last change of each weight."""
    change: Floats
    output: Floats
    """`[slot, lane]`, like the next three. This and `spare` take turns to hold a pattern's."""
    spare: Floats
    error: Floats
    tsse: Floats
    present: Integers = np.empty(0, np.uint16)
    """For each connection, a bit for each lane that has it; empty if all lanes have all."""


class Lesson(NamedTuple):
    """What is presented."""

    inputs: Floats
    targets: Floats
    lanes: Integers
    """For each row, a bit for each lane that sees its error."""
    order: Integers
    """The rows to present."""


class Rule(NamedTuple):
    """How weights change."""

    rate: float
    momentum: float = 0.0
    offset: float = 0.0
    """Added to the derivative of an output."""
    learns: bool = True
    """If not, the network is only measured."""


class Probes(NamedTuple):
    """What is recorded on the way. Empty arrays record nothing."""

    unrest: Floats = np.empty((0, 0), np.float32)
    """`[connection, lane]`: gains the size of each change."""
    by_signs: bool = False
    """If so, `unrest` gains 1 instead when a weight changes its sign."""
    trace: Floats = np.empty((0, 0, 0), np.float32)
    """`[step, slot, (output, delta)]`, for as many of the last slots as fit."""
    watched: Integers = np.empty(0, np.uint8)
    """For each step, the lane that is traced."""


@inlined
def _forward(
    circuit: Circuit, rule: Rule, before: Lanes, output: Lanes, learns: bool, is_free: bool
) -> None:
    """Compute `output`. If it `learns`, each weight first moves by the deltas for `before`."""
    units, source, bounds, present = circuit.units, circuit.source, circuit.bounds, circuit.present
    weight, change, error = vectors(circuit.weight), vectors(circuit.change), vectors(circuit.error)
    rate, momentum = np.float32(rule.rate), np.float32(rule.momentum)
    for u in range(len(units)):
        unit = units[u]
        net, stride, c = splat(0.0), rate * error[unit.slot], np.uint64(unit.first)
        slot, last = unit.slot, np.uint64(unit.last)
        while c < last:
            now, origin = weight[c], source[c]
            if learns:
                change[c] = moved = fma(stride, before[origin], momentum * change[c])
                now += moved
                if not is_free and len(bounds):
                    now = clip(now, bounds[c, 0], bounds[c, 1])
                if not is_free and len(present):
                    now = only(present[c], now)
                weight[c] = now
            net = fma(now, output[origin], net)
            c += np.uint64(1)
        error[slot] = splat(0.0)
        output[slot] = logistic(net)


@inlined
def _backward(
    circuit: Circuit, lesson: Lesson, rule: Rule, output: Lanes, row: int, counts: bool
) -> None:
    """Leave each unit's delta in `error`."""
    units, source, weight = circuit.units, circuit.source, vectors(circuit.weight)
    error, tsse = vectors(circuit.error), vectors(circuit.tsse)
    seen, offset = only(lesson.lanes[row], splat(1.0)), np.float32(rule.offset)
    for u in range(len(units) - 1, -1, -1):
        unit = units[np.uint32(u)]  # Numba would check a signed index for wrapping.
        slot, c, last = unit.slot, np.uint64(unit.inner), np.uint64(unit.last)
        delta, value = error[slot], output[slot]
        gain = value * (1.0 - value)
        if unit.target >= 0:
            miss = seen * (lesson.targets[row, np.uint32(unit.target)] - value)
            if counts:
                tsse[slot] = fma(miss, miss, tsse[slot])
            delta += miss
            gain += offset
        error[slot] = delta = delta * gain
        while c < last:
            error[source[c]] = fma(weight[c], delta, error[source[c]])
            c += np.uint64(1)


@compiled
def backpropagate(circuit: Circuit, lesson: Lesson, rule: Rule, probes: Probes, last: int) -> None:
    """Present the lesson's rows, adding the squared errors of the `last` ones to `tsse`."""
    weight, change, tsse = vectors(circuit.weight), vectors(circuit.change), vectors(circuit.tsse)
    before, output = vectors(circuit.spare), vectors(circuit.output)
    unrest, trace, steps = vectors(probes.unrest), probes.trace, len(lesson.order)
    is_free = len(circuit.bounds) + len(circuit.present) == 0
    before[0] = output[0] = splat(1.0)

    for step in range(steps + 1):  # The last pass only makes the last changes.
        row, learns = lesson.order[min(step, steps - 1)], rule.learns and step > 0
        for column in circuit.used:
            output[1 + column] = splat(lesson.inputs[row, column])
        # Constant arguments give the usual case a loop of its own, with no tests in it.
        if learns and is_free:
            _forward(circuit, rule, before, output, True, True)
        else:
            _forward(circuit, rule, before, output, learns, False)
        if learns and step % UPKEEP == 0:
            for c in range(len(circuit.source)):  # Before a fading change turns denormal, and slow.
                change[c] = (change[c] + 1e-12) - 1e-12
        for c in range(len(probes.unrest) * learns):
            if probes.by_signs:
                unrest[c] += if_less(weight[c] * (weight[c] - change[c]), 0.0, 1.0, 0.0)
            else:
                unrest[c] += absolute(change[c])
        if step == steps:
            break
        _backward(circuit, lesson, rule, output, row, step >= steps - last)
        for traced in range(trace.shape[1]):
            slot, lane = len(circuit.error) - trace.shape[1] + traced, probes.watched[step]
            trace[step, traced, 0] = (circuit.spare if step % 2 else circuit.output)[slot, lane]
            trace[step, traced, 1] = circuit.error[slot, lane]
        before, output = output, before

    # A saturated unit can hide an infinite weight. This turns its lane's TSSE into NaN.
    for unit in circuit.units:
        for c in range(unit.first, unit.last):
            tsse[unit.slot] += weight[c] * 0.0
