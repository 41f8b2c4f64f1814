"""Squashing a column's long tail.

Standardised as it is, a column of prices or counts has nearly all its values in a sliver near 0,
and one mistyped value flattens the rest. The cure is the modulus transformation (John and Draper
1980) with the power 1/8. That is close to a logarithm, but three square roots give the same bits
on every processor.
"""

import numpy as np

from evod.core.arrays import Doubles

SKEWED = 1.5
"""The skewness beyond which a tail is long. An exponential distribution has 2."""

SLIVER = 0.2
"""Tails are long too if the typical value is within this many deviations of the median."""

EDGE_KNEES, MIDDLE_KNEES = (1 / 16, 1 / 4, 1.0, 4.0), (2.0,)
"""Those that are tried, in typical distances from the origin: the short tail's end, or the median,
about which the bulk must stay straight."""


def squashed(values: Doubles, origin: float, knee: float) -> Doubles:
    """About linear within `knee` of `origin`, and ever flatter beyond. A knee of 0 does nothing."""
    if not knee:
        return values
    distance = (values - origin) / knee
    root = np.sqrt(np.sqrt(np.sqrt(1 + np.abs(distance))))
    return np.asarray(np.copysign(root - 1, distance))


def origin_and_knee(values: Doubles, answers: Doubles, are_classes: bool) -> tuple[float, float]:
    """For a column with long tails, those with which it tells the most about the answers.

    That may be none: a total in proportion to a skewed column stays a matter of one connection.
    """
    skewness, median = _skewness(values), float(np.median(values))
    if abs(skewness) <= SKEWED and _typical_distance(values, median) >= SLIVER * values.std():
        return 0.0, 0.0
    edge = float(values.min() if skewness > 0 else values.max())
    # Near a tie, as for a flag that squashing cannot change, the column is left as it is.
    explained = {(0.0, 0.0): 1.01 * _explained(values, answers, are_classes)}
    for origin, shares in (edge, EDGE_KNEES), (median, MIDDLE_KNEES):
        typical = _typical_distance(values, origin)
        for knee in (share * typical for share in shares):
            tried = squashed(values, origin, knee)
            explained[origin, knee] = _explained(tried, answers, are_classes)
    return max(explained, key=explained.__getitem__)


def _typical_distance(values: Doubles, origin: float) -> float:
    distances = np.abs(values[values != origin] - origin)
    return max(float(np.median(distances)), 1e-12 * float(distances.max()))


def _standard(values: Doubles) -> Doubles:
    return np.asarray((values - values.mean()) / (values.std() or 1.0))


def _skewness(values: Doubles) -> float:
    standard = _standard(values)
    return float((standard * standard * standard).mean())


def _explained(values: Doubles, answers: Doubles, are_classes: bool) -> float:
    """The share of the column's variance that goes with the class, or in line with the quantity."""
    standard = _standard(values)
    if not are_classes:
        return float((standard * _standard(answers)).mean() ** 2)
    classes = answers.astype(np.intp)
    sums, counts = np.bincount(classes, standard), np.bincount(classes)
    return float((sums * sums / np.maximum(counts, 1)).sum() / len(values))
