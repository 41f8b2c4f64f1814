"""Notes on values that can be read, but are probably not what the user means to learn from."""

import re
import shlex
from collections.abc import Iterator, Mapping

import numpy as np

from evod.core.arrays import Doubles, Floats
from evod.problems.tables.reading import spelling
from evod.problems.tables.reading.columns import Categories, Column, Values, as_array
from evod.problems.tables.splits.partition import first_copies

ENOUGH = 30
"""Rows. Among fewer, any of these may be chance."""


def outlier(column: Column, numbers: Doubles) -> Iterator[str]:
    """One value of a target that has most of the variance."""
    squares = np.nan_to_num(numbers - np.nanmean(numbers)) ** 2
    if len(numbers) >= ENOUGH and squares[row := int(squares.argmax())] >= 0.8 * squares.sum():
        where, value = column.table.place(row), spelling.written(float(numbers[row]))
        yield f"The target in {where}, {value}, outweighs all the others together. Is it right?"


def missing_codes(columns: Mapping[str, Doubles]) -> Iterator[str]:
    """Values such as -200 or 9999 that loggers write where they have none."""
    found: dict[str, dict[str, int]] = {}
    for name, values in columns.items():
        for code, count in _codes(values[~np.isnan(values)]):
            found.setdefault(code, {})[name] = count
    for code, counts in list(found.items())[:3]:
        first, *others = counts
        where = f"{first!r}" + (f" and {len(others):,} more columns" if others else "")
        option = shlex.quote(code if others else f"{first}={code}")
        yield (
            f"{code} stands apart from the other values of {where}, {sum(counts.values()):,} "
            f"times. If it means that there is none, say --missing {option}."
        )


def _codes(values: Doubles) -> Iterator[tuple[str, int]]:
    for end in {float(values.min()), float(values.max())} if len(values) else ():
        if end == 0 or end % 1:
            continue
        others, code = values[values != end], spelling.written(end)
        count, is_nines = len(values) - len(others), re.fullmatch(r"-?9{3,}", code)
        if len(others) and (is_nines or (count >= 3 and len(np.unique(others[:999])) >= 5)):
            gap = np.abs(others - end).min()
            if gap > 3 * np.ptp(others) or (end < 0 <= others.min() and gap > 1):
                yield code, count


def copies(searched: Floats, tested: Floats) -> Iterator[str]:
    """Test rows that are search rows too, far more often than those repeat each other."""
    rows = len(searched)
    first = first_copies(
        map(np.concatenate, zip(searched.T, tested.T, strict=True)), rows + len(tested)
    )
    is_unique = np.bincount(first[:rows], minlength=len(first)) == 1
    count = int((first[rows:] < rows).sum())
    if count >= 5 and count / len(tested) > 0.05 + 2 * (1 - is_unique.sum() / rows):
        yield f"{count:,} of {len(tested):,} are in the training table too, and flatter the score."


def giveaways(columns: Mapping[str, Values], answers: Doubles, are_classes: bool) -> Iterator[str]:
    """An input from which the target follows at once, as if it were made from the target."""
    step = len(answers) // 5000 + 1
    for name, values in columns.items() if len(answers) >= ENOUGH else ():
        is_text = isinstance(values, Categories)
        if _tells(as_array(values)[::step], is_text, answers[::step], are_classes):
            yield (
                f"{name!r} alone gives the answer away. If it will not be known when you predict, "
                f"say --drop {shlex.quote(name)}."
            )


def _tells(values: Doubles, is_text: bool, answers: Doubles, are_classes: bool) -> bool:
    present = ~np.isnan(values)
    order = np.argsort(values[present], stable=True)
    values, answers = values[present][order], answers[present][order]
    if 2 * len(values) < len(present) or not np.ptp(answers) or not np.ptp(values):
        return False
    changes, ties = np.diff(answers) != 0, np.diff(values) == 0
    if is_text:
        return bool(ties.mean() > 0.75 and not changes[ties].any())
    if are_classes:  # Each class has a range of the values to itself.
        return bool(
            changes.sum() < min(len(np.unique(answers)), len(values) / 4)
            and not changes[ties].any()
        )
    steps = np.diff(answers)
    is_monotone = ((steps >= 0).all() or (steps <= 0).all()) and not changes[ties].any()
    return bool(is_monotone or np.corrcoef(values, answers)[0, 1] ** 2 > 0.999)
