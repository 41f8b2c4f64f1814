"""The kernel for tables: one network, a row in each lane, and Adam (Kingma and Ba 2015).

Rows are kept in blocks of sixteen, and a batch is four blocks. A slot's values for a batch are
therefore four vectors in a row, which is enough independent work to keep the processor busy.
"""

from typing import NamedTuple

import numpy as np

from evod.core.arrays import Array, Floats, Integers
from evod.training.activations import LINEAR, SOFTMAX, activate, derivative
from evod.training.compiling import compiled, inlined
from evod.training.lanes import (
    WIDTH,
    Lanes,
    clip,
    exp,
    fma,
    if_less,
    splat,
    sqrt,
    totals,
    vectors,
    zeros,
)

BLOCKS = 4
BATCH = BLOCKS * WIDTH

HEAVIEST = 256.0
"""The limit of a weight."""

DOUBT = 0.01
"""Added to the variance of a probability, so that what makes a network sure still counts."""

NOISE_BLOCKS = 256
"""Noise is read from a random place in a table of this many vectors."""

_NOISE = zeros(NOISE_BLOCKS)
_NOISE[:] = np.random.default_rng(0).random((3, *_NOISE.shape), np.float32).sum(axis=0) * 2 - 3


class Graph(NamedTuple):
    """A network with weights. Slot 0 is the bias; the inputs, hidden units and outputs follow."""

    inputs: int
    outputs: int
    activation: Integers
    """For each hidden and output unit, as int32: an index into `ACTIVATIONS`."""
    source: Integers
    """The slot that each link reads, as int32. Links are sorted by `unit`, then by this."""
    unit: Integers
    """The slot that each link feeds."""
    weight: Floats

    @property
    def size(self) -> int:
        return len(self.source)

    @property
    def first_unit(self) -> int:
        return 1 + self.inputs

    @property
    def first_output(self) -> int:
        return self.slots - self.outputs

    @property
    def slots(self) -> int:
        return 1 + self.inputs + len(self.activation)


class Rule(NamedTuple):
    """How weights change."""

    rates: Array
    """Each link's top rate."""
    penalties: Array
    """Each link's L1 penalty."""
    momentum: float = 0.9
    noise: float = 0.0
    """The deviation of the noise that is added to the inputs."""
    limits: Floats | None = None
    """`[(least, greatest), link]`."""


class _Circuit(NamedTuple):
    """A graph as the kernel walks it. `reads` and `feeds` count in vectors, four to a slot."""

    inputs: int
    outputs: int
    activation: Integers
    used: Integers
    """The inputs that any link reads."""
    starts: Integers
    """Unit `u` has the links `starts[u]..starts[u + 1]`."""
    reads: Integers
    back_starts: Integers
    """The same for the links that leave it, which are listed in `back_links` and `feeds`."""
    back_links: Integers
    feeds: Integers
    weight: Floats
    value: Floats
    delta: Floats


def pack(inputs: Floats, targets: Floats, weights: Floats) -> Floats:
    """Rows as `[block, column, lane]`: the inputs, the targets and last the row's weight.

    The last block is filled up with rows of weight 0.
    """
    whole, rest = divmod(len(inputs), WIDTH)
    blocks, column = zeros(whole + bool(rest), inputs.shape[1] + targets.shape[1] + 1), 0
    for part in inputs, targets, weights[:, None]:
        width = part.shape[1]
        place = blocks[:, column : column + width].transpose(0, 2, 1)
        place[:whole] = part[: whole * WIDTH].reshape(whole, WIDTH, width)
        place[whole:, :rest] = part[whole * WIDTH :]
        column += width
    return blocks


