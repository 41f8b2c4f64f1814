"""Which rows are sealed, and the folds of the rest.

Both are stratified, and both keep rows with identical inputs together: a copy on the other
side would reward a network for remembering it.
"""

from collections.abc import Iterable

import numpy as np

from evod.core.arrays import Array, Doubles, Integers
from evod.networks.task import FOLDS

FEW_GROUPS, FEW_LEVELS = 40, 10


def group_rows(columns: Iterable[Array], rows: int) -> Integers:
    """For each row, the number of the first row that is identical to it."""
    hashes = np.zeros(rows, np.uint64)
    for values in columns:
        hashes ^= values.astype(np.float64).view(np.uint64)
        for _ in range(2):
            hashes ^= hashes >> np.uint64(32)
            hashes *= np.uint64(0x9E3779B97F4A7C15)
    _, first, group = np.unique(hashes, return_index=True, return_inverse=True)
    return first[group]


def too_few(groups: Integers, numbers: Iterable[Doubles]) -> bool:
    """Whether a few combinations of inputs recur throughout, as they will in future rows.

    Sealing whole combinations would then hide much of what there is to learn. But where a column
    of `numbers` has many values, the rows are measurements and those that recur are mere copies.
    """
    distinct = len(np.unique(groups))
    recur = distinct < FEW_GROUPS and len(groups) >= 4 * distinct
    return recur and all(len(np.unique(values)) <= FEW_LEVELS for values in numbers)


def bands(values: Doubles) -> Integers:
    """Strata for a numeric target: up to ten bands of about as many rows."""
    count = min(max(len(values) // 10, 1), 10)
    return np.searchsorted(np.quantile(values, np.arange(1, count) / count), values)


def seal(groups: Integers, strata: Integers, share: float, rng: np.random.Generator) -> Array:
    """Marks about `share` of each stratum's rows, but never all of them."""
    leaders, sizes = np.unique(groups, return_counts=True)
    shuffled = rng.permutation(len(leaders))
    leaders, sizes = leaders[shuffled], sizes[shuffled]
    stratum_of = strata[leaders]
    sealed = np.zeros(len(groups), bool)
    owed = 0.0
    for stratum in np.unique(stratum_of):
        members = np.flatnonzero(stratum_of == stratum)
        quota = share * sizes[members].sum()
        owed += quota
        # One huge group would be most of the test score, so it stays with the search.
        small = members[sizes[members] <= max(quota / 2, np.median(sizes[members]))]
        taken = small[sizes[small].cumsum() - sizes[small] / 2 <= owed][: len(members) - 1]
        sealed[leaders[taken]] = True
        # What rounding leaves over goes to the next stratum.
        owed = min(owed - sizes[taken].sum(), 1.0)
    marked = sealed[groups]
    # A group can mix strata, and so take the whole of a rare one with it.
    lost = ~np.isin(strata, strata[~marked])
    return marked & ~np.isin(groups, groups[lost])


def deal(groups: Integers, strata: Integers, rng: np.random.Generator) -> Integers:
    """Each row's fold. Groups are dealt like cards, stratum by stratum, the largest first."""
    _, first, group, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.lexsort((rng.permutation(len(first)), -sizes, strata[first]))
    return (np.argsort(order) % FOLDS).astype(np.int32)[group]
