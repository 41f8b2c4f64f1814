"""Squashing a column's long tail.

Standardised as it is, a column of prices or counts has nearly all its values in a sliver near 0,
and one mistyped value flattens the rest. The cure is the modulus transformation (John and Draper
1980) with the power 1/8. That is close to a logarithm, but three square roots give the same bits
on every processor.
"""

import numpy as np

from evod.values.arrays import Doubles

SKEWED = 1.5
"""The skewness beyond which a tail is long. An exponential distribution has 2."""

KNEES = 1 / 16, 1 / 4, 1.0, 4.0
"""Those that are tried, as shares of the typical distance from the origin."""


def squashed(values: Doubles, origin: float, knee: float) -> Doubles:
    """About linear within `knee` of `origin`, and ever flatter beyond. A knee of 0 does nothing."""
    if not knee:
        return values
    distance = (values - origin) / knee
    root = np.sqrt(np.sqrt(np.sqrt(1 + np.abs(distance))))
    return np.asarray(np.copysign(root - 1, distance))


def origin_and_knee(values: Doubles, answers: Doubles, are_classes: bool) -> tuple[float, float]:
    """Those that leave the least skew, if the column then tells more about the answers.

    A total that is in proportion to a skewed column must stay a matter of one connection.
    """
    skewness = _skewness(values)
    if not abs(skewness) > SKEWED:
        return 0.0, 0.0
    origin = float(values.min() if skewness > 0 else values.max())
    distances = np.abs(values[values != origin] - origin)
    typical = max(float(np.median(distances)), 1e-12 * float(distances.max()))
    knees = [share * typical for share in KNEES]
    knee = min(knees, key=lambda knee: abs(_skewness(squashed(values, origin, knee))))
    before, after = (
        _explained(column, answers, are_classes)
        for column in (values, squashed(values, origin, knee))
    )
    return (origin, knee) if after > 1.01 * before else (0.0, 0.0)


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
