"""The kernel: per-pattern backpropagation with momentum, sixteen replicates at a time."""

from typing import NamedTuple, get_args

import numpy as np

from evod.core.arrays import Array, Floats, Integers
from evod.networks.network import Activation
from evod.training.compiling import compiled, inlined
from evod.training.lanes import (
    Lanes,
    absolute,
    clip,
    exp,
    fma,
    if_less,
    only,
    splat,
    vectors,
)

ACTIVATIONS: tuple[Activation, ...] = get_args(Activation)
LOGISTIC, TANH, RELU, ELU, LINEAR, SOFTMAX = range(len(ACTIVATIONS))

UPKEEP = 64
"""Patterns between two rounds of weight decay."""

UNIT = np.dtype(
    [
        ("slot", np.uint32),  # where its output and error are kept
        ("first", np.uint32),  # its connections are first..last,
        ("inner", np.uint32),  # of which inner..last come from other units, not from inputs
        ("last", np.uint32),
        ("activation", np.int32),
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
    """`[slot, lane]`, like `error` and `tsse`."""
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
    final_rate: float
    """The rate moves to this in a straight line."""
    momentum: float = 0.0
    offset: float = 0.0
    """Added to the derivative of an output."""
    cross_entropy: bool = False
    """Descend cross-entropy instead of squared error. TSSE is counted either way."""
    decay: float = 0.0
    """The L2 penalty, and `shrinkage` the L1 penalty, on weights that are not biases."""
    shrinkage: float = 0.0
    backward: bool = True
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
def activate(net: Lanes, activation: int) -> Lanes:
    if activation == LOGISTIC:
        return 1.0 / (1.0 + exp(net, -1.0))
    if activation == TANH:
        return 2.0 / (1.0 + exp(net, -2.0)) - 1.0
    if activation == RELU:
        return if_less(net, 0.0, 0.0, net)
    if activation == ELU:
        return if_less(net, 0.0, exp(net, 1.0) - 1.0, net)
    return net


@inlined
def derivative(output: Lanes, activation: int) -> Lanes:
    if activation == LOGISTIC:
        return output * (1.0 - output)
    if activation == TANH:
        return 1.0 - output * output
    if activation == RELU:
        return if_less(0.0, output, 1.0, 0.0)
    if activation == ELU:
        return if_less(output, 0.0, output + 1.0, 1.0)
    return splat(1.0)


@inlined
def softmax(output: Lanes, first: int, last: int) -> None:
    top = output[first]
    for slot in range(first, last):
        top = if_less(top, output[slot], output[slot], top)
    total = splat(0.0)
    for slot in range(first, last):
        output[slot] = exp(output[slot] - top, 1.0)
        total += output[slot]
    share = 1.0 / total
    for slot in range(first, last):
        output[slot] *= share


@compiled
def backpropagate(circuit: Circuit, lesson: Lesson, rule: Rule, probes: Probes, last: int) -> None:
    """Present the lesson's rows, adding the squared errors of the `last` ones to `tsse`."""
    units, source, used, bounds = circuit.units, circuit.source, circuit.used, circuit.bounds
    weight, change = vectors(circuit.weight), vectors(circuit.change)
    output, error, tsse = vectors(circuit.output), vectors(circuit.error), vectors(circuit.tsse)
    unrest, trace = vectors(probes.unrest), probes.trace
    inputs, targets, lanes, order = lesson
    slots, steps, momentum = len(circuit.output), len(order), np.float32(rule.momentum)
    slope = (rule.final_rate - rule.rate) / steps
    output[0] = splat(1.0)

    for step in range(steps):
        row, rate = order[step], rule.rate + slope * step

        for column in used:
            output[1 + column] = splat(inputs[row, column])
        for u in range(len(units)):
            unit = units[u]
            net = splat(0.0)
            for c in range(unit.first, unit.last):
                net = fma(weight[c], output[source[c]], net)
            output[unit.slot] = activate(net, unit.activation)
            error[unit.slot] = splat(0.0)
        if units[-1].activation == SOFTMAX:
            softmax(output, slots - targets.shape[1], slots)

        for u in range(len(units) - 1, -1, -1):
            unit = units[np.uint32(u)]  # Numba would check a signed index for wrapping.
            delta, gain = error[unit.slot], derivative(output[unit.slot], unit.activation)
            if unit.target >= 0:
                miss = only(lanes[row], targets[row, np.uint32(unit.target)] - output[unit.slot])
                if step >= steps - last:
                    tsse[unit.slot] = fma(miss, miss, tsse[unit.slot])
                delta += miss
                gain = splat(1.0) if rule.cross_entropy else gain + rule.offset
            if not rule.backward:
                continue
            error[unit.slot] = delta = delta * gain
            stride = rate * delta
            # Inputs need no error, and without momentum half of the memory need not be touched.
            if momentum or len(probes.unrest):
                for c in range(unit.first, unit.inner):
                    change[c] = moved = fma(stride, output[source[c]], momentum * change[c])
                    weight[c] += moved
                for c in range(unit.inner, unit.last):
                    before, slot = weight[c], source[c]
                    error[slot] = fma(before, delta, error[slot])
                    change[c] = moved = fma(stride, output[slot], momentum * change[c])
                    weight[c] = before + moved
            else:
                for c in range(unit.first, unit.inner):
                    weight[c] = fma(stride, output[source[c]], weight[c])
                for c in range(unit.inner, unit.last):
                    before, slot = weight[c], source[c]
                    error[slot] = fma(before, delta, error[slot])
                    weight[c] = fma(stride, output[slot], before)

        if step % UPKEEP == UPKEEP - 1 and rule.backward:
            keep, pull = 1 - UPKEEP * rate * rule.decay, UPKEEP * rate * rule.shrinkage
            for c in range(len(source)):
                if momentum:  # Rounds off a fading change before it turns denormal, and slow.
                    change[c] = (change[c] + 1e-12) - 1e-12
                if source[c] and (rule.decay or rule.shrinkage):
                    weight[c] = keep * weight[c] - clip(weight[c], -pull, pull)
        for c in range(len(bounds)):
            weight[c] = clip(weight[c], bounds[c, 0], bounds[c, 1])
        for c in range(len(circuit.present)):
            weight[c] = only(circuit.present[c], weight[c])

        for c in range(len(probes.unrest)):
            if probes.by_signs:
                unrest[c] += if_less(weight[c] * (weight[c] - change[c]), 0.0, 1.0, 0.0)
            else:
                unrest[c] += absolute(change[c])
        for traced in range(trace.shape[1]):
            slot, lane = slots - trace.shape[1] + traced, probes.watched[step]
            trace[step, traced, 0] = circuit.output[slot, lane]
            trace[step, traced, 1] = circuit.error[slot, lane]

    # A saturated unit can hide an infinite weight. This turns its lane's TSSE into NaN.
    for unit in units:
        for c in range(unit.first, unit.last):
            tsse[unit.slot] += weight[c] * 0.0
