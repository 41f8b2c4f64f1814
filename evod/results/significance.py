"""Whether two samples differ by more than chance, with no assumption of their shape."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

MOST_EXACT = 60
"""With more values than this in both samples together, the normal approximation is close."""


def mann_whitney(a: Sequence[float], b: Sequence[float]) -> float:
    """The two-sided p-value of the rank-sum test. It allows for ties."""
    values, n = [*a, *b], len(a)
    ordered, total = np.sort(values), len(values)
    # Twice each rank, so that tied ranks are whole too.
    ranks = ordered.searchsorted(values) + ordered.searchsorted(values, "right") + 1
    centre = n * (total + 1)
    distance = abs(int(ranks[:n].sum()) - centre)
    if total > MOST_EXACT:
        ties = sum(count**3 - count for count in Counter(values).values())
        deviation = math.sqrt(n * len(b) / 3 * (total + 1 - ties / (total * (total - 1))))
        return min(2 * NormalDist().cdf((1 - distance) / deviation), 1.0) if deviation else 1.0
    # `[k, sum]`: how many ways there are to pick k ranks with that sum.
    ways = np.zeros((n + 1, total * (total + 1) + 1))
    ways[0, 0] = 1
    for rank in ranks:
        ways[1:, rank:] = ways[1:, rank:] + ways[:-1, :-rank]
    as_far = np.abs(np.arange(ways.shape[1]) - centre) >= distance
    return float(ways[n, as_far].sum() / ways[n].sum())


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected for their number, so that a level holds for all of them together."""
    corrected, highest = [1.0] * len(p_values), 0.0
    for place, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - place) * p_values[index])
        corrected[index] = min(highest, 1.0)
    return corrected
