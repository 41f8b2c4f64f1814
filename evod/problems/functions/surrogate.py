"""A guess at a child's rank before it is evaluated: kernel ridge regression on all who were.

Its guesses decide a history, so it uses no BLAS and no function but the square root, and every
processor gives the same bits.
"""

import math
from collections.abc import Sequence

import numpy as np

from evod.core.arrays import Doubles

LIKENESS = 0.6
"""Of two genotypes that differ in one category."""

SCALE = 0.3
"""Numbers count as half alike at this distance, as a share of their ranges, times the square root
of how many there are."""

NOISE = 0.05
"""The variance of an evaluation, as a share of that between genotypes."""


class Surrogate:
    def __init__(self, axes: Sequence[bool], curiosity: float, capacity: int) -> None:
        """For `axes` and `curiosity`, see `FullGenome`."""
        self._is_category, self._curiosity = np.array(axes), curiosity
        self._width = SCALE * SCALE * max(int((~self._is_category).sum()), 1)
        self._likeness = np.cumprod([1.0, *[LIKENESS] * len(axes)])
        self._points = np.empty((capacity, len(axes)))
        self._whitening = np.zeros((capacity, capacity))
        """The inverse of the Cholesky factor of the points' kernel matrix."""
        self.count = 0

    def _kernel(self, points: Doubles) -> Doubles:
        """`[point, known point]`."""
        squares = np.zeros((len(points), self.count))
        changes = np.zeros(squares.shape, np.intp)
        for axis, is_category in enumerate(self._is_category):
            gaps = points[:, axis, None] - self._points[: self.count, axis]
            if is_category:
                changes += gaps != 0
            else:
                squares += gaps * gaps
        return np.asarray(self._likeness[changes] / (1 + squares / self._width))

    def _whitened(self, vector: Doubles) -> Doubles:
        return np.asarray((self._whitening[: self.count, : self.count] * vector).sum(axis=1))

    def _unwhitened(self, vector: Doubles) -> Doubles:
        known = self._whitening[: self.count, : self.count]
        return np.asarray((known * vector[:, None]).sum(axis=0))

    def add(self, point: Sequence[float]) -> None:
        n, self._points[self.count] = self.count, point
        row = self._whitened(self._kernel(self._points[n : n + 1])[0])
        pivot = math.sqrt(max(1 + NOISE - float((row * row).sum()), NOISE))
        self._whitening[n, :n], self._whitening[n, n] = self._unwhitened(row) / -pivot, 1 / pivot
        self.count += 1

    def most_promising(self, points: Sequence[Sequence[float]], losses: Sequence[float]) -> int:
        """The index of one of `points`. `losses` are those of the points that were added."""
        ordered = np.sort(losses)
        ranks = (ordered.searchsorted(losses) + ordered.searchsorted(losses, "right")) / 2
        targets = np.sqrt(ranks)  # Differences among the best matter most.
        targets -= targets.sum() / len(targets)
        spread = math.sqrt(float((targets * targets).sum()) / len(targets))
        kernel = self._kernel(np.array(points, np.float64))
        guesses = (kernel * self._unwhitened(self._whitened(targets))).sum(axis=1)
        nearest = kernel.max(axis=1)
        doubt = spread * np.sqrt(1 - nearest * nearest)
        return int((guesses - self._curiosity * doubt).argmin())
