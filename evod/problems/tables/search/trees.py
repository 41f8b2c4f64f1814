"""Boosted trees and extremely randomised trees, for the teacher.

No tree is kept: the rows to be answered are sorted down each tree as it grows. One tree serves
all outputs. Each node is split for one of them, and each leaf has a value for all.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evod.core.arrays import Array, Doubles, Floats, Integers
from evod.networks.task import Kind
from evod.problems.tables.search.rows import FEW_VALUES, Rows
from evod.training.compiling import compiled, inlined

WORK = 18_000_000
"""About the most cells that one level of all the trees of one model may read."""

PATIENCE, ROUND = 3, 10
"""Boosting ends after so many rounds, of so many trees, that gain nothing on held-out rows."""

RATE, DEPTH = 0.1, 6
"""Of boosting. Few trees get a higher rate, and few rows less depth."""

MOST_THRESHOLDS = 96


class Shape(NamedTuple):
    depth: int
    leaf: int
    """The fewest rows in a leaf."""
    tries: int
    """How many inputs a node tries."""
    random: bool
    """Whether each is cut at random, rather than at its best place."""
    damping: float
    rate: float


class Thresholds(NamedTuple):
    inputs: Integers
    cuts: Floats
    slopes: Floats
    """Of a tanh that takes about a twentieth of the rows to turn."""

    def best(self, count: int) -> "Thresholds":
        return Thresholds(self.inputs[:count], self.cuts[:count], self.slopes[:count])


class _Side(NamedTuple):
    """Rows that go down a tree."""

    bins: Array
    """`[input, row]`."""
    rows: Integers
    sums: Floats
    """`[row, output]`: the sum of the leaves so far."""


class Trees:
    """Models of `real` without each part, which answer for `asked`. Those begin with `real`."""

    def __init__(self, kind: Kind, real: Rows, asked: Floats) -> None:
        self._kind, self._real = kind, real
        count = min(max(2 * math.isqrt(real.count), 32), 255)
        ordered = np.sort(real.inputs, axis=0)
        self.cuts = np.full((asked.shape[1], count), np.inf, np.float32)
        """`[input, bin]`: the top of each bin."""
        self._bins: Array = np.empty(asked.shape[::-1], np.uint8)
        for column, values in enumerate(ordered.T):
            above = values.searchsorted(values[np.arange(1, count) * real.count // count], "right")
            above = np.unique(np.append(above, values.searchsorted(values[-1])))
            above = above[(above > 0) & (above < real.count)][: count - 1]
            cuts = self.cuts[column, : len(above)] = (values[above - 1] + values[above]) / 2
            self._bins[column] = cuts.searchsorted(asked[:, column])
        self.gains = np.zeros((len(real.parts), *self.cuts.shape))
        """`[part, input, bin]`: what boosting gained by cutting there."""

    def boosted(self, rng: Generator) -> Floats:
        """`[part, row, output]`, by Friedman's gradient boosting."""
        real, (inputs, _) = self._real, self._bins.shape
        outputs, tries = real.targets.shape[1], min(max(inputs // 3, min(inputs, 4)), 64)
        trees = min(WORK // self._cost(tries), 400)
        rate = min(max(RATE, 25 / (trees + 1)), 0.5)
        depth = min(max(real.count.bit_length() - 6, 3), DEPTH) + (outputs > 2)
        shape = Shape(depth, 4, tries, False, 1.0, rate)
        sums = np.zeros((len(real.parts), self._bins.shape[1], outputs), np.float32)
        held = real.part, np.arange(real.count)
        best, least, waited = sums, math.inf, 0
        for _ in range(max(trees // ROUND, 1)):
            for part in real.parts:
                self._grow(part, sums[part], ROUND, shape, self.gains[part], rng)
            misses = _answers(sums[held], self._kind != "regression") - real.targets
            loss = ((misses * misses).sum(axis=1) * real.weights).sum()
            waited += 1
            if loss < least:
                best, least, waited = sums.copy(), loss, 0
            if waited == PATIENCE:
                break
        return _answers(best.reshape(-1, outputs), self._kind != "regression").reshape(best.shape)

    def randomised(self, rng: Generator) -> Floats:
        """`[part, row, output]`, by extremely randomised trees (Geurts et al. 2006)."""
        inputs, asked = self._bins.shape
        tries = min(max(inputs // 3, min(inputs, 4)), 32)
        trees = min(max(WORK // 6 // self._cost(tries), 2), 48)
        shape = Shape(30, 1 + (self._kind == "regression"), tries, True, 0.0, 1 / trees)
        real = self._real
        sums = np.zeros((len(real.parts), asked, real.targets.shape[1]), np.float32)
        for part in real.parts:
            self._grow(part, sums[part], trees, shape, self.gains[part].copy(), rng)
        return sums

    def thresholds(self, part: int | None) -> Thresholds:
        """Those from which boosting gained most, the best first; without one part, or with all."""
        tops = np.isfinite(self.cuts).sum(axis=1) - 1
        gains = (self.gains.sum(axis=0) if part is None else self.gains[part]) * (tops > 0)[:, None]
        # Cuts in neighbouring bins are one threshold, which has the gain of them all.
        left, right = (
            np.pad(gains, ((0, 0), (1, 0)))[:, :-1],
            np.pad(gains, ((0, 0), (0, 1)))[:, 1:],
        )
        is_peak = (gains > left) & (gains >= right)
        gains = np.where(tops[:, None] < FEW_VALUES - 2, gains, is_peak * (left + gains + right))
        best = np.argsort(-gains, axis=None, stable=True)[:MOST_THRESHOLDS]
        inputs, bins = np.divmod(best[gains.flat[best] > 0], gains.shape[1])
        reach = np.maximum(tops[inputs] // 40, 1)
        low, high = (
            self.cuts[inputs, (bins + side).clip(0, tops[inputs])] for side in (-reach, reach)
        )
        return Thresholds(inputs, self.cuts[inputs, bins], 4 / np.maximum(high - low, 0.1))

    def _cost(self, tries: int) -> int:
        outputs: int = self._real.targets.shape[1]
        return self._real.count * (tries + outputs) + int(self._bins.shape[1]) * (3 + outputs) // 4

    def _grow(
        self, part: int, sums: Floats, trees: int, shape: Shape, gains: Doubles, rng: Generator
    ) -> None:
        real, seen = self._real, self._real.without(part)
        unseen = np.append(real.within(part), np.arange(real.count, len(sums)))
        sides = [_Side(self._bins, rows.astype(np.uint32), sums) for rows in (seen, unseen)]
        pulls = np.stack([real.targets * real.weights[:, None]] * 2, axis=2)
        pulls[:, :, 1] = real.weights[:, None]
        for seed in rng.integers(2**63, size=trees, dtype=np.uint64):
            if not shape.random:
                _pulls(real.targets, real.weights, sums, self._kind != "regression", pulls)
            _tree(sides[0], sides[1], pulls, shape, gains, seed)


@compiled
def _answers(sums: Floats, are_classes: bool) -> Floats:
    """Probabilities from logits. A power stands in for `exp`, whose last bit may vary."""
    answers = sums.copy()
    for row in answers[: len(answers) * are_classes]:
        top = max(row.max(), 0.0) if len(row) == 1 else row.max()
        total = _exp(-top) if len(row) == 1 else 0.0
        for k in range(len(row)):
            row[k] = _exp(row[k] - top)
            total += row[k]
        for k in range(len(row)):
            row[k] /= total
    return answers


@inlined
def _exp(x: float) -> float:
    power = 1 + max(x, -16.0) / 64
    for _ in range(6):
        power *= power
    return power


@compiled
def _pulls(targets: Floats, weights: Floats, sums: Floats, are_classes: bool, into: Floats) -> None:
    """`[row, output, (gradient, curvature)]`."""
    answers = _answers(sums[: len(targets)], are_classes)
    for row in range(len(targets)):
        for k in range(targets.shape[1]):
            p = answers[row, k]
            into[row, k, 0] = weights[row] * (targets[row, k] - p)
            into[row, k, 1] = weights[row] * (p * (1 - p) + 1e-3 if are_classes else 1.0)


@inlined
def _draw(state: Integers, count: int) -> int:
    """A number below `count`, by Knuth's linear congruence."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(((state[0] >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))  # type: ignore[return-value]


@inlined
def _partition(rows: Integers, bins: Array, cut: int) -> int:
    """Move the rows up to that bin to the front, and count them."""
    count = np.uint64(0)
    for n in range(len(rows)):
        row = rows[n]
        rows[n] = rows[count]
        rows[count] = row
        count += np.uint64(bins[row] <= cut)
    return np.int64(count)  # type: ignore[return-value]


@compiled
def _tree(
    seen: _Side, unseen: _Side, pulls: Floats, shape: Shape, gains: Doubles, seed: np.uint64
) -> None:
    """Grow one tree on the rows `seen`, and add its leaves to the sums of both sides."""
    state, outputs = np.full(1, seed), pulls.shape[1]
    local, counts = np.empty((len(seen.rows), 2), np.float32), np.empty((256, 2), np.float32)
    leaf = np.empty(outputs, np.float32)
    nodes = [(0, len(seen.rows), 0, len(unseen.rows), 0)]
    while nodes:
        first, last, start, end, depth = nodes.pop()
        rows, others = seen.rows[first:last], unseen.rows[start:end]
        if depth < shape.depth and len(rows) >= 2 * shape.leaf:
            output, most = 0, 0.0  # The output that a few of the rows pull at hardest.
            for _ in range(4 * (outputs > 1)):
                row = rows[_draw(state, len(rows))]
                for k in range(outputs):
                    if abs(pulls[row, k, 0]) > most:
                        output, most = k, abs(pulls[row, k, 0])
            for n in range(len(rows)):
                local[n, 0], local[n, 1] = pulls[rows[n], output, 0], pulls[rows[n], output, 1]
            gain, column, cut = _split(seen.bins, rows, local, counts, gains.shape[1], shape, state)
            middle = _partition(rows, seen.bins[column], cut) if gain > 1e-4 else 0
            if shape.leaf <= middle <= len(rows) - shape.leaf:
                gains[column, cut] += gain
                half = start + _partition(others, unseen.bins[column], cut)
                nodes.append((first, first + middle, start, half, depth + 1))
                nodes.append((first + middle, last, half, end, depth + 1))
                continue
        for k in range(outputs):
            slope, curve = 0.0, shape.damping + 1e-9
            for row in rows:
                slope, curve = slope + pulls[row, k, 0], curve + pulls[row, k, 1]
            leaf[k] = shape.rate * min(max(slope / curve, -6.0), 6.0)
        for side in rows, others:
            for row in side:
                for k in range(outputs):
                    seen.sums[row, k] += leaf[k]


@inlined
def _split(
    bins: Array,
    rows: Integers,
    pulls: Floats,
    counts: Floats,
    width: int,
    shape: Shape,
    state: Integers,
) -> tuple[float, int, int]:
    """The gain, the input and the bin of the best cut that is tried."""
    slope = curve = 0.0
    for n in range(len(rows)):
        slope, curve = slope + pulls[n, 0], curve + pulls[n, 1]
    best, damping, least = (0.0, 0, 0), shape.damping + 1e-9, shape.leaf * curve / len(rows) / 2
    before = slope * slope / (curve + damping)
    for _ in range(shape.tries):
        column = _draw(state, len(bins))
        if shape.random:
            one = np.int64(bins[column, rows[_draw(state, len(rows))]])
            other = np.int64(bins[column, rows[_draw(state, len(rows))]])
            low = max(int(one + other - 1) // 2, 0)
            high, a, b = low + 1, np.float32(0), np.float32(0)
            for n in range(len(rows)):
                is_left = np.float32(bins[column, rows[n]] <= low)
                a, b = a + is_left * pulls[n, 0], b + is_left * pulls[n, 1]
            counts[low, 0], counts[low, 1] = a, b
        else:
            low, high = 0, width
            counts[:width] = 0
            for n in range(len(rows)):
                cell = bins[column, rows[n]]
                counts[cell, 0] += pulls[n, 0]
                counts[cell, 1] += pulls[n, 1]
        left = weight = 0.0
        for cut in range(low, high):
            if counts[cut, 1] > 0:
                left, weight = left + counts[cut, 0], weight + counts[cut, 1]
                right, rest = slope - left, curve - weight
                gain = left * left / (weight + damping) + right * right / (rest + damping) - before
                if gain > best[0] and min(weight, rest) >= least:
                    best = gain, column, cut
    return best
