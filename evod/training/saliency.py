"""What a trained network's error says about the links that it has, and those that it lacks."""

import numpy as np

from evod.training.compiling import compiled
from evod.training.kernel import Circuit
from evod.values.arrays import Array, Doubles, Floats, Integers
from evod.values.trial import Weights

DAMPING = 1e-3
"""Added to the curvature, as a share of its mean, so that it can be inverted."""

EVENNESS = 0.1
"""How much a row counts on which a unit has no error, against the average row."""


def survey(circuit: Circuit, inputs: Floats, trace: Floats) -> Weights:
    """The guidance for breeding, from the `trace` of the hidden and output units on `inputs`.

    `slack` is, unit after unit, the inverse of the curvature of the error in that unit's weights.
    `wanted` lists absent links as (source, destination), the most promising first.
    """
    values = np.hstack([np.ones((len(inputs), 1), np.float32), inputs, trace[:, :, 0]])
    deltas = np.ascontiguousarray(trace[:, :, 1].T)
    slack = _slack(circuit.units, circuit.source, values, deltas)
    gains = _gains(circuit.units, circuit.source, values, deltas)
    flat = gains.ravel()
    best = np.argsort(-flat, kind="stable")[: len(circuit.source) // 2 + 8]
    units, slots = np.divmod(best[flat[best] > 0], gains.shape[1])
    wanted = np.stack([slots - 1, units + inputs.shape[1]], axis=1)
    return {"slack": slack, "wanted": wanted.astype(np.int32)}


@compiled
def _slack(units: Array, source: Integers, values: Floats, deltas: Floats) -> Floats:
    total = 0
    for unit in units:
        total += (np.int64(unit.last) - unit.first) ** 2
    slack, done = np.empty(total, np.float32), 0
    for u in range(len(units)):
        mine = source[units[u].first : units[u].last]
        size, floor = len(mine), 1e-12
        for delta in deltas[u]:
            floor += EVENNESS * delta * delta / len(values)
        curvature, x = np.zeros((size, size)), np.empty(size)
        for row in range(len(values)):
            for i in range(size):
                x[i] = values[row, mine[i]]
            for i in range(size):
                scaled = x[i] * (deltas[u, row] * deltas[u, row] + floor)
                for j in range(size):
                    curvature[i, j] += scaled * x[j]
        for i in range(size):
            curvature[i, i] += DAMPING * floor / EVENNESS * len(values)
        _invert(curvature)
        for entry in curvature.flat:
            slack[done] = entry
            done += 1
    return slack


@compiled
def _invert(matrix: Doubles) -> None:
    """Gauss-Jordan in place. A positive definite matrix needs no pivoting."""
    for k in range(len(matrix)):
        pivot, matrix[k, k] = matrix[k, k], 1.0
        for j in range(len(matrix)):
            matrix[k, j] /= pivot
        for i in range(len(matrix)):
            if i != k:
                factor, matrix[i, k] = matrix[i, k], 0.0
                for j in range(len(matrix)):
                    matrix[i, j] -= factor * matrix[k, j]


@compiled
def _gains(units: Array, source: Integers, values: Floats, deltas: Floats) -> Floats:
    """`[unit, slot]`: the squared gradient of each absent link, over its variance."""
    rows, slots = values.shape
    gains = np.zeros((len(units), slots), np.float32)
    first_output = slots - 1 - units[-1].target
    for u in range(len(units)):
        earlier = min(np.int64(units[u].slot), first_output)
        slope, spread = np.zeros(earlier, np.float32), np.zeros(earlier, np.float32)
        for row in range(rows):
            delta = deltas[u, row]
            for slot in range(earlier):
                pull = delta * values[row, slot]
                slope[slot] += pull
                spread[slot] += pull * pull
        for slot in range(earlier):
            gains[u, slot] = slope[slot] * slope[slot] / (spread[slot] + 1e-12)
        for c in range(units[u].first, units[u].last):
            gains[u, source[c]] = 0
    return gains
