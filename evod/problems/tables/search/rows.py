"""Rows to learn from: a table's own, and synthetic ones that are mixed from near neighbours."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from evod.core.arrays import Floats, Integers
from evod.networks.task import FOLDS, Task
from evod.training.compiling import compiled
from evod.training.minibatch import pack

SMALL_TABLES = range(100, 2001)
"""For cross-validation the folds are joined into four parts. With this many rows there are eight:
each row counts there, and twice the work is still little."""

FEW_VALUES = 32
"""An input with up to this many values takes no value in between."""

CANDIDATES = 40
"""A row's neighbour is the nearest of this many others."""

SPREAD = 0.6
"""A row moves up to half of the way to its neighbour, and each measurement up to this much more or
less. A wider spread makes small networks spend their links where no real row lies."""

SWAP = 0.3
"""The chance that any other column takes the neighbour's value."""


@dataclass(frozen=True, eq=False)
class Rows:
    inputs: Floats
    targets: Floats
    weights: Floats
    """Rare classes weigh more."""
    folds: Integers
    groups: Integers
    """Rows that are tied together have one number."""
    part: Integers

    @property
    def parts(self) -> range:
        """A table with very few groups has fewer than usual."""
        return range(self.part.max() + 1)

    @property
    def count(self) -> int:
        return len(self.folds)

    def take(self, chosen: Integers) -> "Rows":
        return Rows(**{name: values[chosen] for name, values in vars(self).items()})

    def within(self, part: int) -> Integers:
        return np.flatnonzero(self.part == part)

    def without(self, part: int) -> Integers:
        return np.flatnonzero(self.part != part)

    def blocks(self) -> Floats:
        return pack(self.inputs, self.targets, self.weights / self.weights.mean())


def real_rows(task: Task, rng: Generator) -> Rows:
    """The task's rows, shuffled, so that any stretch of them is a fair sample."""
    assert task.folds is not None
    count = len(task.inputs)
    weights = np.ones(count) if task.repeats is None else task.repeats
    folds = task.folds if task.folds.any() else np.arange(count) % FOLDS
    groups = np.arange(count) if task.groups is None else task.groups
    part = folds % (8 if count in SMALL_TABLES else 4)
    rows = Rows(task.inputs, task.targets, weights.astype(np.float32), folds, groups, part)
    return rows.take(rng.permutation(count))


def synthetic_rows(real: Rows, columns: Integers, count: int, rng: Generator) -> Rows:
    """New rows for a teacher to label, after MUNGE (Bucila, Caruana and Niculescu-Mizil 2006).

    Each starts from a real row, whose fold it keeps. A column of measurements moves a random way
    towards or away from a neighbour's value; any other column is the row's or the neighbour's.
    """
    totals = real.weights.cumsum(dtype=np.float64)
    bases = rng.permutation(totals.searchsorted((np.arange(count) + 0.5) / count * totals[-1]))
    others = rng.integers(real.count, size=(count, CANDIDATES), dtype=np.int32)
    neighbours = _nearest(real.inputs, bases, others)
    ordered = np.sort(real.inputs[:2000], axis=0)
    is_smooth = (ordered[1:] != ordered[:-1]).sum(axis=0) >= FEW_VALUES
    draws = rng.random((count, columns.max() + 1), np.float32)[:, columns]
    along = rng.random((count, 1), np.float32) / 2
    shares = np.where(is_smooth, along + SPREAD * (2 * draws - 1), draws < SWAP).astype(np.float32)
    start = real.take(bases)
    inputs = start.inputs + shares * (real.inputs[neighbours] - start.inputs)
    inputs = inputs.clip(real.inputs.min(axis=0), real.inputs.max(axis=0))
    return replace(start, inputs=inputs, weights=np.ones(count, np.float32))


@compiled
def _nearest(inputs: Floats, rows: Integers, others: Integers) -> Integers:
    """For each row, the nearest of its `others` that differs from it, by up to 64 inputs."""
    nearest, stride = rows.copy(), (inputs.shape[1] + 63) // 64
    for n in range(len(rows)):
        least, row = np.float32(np.inf), inputs[rows[n]]
        for other in others[n]:
            distance = np.float32(0)
            for column in range(np.uint64(0), np.uint64(len(row)), np.uint64(stride)):
                distance += abs(row[column] - inputs[other, column])
            if 0 < distance < least:
                least, nearest[n] = distance, other
    return nearest
