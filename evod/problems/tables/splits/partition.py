"""Which rows are sealed, and the folds of the rest. Rows that are tied stay on one side.

Identical rows are always tied: a copy on the other side would reward a network for remembering.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evod.core.arrays import Array, Doubles, Integers
from evod.networks.task import FOLDS
from evod.problems.tables.splits.evidence import numbered

FEW_GROUPS, FEW_LEVELS = 40, 10
TESTED_STRETCHES = 4
"""Test rows in order count as so many units of evidence."""


class Partition(NamedTuple):
    is_sealed: Array
    folds: Integers
    """Of the search rows."""
    groups: Integers | None = None
    """Each row's group or stretch, if the rows are no independent draws."""
    by_class: bool = False
    """Whether each class had its own latest rows sealed."""


def at_random(copies: Integers, strata: Integers, share: float, rng: Generator) -> Partition:
    sealed = _seal(copies, strata, share, rng)
    return Partition(sealed, _deal(copies[~sealed], strata[~sealed], rng))


def by_group(
    groups: Integers, strata: Integers, are_classes: bool, share: float, rng: Generator
) -> Partition:
    """Seals groups from all over the target's range, and if it can at least three."""
    sizes = np.bincount(groups)
    typical = np.bincount(groups, strata) / sizes
    ranked = np.lexsort((rng.permutation(len(sizes)), typical))
    count = max(round(share * len(sizes)), min(3, len(sizes) // 3)) if share else 0
    # One huge group would be most of the test score, so it stays with the search.
    ranked = ranked[sizes[ranked] <= max(share * len(groups), 2 * np.median(sizes))]
    count = min(count, len(ranked), len(sizes) - 2)
    taken = ranked[((np.arange(count) + rng.random()) * len(ranked) / max(count, 1)).astype(int)]
    sealed = np.isin(groups, taken)
    if are_classes:
        sealed = _sparing_strata(sealed, groups, strata)
    order = np.argsort(np.argsort(typical, stable=True))[groups]
    return Partition(sealed, _deal(groups[~sealed], order[~sealed], rng), groups)


def in_order(places: Integers, classes: Integers | None, share: float) -> Partition:
    """Seals the latest rows, and folds the others in consecutive stretches.

    Where classes were recorded one after another, each has its own latest rows and stretches.
    """
    progress, by_class = _progress(places), False
    if classes is not None:
        counts, last = np.bincount(classes), classes[progress >= 1 - (share or 0.2)]
        late = np.bincount(last, minlength=len(counts))
        is_late = (late > (1 + share) / 2 * counts) & (counts >= 5)
        if by_class := bool(is_late.any() or np.count_nonzero(late) < 2):
            for number in np.flatnonzero(counts):
                progress[classes == number] = _progress(places[classes == number])
    sealed = progress >= min(1 - share, progress.max()) if share else np.zeros(len(places), bool)
    if classes is not None:
        sealed &= np.isin(classes, classes[~sealed])
    groups = np.empty(len(places), np.int32)
    groups[~sealed] = stretches(progress[~sealed], FOLDS)
    groups[sealed] = FOLDS + stretches(progress[sealed], TESTED_STRETCHES)
    return Partition(sealed, groups[~sealed], groups, by_class)


def stretches(places: Array, count: int) -> Integers:
    """Up to `count` of about as many rows each. Rows of one time are in one."""
    return numbered((_progress(places) * count).astype(np.intp))


def _progress(places: Array) -> Doubles:
    """For each row, the share of rows that are earlier."""
    return np.searchsorted(np.sort(places), places) / max(len(places), 1)


def first_copies(columns: Iterable[Array], rows: int) -> Integers:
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


def _seal(groups: Integers, strata: Integers, share: float, rng: Generator) -> Array:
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
    return _sparing_strata(sealed[groups], groups, strata)


def _sparing_strata(marked: Array, groups: Integers, strata: Integers) -> Array:
    """A group can mix strata, and so take the whole of a rare one with it."""
    lost = ~np.isin(strata, strata[~marked])
    return marked & ~np.isin(groups, groups[lost])


def _deal(groups: Integers, strata: Integers, rng: Generator) -> Integers:
    """Each row's fold. Groups are dealt like cards, stratum by stratum, the largest first."""
    _, first, group, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.lexsort((rng.permutation(len(first)), -sizes, strata[first]))
    return (np.argsort(order) % FOLDS).astype(np.int32)[group]
