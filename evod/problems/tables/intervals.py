"""95% intervals for scores. `groups` is the number of groups of tied rows, or None for none."""

import math

import numpy as np

from evod.core.arrays import Doubles, Integers

Z = 1.96
MOST_GROWTH = 2.5
"""About how much a steady drift's squared error grows, from the last fifth to the next."""
_STUDENT = {1: 12.71, 2: 4.30}


def reach(groups: int | None) -> float:
    """The standard errors on each side of an interval: Student's t, by Fisher's series."""
    if groups is None:
        return Z
    free = max(groups - 1, 1)
    return _STUDENT.get(free, Z + 2.372 / free + 2.822 / free**2 + 2.556 / free**3 + 1.59 / free**4)


def error_of_mean(values: Doubles, groups: Integers | None) -> float:
    """Here `groups` has each row's. A group's rows may err together, so their sum is one draw."""
    values = values - values.mean()
    sums = values if groups is None else np.bincount(groups, values)[np.unique(groups)]
    return math.sqrt(float((sums * sums).sum()) * len(sums) / max(len(sums) - 1, 1)) / len(values)


def of_share(share: float, error: float, rows: float, groups: int | None) -> tuple[float, float]:
    """Wilson's interval, which stays wide when few rows are all right.

    Tied rows count as the independent ones that would give the same `error` (Korn and Graubard).
    """
    if groups is not None:
        rows = min(rows, share * (1 - share) / error**2) if error > 1e-9 else rows
        rows = max(rows * (Z / reach(groups)) ** 2, 1) if groups > 1 else 1
    center = share * rows + Z * Z / 2
    margin = Z * math.sqrt(max(share * (1 - share), 0) * rows + Z * Z / 4)
    low, high = (center - margin) / (rows + Z * Z), (center + margin) / (rows + Z * Z)
    return max(min(low, share), 0.0), min(max(high, share), 1.0)


def balanced_rows(found: Integers, counts: Integers) -> float:
    """The rows on which a plain accuracy would be as uncertain as this mean of recalls."""
    recalls = (found + 1) / (counts + 2)
    variance = (recalls * (1 - recalls) / counts).sum() / len(counts) ** 2
    return float(recalls.mean() * (1 - recalls.mean()) / variance)


def of_r2(r2: float, error: float, rows: int, groups: int | None) -> tuple[float, float]:
    """On the logarithm of 1 - R², so that it never passes 1."""
    unexplained = 1 - r2
    # A row or two, or a single group, show no spread.
    relative = max(error / (unexplained or 1.0), 2 / rows, 0.2 if groups == 1 else 0)
    factor = math.exp(min(reach(groups) * relative, 10))
    return 1 - unexplained * factor, 1 - unexplained / factor


def for_later_rows(
    interval: tuple[float, float], score: float, validation: float
) -> tuple[float, float]:
    """Widened by the drift that shows between the search rows' `validation` and the latest rows.

    Rows to come are further still from what was learnt, so their error may grow by that factor
    again. Or the latest rows were a bad spell, and it falls back.
    """
    low, high = interval
    growth = min(max((1 - score) / max(1 - validation, 1e-9), 1), MOST_GROWTH)
    return 1 - (1 - low) * growth, max(high, validation)
