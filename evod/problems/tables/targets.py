"""The column to predict: classes or a quantity."""

from typing import Literal, NamedTuple

import numpy as np

from evod.core.arrays import Doubles, Floats, Integers
from evod.core.errors import InputError
from evod.networks.preprocessing import Target
from evod.problems.tables import limits, spelling
from evod.problems.tables.columns import Categories, Column
from evod.problems.tables.features import center_and_scale

FEW_VALUES = 20
"""Whole numbers are classes if there are at most this many, and they recur."""
RARE = 4
"""Classes count as rare if the largest is this many times the smallest."""
MOST_REPEATS = 20


class Answers(NamedTuple):
    """The target column as understood."""

    values: Doubles
    """Each row's quantity, or the number of its class; NaN if it is missing."""
    labels: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def understand(column: Column, kind: Literal["classification", "regression"] | None) -> Answers:
    """What the target column holds. Unless `kind` is given, it is judged from the values."""
    if kind == "classification" or (kind is None and column.guess_type() != "number"):
        return _classes(column, column.categories())
    numbers = column.numbers()
    present = numbers[~np.isnan(numbers)]
    distinct, counts = np.unique(present, return_counts=True)
    _check_varies(column, len(distinct))
    whole = bool((distinct == np.floor(distinct)).all())
    if kind or not (whole or len(distinct) == 2):
        return Answers(numbers, (), _outlier(column, numbers))
    seen = f"The target has {len(distinct):,} different values"
    if len(distinct) > min(FEW_VALUES, max(len(present) / 2, 2)) or _is_rating(distinct, counts):
        note = f"{seen}, taken as a quantity; for classes, use --kind classification."
        notes = (note,) if len(distinct) <= 5 * FEW_VALUES else ()
        return Answers(numbers, (), notes + _outlier(column, numbers))
    written = column.categories()
    codes = np.where(np.isnan(numbers), np.nan, np.searchsorted(distinct, numbers))
    labels = [written.labels[np.bincount(written.codes[numbers == n]).argmax()] for n in distinct]
    note = f"{seen}, taken as classes; for a quantity, use --kind regression."
    return Answers(codes, tuple(labels), (note,) if len(distinct) > 2 else ())


def _outlier(column: Column, numbers: Doubles) -> tuple[str, ...]:
    """A note, if one value among many has most of the variance."""
    squares = np.nan_to_num(numbers - np.nanmean(numbers)) ** 2
    if len(numbers) < 30 or squares[row := int(squares.argmax())] < 0.8 * squares.sum():
        return ()
    where, value = column.table.place(row), spelling.written(float(numbers[row]))
    return (f"The target in {where}, {value}, outweighs all the others together. Is it right?",)


def _is_rating(values: Doubles, counts: Integers) -> bool:
    """Steps on a scale bunch in its middle and thin out to both ends. Classes' codes do not."""
    peak, steps = int(counts.argmax()), np.diff(counts)
    is_bell = (steps[:peak] >= 0).all() and (steps[peak:] <= 0).all()
    has_tails = counts[peak] >= RARE * max(counts[0], counts[-1])
    return bool(len(values) >= 5 and np.ptp(values) == len(values) - 1 and is_bell and has_tails)


def learn(name: str, labels: tuple[str, ...], values: Doubles) -> Target:
    if labels:
        return Target(name, "binary" if len(labels) == 2 else "multiclass", labels)
    return Target(name, "regression", (), *center_and_scale(values))


def encode(target: Target, values: Doubles) -> Floats:
    """What the network should answer, `[row, output]`."""
    if target.kind == "multiclass":
        return np.eye(len(target.labels), dtype=np.float32)[values.astype(np.intp)]
    return ((values - target.center) / target.scale).astype(np.float32)[:, np.newaxis].copy()


def output_names(target: Target) -> tuple[str, ...]:
    if target.kind == "regression":
        return (target.column,)
    return target.labels[1:] if target.kind == "binary" else target.labels


def repeats(classes: Integers) -> Integers | None:
    """How often an epoch presents each row, if some class is rare."""
    counts = np.bincount(classes)
    if counts.max() < RARE * counts.min():
        return None
    return np.asarray(np.minimum(np.rint(counts.max() / counts[classes]), MOST_REPEATS), np.int32)


def _classes(column: Column, found: Categories) -> Answers:
    count, rows = len(found.keys), int((found.codes >= 0).sum())
    _check_varies(column, count)
    if count > min(limits.CLASSES, max(FEW_VALUES, rows / 2)):
        raise InputError(
            f"{column.table.origin}: the target {column.name!r} has {count:,} different values "
            f"in {rows:,} rows. Classes must recur, and the limit is {limits.CLASSES:,}. "
            "Choose another target, merge classes, or for numbers use --kind regression."
        )
    numbers = [spelling.number(key, ".") for key in found.keys]
    order = np.arange(count) if None in numbers else np.argsort(np.array(numbers), stable=True)
    codes = np.where(found.codes < 0, np.nan, np.argsort(order)[found.codes])
    spelt = column.spellings_of_missing()
    notes = [f"{word!r} counts as no target. If it is a class, rename it." for word in spelt]
    return Answers(codes, tuple(found.labels[n] for n in order), tuple(notes))


def _check_varies(column: Column, distinct: int) -> None:
    if distinct < 2:
        raise InputError(
            f"{column.table.origin}: the target {column.name!r} has "
            f"{'only one class or value' if distinct else 'no values'}, so there is nothing to "
            "learn. Choose another target, or add rows."
        )