def descend(graph: Graph, blocks: Floats, order: Integers, rule: Rule) -> Graph:
    """Learn from the blocks in that order, at a rate that rises briefly and then falls to 0.

    The error is cross-entropy, or squared error for a linear output.
    """
    rates, penalties, momentum, noise, limits = rule
    circuit = _circuit(graph)
    state = zeros(6 + WIDTH, len(circuit.weight) // WIDTH).reshape(6 + WIDTH, -1)
    state[0, : graph.size], state[1, : graph.size] = rates, penalties * BATCH
    state[2], state[3] = -HEAVIEST, HEAVIEST
    if limits is not None:
        state[2:4, : graph.size] = limits.clip(-HEAVIEST, HEAVIEST)
    _descend(circuit, blocks, order.astype(np.uint32), state, momentum, _NOISE, noise)
    return graph._replace(weight=circuit.weight[: graph.size])


def answers(graph: Graph, blocks: Floats, order: Integers) -> Floats:
    """The outputs for those blocks, `[output, row]`."""
    return _traced(graph, blocks, order, graph.outputs, 0, False)[0]


def trace(graph: Graph, blocks: Floats, order: Integers, probe: bool) -> tuple[Floats, Floats]:
    """The values, `[slot, row]`, and the deltas, `[unit, row]`.

    With `probe` the deltas are those of random targets, so their squares show how much a unit
    matters to each row. The true ones vanish where a network is sure and right.
    """
    return _traced(graph, blocks, order, graph.slots, len(graph.activation), probe)


def _traced(
    graph: Graph, blocks: Floats, order: Integers, slots: int, units: int, probe: bool
) -> tuple[Floats, Floats]:
    circuit, rows = _circuit(graph), len(order) * WIDTH
    if slots > graph.outputs:
        circuit = circuit._replace(used=np.arange(graph.inputs, dtype=np.uint32))
    values, deltas = zeros(slots, len(order)), zeros(units, len(order))
    padded = np.resize(order, len(order) + -len(order) % BLOCKS).astype(np.uint32)
    _trace(circuit, blocks, padded, values, deltas, _NOISE, probe)
    return values.reshape(slots, rows), deltas.reshape(units, rows)


def _circuit(graph: Graph) -> _Circuit:
    weight = zeros(graph.size // WIDTH + 1).reshape(-1)
    weight[: graph.size] = graph.weight
    value, delta = zeros(2, graph.slots * BLOCKS)
    value[:BLOCKS] = 1
    wiring = _wiring(graph.source, graph.unit, graph.first_unit, graph.slots)
    return _Circuit(graph.inputs, graph.outputs, graph.activation, *wiring, weight, value, delta)


@compiled
def _wiring(
    source: Integers, unit: Integers, first_unit: int, slots: int
) -> tuple[Integers, Integers, Integers, Integers, Integers, Integers]:
    """The fields of a circuit from `used` to `feeds`, by a counting sort."""
    starts, ends = np.zeros(slots + 1, np.uint32), np.zeros(slots + 2, np.uint32)
    for link in range(len(source)):
        starts[unit[link] + 1] += 1
        ends[source[link] + 2] += 1
    used, count = np.empty(first_unit, np.uint32), 0
    for slot in range(1, slots + 1):
        if slot < first_unit and ends[slot + 2]:
            used[count], count = slot - 1, count + 1
        starts[slot] += starts[slot - 1]
        ends[slot + 1] += ends[slot]
    reads = np.empty(len(source), np.uint32)
    back_links, feeds = np.empty_like(reads), np.empty_like(reads)
    for link in range(len(source)):
        place = ends[source[link] + 1]
        ends[source[link] + 1] += 1
        reads[link], back_links[place] = source[link] * BLOCKS, link
        feeds[place] = unit[link] * BLOCKS
    return used[:count], starts[first_unit:], reads, ends[first_unit:], back_links, feeds


@inlined
def _add(sums: Lanes, weight: float, items: Lanes, at: int) -> Lanes:
    """`sums` plus `weight` times the four vectors from `items[at]`."""
    a, b, c, d = sums
    return (
        fma(weight, items[at], a),
        fma(weight, items[at + 1], b),
        fma(weight, items[at + 2], c),
        fma(weight, items[at + 3], d),
    )


@inlined
def _forward(
    circuit: _Circuit, blocks: Floats, order: Integers, step: int, table: Floats, noise: float
) -> None:
    value, rows, jitter = vectors(circuit.value), vectors(blocks), vectors(table)
    starts, reads, weight = circuit.starts, circuit.reads, circuit.weight
    for q in range(BLOCKS):
        block = order[np.uint64(step * BLOCKS + q)]
        row, shift = block * blocks.shape[1], (step * BLOCKS + q) * 37 + block
        for column in circuit.used:
            shake = jitter[(shift + column) & (NOISE_BLOCKS - 1)]
            value[(1 + column) * BLOCKS + q] = fma(noise, shake, rows[row + column])

    at, zero = (1 + circuit.inputs) * BLOCKS, splat(0.0)
    for u in range(len(circuit.activation)):
        net = zero, zero, zero, zero
        for link in range(starts[u], starts[u + 1]):
            net = _add(net, weight[link], value, reads[link])
        value[at], value[at + 1], value[at + 2], value[at + 3] = net
        for q in range(at, at + BLOCKS):
            value[q] = activate(value[q], circuit.activation[u])
        at += BLOCKS
    if circuit.activation[-1] == SOFTMAX:
        for q in range(BLOCKS):
            _softmax(value, at - circuit.outputs * BLOCKS + q, at)


@inlined
def _softmax(value: Lanes, first: int, last: int) -> None:
    top, total = value[first], splat(0.0)
    for at in range(first, last, BLOCKS):
        top = if_less(top, value[at], value[at], top)
    for at in range(first, last, BLOCKS):
        value[at] = exp(value[at] - top, 1.0)
        total += value[at]
    share = 1.0 / total
    for at in range(first, last, BLOCKS):
        value[at] *= share


@inlined
def _misses(circuit: _Circuit, blocks: Floats, order: Integers, step: int) -> None:
    """Set the deltas of the outputs."""
    value, delta, rows = vectors(circuit.value), vectors(circuit.delta), vectors(blocks)
    first = len(circuit.value) - circuit.outputs * BLOCKS
    for q in range(BLOCKS):
        row = order[np.uint64(step * BLOCKS + q)] * blocks.shape[1] + circuit.inputs
        for output in range(circuit.outputs):
            at = first + output * BLOCKS + q
            delta[at] = (rows[row + output] - value[at]) * rows[row + circuit.outputs]


@inlined
def _backward(circuit: _Circuit) -> None:
    """Set the deltas of the hidden units."""
    value, delta, zero = vectors(circuit.value), vectors(circuit.delta), splat(0.0)
    starts, links, weight = circuit.back_starts, circuit.back_links, circuit.weight
    for later in range(len(circuit.activation) - circuit.outputs, 0, -1):
        u, at = np.uint64(later - 1), (circuit.inputs + later) * BLOCKS
        error = zero, zero, zero, zero
        for n in range(starts[u], starts[u + np.uint64(1)]):
            error = _add(error, weight[links[n]], delta, circuit.feeds[n])
        delta[at], delta[at + 1], delta[at + 2], delta[at + 3] = error
        for q in range(at, at + BLOCKS):
            delta[q] *= derivative(value[q], circuit.activation[u])


@compiled
def _descend(
    circuit: _Circuit,
    blocks: Floats,
    order: Integers,
    state: Floats,
    momentum: float,
    table: Floats,
    noise: float,
) -> None:
    value, delta, weight = vectors(circuit.value), vectors(circuit.delta), vectors(circuit.weight)
    rates, penalties = vectors(state[0]), vectors(state[1])
    least, greatest = vectors(state[2]), vectors(state[3])
    mean, square, pulls = vectors(state[4]), vectors(state[5]), vectors(state[6:])
    starts, reads, steps, unseen = circuit.starts, circuit.reads, len(order) // BLOCKS, 1.0
    for step in range(steps):
        _forward(circuit, blocks, order, step, table, noise)
        _misses(circuit, blocks, order, step)
        _backward(circuit)
        at = (1 + circuit.inputs) * BLOCKS
        for u in range(len(circuit.activation)):
            a, b, c, d = delta[at], delta[at + 1], delta[at + 2], delta[at + 3]
            for link in range(starts[u], starts[u + 1]):
                s = reads[link]
                half = fma(b, value[s + 1], a * value[s])
                pulls[link] = fma(d, value[s + 3], fma(c, value[s + 2], half))
            at += BLOCKS

        unseen = max(0.99 * unseen, 1e-9)
        pace = min(10.0 * (step + 1), steps - step) / steps * np.sqrt(1 - unseen)
        for n in range(len(circuit.weight) // WIDTH):
            # The tiny terms keep the averages out of the slow denormal range.
            pull = totals(pulls, n * WIDTH) - penalties[n] * clip(weight[n] * 32.0, -1.0, 1.0)
            mean[n] = fma(1 - momentum, pull + 1e-12, momentum * mean[n])
            square[n] = fma(0.01, fma(pull, pull, 1e-6), 0.99 * square[n])
            moved = fma(pace * rates[n], mean[n] / sqrt(square[n]), weight[n])
            weight[n] = clip(moved, least[n], greatest[n])


@compiled
def _trace(
    circuit: _Circuit,
    blocks: Floats,
    order: Integers,
    values: Floats,
    deltas: Floats,
    table: Floats,
    probe: bool,
) -> None:
    value, delta, rows = vectors(circuit.value), vectors(circuit.delta), vectors(blocks)
    count, end, draws = values.shape[1], len(circuit.value), vectors(table)
    for step in range(len(order) // BLOCKS):
        _forward(circuit, blocks, order, step, table, 0.0)
        if len(deltas):
            _misses(circuit, blocks, order, step)
            for n in range(circuit.outputs * BLOCKS * probe):
                block, at = step * BLOCKS + n % BLOCKS, end - circuit.outputs * BLOCKS + n
                doubt = splat(1.0)
                if circuit.activation[-1] != LINEAR:
                    doubt = value[at] * (1.0 - value[at]) + DOUBT / circuit.outputs
                size = sqrt(doubt * rows[(order[block] + 1) * blocks.shape[1] - 1])
                draw = draws[(block * 37 + n // BLOCKS) & (NOISE_BLOCKS - 1)]
                delta[at] = if_less(draw, 0.0, 0.0 - size, size)
            _backward(circuit)
        for kept, batch in (values, value), (deltas, delta):
            into, first = vectors(kept), end - len(kept) * BLOCKS
            for slot in range(len(kept)):
                for q in range(min(BLOCKS, count - step * BLOCKS)):
                    into[slot * count + step * BLOCKS + q] = batch[first + slot * BLOCKS + q]
