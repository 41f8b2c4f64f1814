"""Lay networks out for the kernel, and give them their first weights."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from evod.core.arrays import Doubles, Floats, Integers
from evod.networks.network import Network
from evod.training import lanes
from evod.training.compiling import compiled
from evod.training.kernel import UNIT, Circuit

_FREE = (-math.inf, math.inf)
NO_BOUNDS = np.empty((0, 2), np.float32)


class Span(NamedTuple):
    """Where one network lies in a circuit."""

    connections: slice
    slots: slice


@lru_cache(maxsize=256)
def _wiring(network: Network) -> tuple[Integers, Integers]:
    """The rows of `UNIT`, and the sources, of a network that is alone in its circuit."""
    rows, first = [], 0
    for index, unit in enumerate(network.units):
        inner, last = first + bisect_left(unit.sources, network.inputs), first + len(unit.sources)
        rows.append(
            (1 + network.inputs + index, first, inner, last, max(index - network.hidden, -1))
        )
        first = last
    sources = [source + 1 for unit in network.units for source in unit.sources]
    return np.array(rows, np.int32), np.array(sources, np.uint32)


@compiled
def _place(units: Integers, source: Integers, inputs: int, slots: int, connections: int) -> None:
    """Move one network's wiring past the slots and connections of those before it."""
    for row in range(len(units)):
        units[row, 0] += slots
        for column in range(1, 4):
            units[row, column] += connections
    for c in range(len(source)):
        if source[c] > inputs:
            source[c] += slots


def assemble(networks: Sequence[Network]) -> tuple[Circuit, list[Span]]:
    """One circuit, with zero weights, in which `networks` share their inputs and nothing else.

    A small network keeps the processor waiting for one unit's result after another. Here the
    networks' units take turns, so that it has other work meanwhile. No bit of a result changes.
    """
    inputs = networks[0].inputs
    wirings = [_wiring(network) for network in networks]
    units = np.concatenate([rows for rows, _ in wirings])
    source = np.concatenate([sources for _, sources in wirings])
    spans: list[Span] = []
    turns: list[int] = []
    unit = connection = 0
    for rows, sources in wirings:
        mine = slice(connection, connection + len(sources))
        _place(units[unit : unit + len(rows)], source[mine], inputs, unit, connection)
        spans.append(Span(mine, slice(1 + inputs + unit, 1 + inputs + unit + len(rows))))
        turns += range(-len(rows), 0)
        unit, connection = unit + len(rows), mine.stop
    units = units.take(sorted(range(unit), key=turns.__getitem__), axis=0)

    used = np.bincount(source, minlength=1 + inputs)[1 : 1 + inputs].nonzero()[0].astype(np.uint32)
    slots = 1 + inputs + unit
    state = lanes.zeros(2 * connection + 4 * slots)
    weight, change = state[: 2 * connection].reshape(2, connection, lanes.WIDTH)
    output, spare, error, tsse = state[2 * connection :].reshape(4, slots, lanes.WIDTH)
    wiring = units.view(UNIT)[:, 0], source, used, _bounds(networks)
    return Circuit(*wiring, weight, change, output, spare, error, tsse), spans


def _bounds(networks: Sequence[Network]) -> Floats:
    units = [unit for network in networks for unit in network.units]
    if not any(unit.bounds for unit in units):
        return NO_BOUNDS
    pairs = [pair for unit in units for pair in unit.bounds or [_FREE] * len(unit.sources)]
    return np.array(pairs, np.float32)


@compiled
def randomise(weight: Floats, bounds: Floats, seed: np.uint64) -> None:
    """Make each weight uniform in +-0.5, by SplitMix64, mirrored into its bounds if it has any."""
    for c in range(len(weight)):
        for lane in range(lanes.WIDTH):
            seed += np.uint64(0x9E3779B97F4A7C15)
            bits = (seed ^ (seed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            value = (bits >> np.uint64(40)) / 2**24 - 0.5
            if len(bounds) and not bounds[c, 0] <= value <= bounds[c, 1]:
                value = min(max(-value, bounds[c, 0]), bounds[c, 1])
            weight[c, lane] = value


def lane_tsse(circuit: Circuit, span: Span) -> Doubles:
    """Each lane's TSSE; not finite where training diverged."""
    return np.add.reduce(circuit.tsse[span.slots], axis=0, dtype=np.float64)  # type: ignore[no-any-return]
