"""Finding whether rows depend on time, or on their place in the file."""

import math
import re
from collections.abc import Collection

import numpy as np

from evod.core.arrays import Array, Doubles, Integers
from evod.networks.description import ColumnType
from evod.problems.tables.reading.columns import Categories, Values
from evod.problems.tables.reading.spelling import words
from evod.problems.tables.splits.evidence import SURE, Evidence, numbered, share_between, within

_STAMP = re.compile(r"(.* )?(timestamp|time stamp|datetime|date|unix|unixtime|ts)( .*)?")
_TIME = re.compile(
    r"t( m?s)?|(.* )?(time|elapsed|epoch|year|month|week|day|hour|minute|second|sec|millis|ms|step|"
    r"tick|frame|cycle)s?( .*)?"
)
_NOT_NOW = re.compile(r"(.* )?(birth\w*|born|dob|expir\w*|due|since|built|founded)( .*)?")

FEWEST_ROWS, FEWEST_TIMES, STRETCHES = 50, 8, 20
ALIKE = 0.3
"""The mean correlation between neighbouring rows' numbers at which they count as tied."""
ERRING_ALIKE = 0.2
"""The same for a simple model's errors."""
DRIFTING = 0.03
"""The share of those errors' variance that lies between long stretches."""
NEARLY_ALL = 0.98


def is_named_as_time(name: str) -> bool:
    return bool(_STAMP.fullmatch(words(name)) or _TIME.fullmatch(words(name)))


def is_time(name: str, kind: ColumnType, values: Values) -> bool:
    """Whether it says when a row was recorded. A number named `time` may be how long it took."""
    if isinstance(values, Categories) or _NOT_NOW.fullmatch(words(name)):
        return False
    if kind != "date" and not is_named_as_time(name):
        return False
    times = np.unique(values[~np.isnan(values)])
    if len(times) < FEWEST_TIMES:
        return False
    if is_sorted(values):
        return True
    if kind == "date":
        return bool(times[-1] > 1)  # Unlike a time of day.
    steps = np.diff(times)
    is_clock = len(times) > len(values) / 2 and np.mean(steps < 1.5 * steps.min()) > 0.7
    return bool(is_clock or _STAMP.fullmatch(words(name)))


def is_sorted(values: Doubles, blocks: Integers | None = None, share: float = NEARLY_ALL) -> bool:
    """Whether nearly all its changes go one way, at least within `blocks` of rows."""
    steps = np.diff(values)
    if blocks is not None:
        steps = steps[np.diff(blocks) == 0]
    up, down = int((steps > 0).sum()), int((steps < 0).sum())
    return max(up, down) >= max(share * (up + down), 1)


def depends_on_time(evidence: Evidence, times: Doubles, clocks: Collection[str]) -> bool:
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
