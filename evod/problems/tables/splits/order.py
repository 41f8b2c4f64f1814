"""Finding whether rows depend on time, or on their place in the file."""

import math
from collections.abc import Collection

import numpy as np

from evod.core.arrays import Array, Doubles, Integers
from evod.problems.tables.reading.columns import Categories, Values
from evod.problems.tables.splits.evidence import (
    SURE,
    Evidence,
    is_sorted,
    numbered,
    share_between,
    within,
)

FEWEST_ROWS, STRETCHES = 50, 20
ALIKE = 0.3
"""The mean correlation between neighbouring rows' numbers at which they count as tied."""
ERRING_ALIKE = 0.2
"""The same for a simple model's errors."""
DRIFTING = 0.03
"""The share of those errors' variance that lies between long stretches."""


def depends_on_time(evidence: Evidence, times: Integers, clocks: Collection[str]) -> bool:
    """`clocks` are the columns that tell the time, and so are no evidence."""
    sample, is_kept = times[evidence.rows], is_sorted(times)
    blocks, rows = np.zeros(len(sample), np.intp), np.arange(len(sample))
    # Unless the file was kept by this time, rows of one time are neighbours for another reason,
    # and it takes more to show that this is their clock.
    rows = rows if is_kept else np.random.default_rng(0).permutation(rows)
    sequence = rows[np.argsort(sample[rows], stable=True)]
    is_alike = _are_alike(evidence, sequence, blocks, clocks, ALIKE if is_kept else 2 * ALIKE)
    return is_alike or _err_alike(evidence, sequence, blocks, clocks)


def depends_on_place(evidence: Evidence, clocks: Collection[str]) -> bool:
    """Whether neighbours in the file are more alike than its being sorted explains."""
    sorted_by, blocks = _sorting(evidence, clocks)
    if len(blocks) - blocks[-1] > max(len(blocks) / 2, FEWEST_ROWS):
        sequence = np.arange(len(blocks))
        is_alike = _are_alike(evidence, sequence, blocks, {*clocks, *sorted_by}, ALIKE)
        return is_alike or _err_alike(evidence, sequence, blocks, clocks)
    # The sorting has fixed nearly every row's place. Whatever goes with the sorted column changes
    # slowly, and so is as alike some rows on as in the next row.
    names = [name for name in evidence.numbers if name not in {*clocks, *sorted_by}]
    numbers = _by_class(
        evidence, np.arange(len(blocks)), within(evidence.classes, evidence.matrix(names))
    )
    later = max(len(blocks) // 50 // (evidence.classes.max() + 1), 2)
    return _is_high(_correlation(numbers, 1) - _correlation(numbers, later), len(blocks), ALIKE)


def _sorting(evidence: Evidence, clocks: Collection[str]) -> tuple[list[str], Integers]:
    """The columns that the file is sorted by, and the blocks of rows that are equal in them.

    The target is among them under an empty name.
    """
    target = Categories([], [], evidence.classes) if evidence.are_classes else evidence.answers
    left = {"": target} | {n: v for n, v in evidence.columns.items() if n not in clocks}
    found, blocks = list[str](), np.zeros(len(evidence.rows), np.intp)
    while 2 * blocks[-1] < len(blocks):
        sorting = {name: _keys(values) for name, values in left.items() if _sorts(values, blocks)}
        if not sorting:
            break
        # Whatever else rises with the coarsest of them is explained too.
        name = min(sorting, key=lambda name: np.count_nonzero(np.diff(sorting[name])))
        blocks = np.r_[0, np.cumsum((np.diff(blocks) != 0) | (np.diff(sorting[name]) != 0))]
        found += sorting
        del left[name]
    return found, blocks


def _keys(values: Values) -> Integers:
    return values.codes if isinstance(values, Categories) else numbered(values)


def _sorts(values: Values, blocks: Integers) -> bool:
    if not isinstance(values, Categories):
        return is_sorted(values, blocks)
    keys = blocks * (values.codes.max() + 2) + values.codes
    runs = 1 + np.count_nonzero(np.diff(keys))
    # Each category is in one run, which for a column of rare ones says nothing.
    return bool(blocks[-1] + 1 < runs <= len(keys) / 2 and runs == len(np.unique(keys)))


def _are_alike(
    evidence: Evidence,
    sequence: Integers,
    blocks: Integers,
    explained: Collection[str],
    least: float,
) -> bool:
    """Whether, within `blocks`, the inputs change little from row to row."""
    names = [name for name in evidence.numbers if name not in explained]
    numbers = within(_cells(evidence, blocks), evidence.matrix(names))
    return _is_high(_correlation(_by_class(evidence, sequence, numbers), 1), len(sequence), least)


def _err_alike(
    evidence: Evidence, sequence: Integers, blocks: Integers, clocks: Collection[str]
) -> bool:
    """Whether, within `blocks`, a simple model's errors are alike from row to row, or drift.

    Each class is taken by itself: that classes come in runs misleads no random split.
    """
    rows, names = len(sequence), [name for name in evidence.numbers if name not in clocks]
    cells, errors = _cells(evidence, blocks), evidence.residuals(clocks)
    alike = _correlation(_by_class(evidence, sequence, within(cells, errors)), 1)
    if alike.max() > max(ERRING_ALIKE, SURE / math.sqrt(rows)):
        return True
    # An error times an input drifts when that input's effect does.
    series = within(cells, np.c_[errors, errors[:, :1] * evidence.matrix(names)])[sequence]
    return bool(share_between(np.arange(rows) * STRETCHES // rows, series).max() > DRIFTING)


def _cells(evidence: Evidence, blocks: Integers) -> Integers:
    return numbered(blocks * (evidence.classes.max() + 1) + evidence.classes)


def _by_class(evidence: Evidence, sequence: Integers, series: Doubles) -> Doubles:
    """With each row followed by the next of its class."""
    return series[sequence[np.argsort(evidence.classes[sequence], stable=True)]]


def _correlation(series: Doubles, lag: int) -> Doubles:
    products = (series[lag:] * series[:-lag]).mean(axis=0)
    return np.asarray(products / ((series * series).mean(axis=0) + 1e-9))


def _is_high(correlations: Array, rows: int, least: float) -> bool:
    return bool(len(correlations) and correlations.mean() > max(least, SURE / math.sqrt(rows)))
