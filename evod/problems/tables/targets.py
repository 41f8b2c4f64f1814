"""The column to predict: classes or a quantity."""

import re
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from evod.core.arrays import Doubles, Floats, Integers
from evod.core.errors import InputError
from evod.networks.description import ColumnDescription
from evod.networks.preprocessing import LabelType, Target
from evod.networks.task import Kind
from evod.problems.tables import limits
from evod.problems.tables.features import center_and_scale
from evod.problems.tables.reading import inference, spelling
from evod.problems.tables.reading.columns import Column
from evod.problems.tables.reading.overrides import Overrides

FEW_VALUES = 20
"""Whole numbers are classes if there are at most this many, and they recur."""
RARE = 4
"""Classes count as rare if the largest is this many times the smallest."""
MOST_REPEATS = 20


class Answers(NamedTuple):
    """The target column as understood."""

    how: ColumnDescription
    values: Doubles
    """Each row's quantity, or the number of its class; NaN if it is missing."""
    labels: tuple[str, ...] = ()
    label_type: LabelType = "text"
    notes: tuple[str, ...] = ()


def understand(
    column: Column, kind: Literal["classification", "regression"] | None, given: Overrides
) -> Answers:
    """What the target column holds. Unless `kind` is given, it is judged from the values."""
    if column.table.is_typed:
        given = replace(given, case=given.case or "keep")
    how = inference.describe(
        column, given, kind and ("number" if kind == "regression" else "category")
    )
    if how.type != "number":
        return _classes(column, inference.describe(column, given, "category"), given)
    numbers = column.numbers(how)
    present = numbers[~np.isnan(numbers)]
    distinct, counts = np.unique(present, return_counts=True)
    if not kind and column.name in column.table.declared_text and len(distinct) <= FEW_VALUES:
        exact = inference.describe(column, given, "category")
        if len(column.categories(exact).keys) > len(distinct):  # Such as "01" beside "1".
            return _classes(column, exact, given)
    _check_varies(column, len(distinct))
    whole = bool((distinct == np.floor(distinct)).all())
    if kind or not (whole or len(distinct) == 2):
        return Answers(how, numbers)
    seen = f"The target has {len(distinct):,} different values"
    if len(distinct) > min(FEW_VALUES, max(len(present) / 2, 2)) or _is_rating(distinct, counts):
        note = f"{seen}, taken as a quantity; for classes, use --kind classification."
        return Answers(how, numbers, notes=(note,) if len(distinct) <= 5 * FEW_VALUES else ())
    written = column.categories(how)
    codes = np.where(np.isnan(numbers), np.nan, np.searchsorted(distinct, numbers))
    labels = [written.labels[np.bincount(written.codes[numbers == n]).argmax()] for n in distinct]
    note = f"{seen}, taken as classes; for a quantity, use --kind regression."
    notes = (note,) if len(distinct) > 2 else ()
    return Answers(how, codes, tuple(labels), _label_type(column, labels), notes)


def _label_type(column: Column, labels: list[str]) -> LabelType:
    """Their own or, for a text file, what a data frame would make of them."""
    if column.name in column.table.declared_text:
        return "text"
    if {label.lower() for label in labels} == {"false", "true"}:
        return "boolean"
    if all(re.fullmatch(r"[+-]?(0|[1-9][0-9]*)", label) for label in labels):
        return "integer"
    are_numbers = all(re.fullmatch(r"[+-]?(0|[1-9][0-9]*)(\.[0-9]+)?", label) for label in labels)
    return "number" if are_numbers and len(set(map(float, labels))) == len(labels) else "text"


def _is_rating(values: Doubles, counts: Integers) -> bool:
    """Steps on a scale bunch in its middle and thin out to both ends. Classes' codes do not."""
    peak, steps = int(counts.argmax()), np.diff(counts)
    is_bell = (steps[:peak] >= 0).all() and (steps[peak:] <= 0).all()
    has_tails = counts[peak] >= RARE * max(counts[0], counts[-1])
    return bool(len(values) >= 5 and np.ptp(values) == len(values) - 1 and is_bell and has_tails)


def learn(answers: Answers, values: Doubles) -> Target:
    """From the search rows' `values`. A quantity that keeps to one side of 0 is held there."""
    name, labels = answers.how.name, answers.labels
    if labels:
        kind: Kind = "binary" if len(labels) == 2 else "multiclass"
        return Target(name, kind, labels, label_type=answers.label_type)
    low, high = 0.0 if values.min() >= 0 else None, 0.0 if values.max() <= 0 else None
    return Target(name, "regression", (), *center_and_scale(values), low=low, high=high)


def encode(target: Target, values: Doubles) -> Floats:
    """What the network should answer, `[row, output]`. For a class that it lacks, that is -1."""
    if target.kind == "multiclass":
        count = len(target.labels)
        answers = np.vstack([np.eye(count), np.full(count, -1)]).astype(np.float32)
        return answers[values.astype(np.intp)]
    return ((values - target.center) / target.scale).astype(np.float32)[:, np.newaxis].copy()


def recognise(column: Column, how: ColumnDescription, target: Target) -> Doubles:
    """For new rows: each one's quantity, or the number of its class, or -1 for a new class."""
    if target.kind == "regression":
        return column.numbers(how)
    found, classes = column.categories(replace(how, case="keep")), dict[str, int]()
    # A label that is spelt as in training is sure. Failing that, any spelling of its value will do.
    for key in _value, spelling.category_key, lambda label: spelling.category_key(label, True):
        number = {key(label): n for n, label in enumerate(target.labels)}
        if len(number) == len(target.labels):
            classes |= {label: number[key(label)] for label in found.labels if key(label) in number}
    return np.array([*(classes.get(label, -1) for label in found.labels), np.nan])[found.codes]


def _value(label: str) -> object:
    value = spelling.code_value(spelling.category_key(label)) or label
    numbers = (spelling.number(value, mark) for mark in ".,")
    return next((number for number in numbers if number is not None), label)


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


def _classes(column: Column, how: ColumnDescription, given: Overrides) -> Answers:
    found = column.categories(how)
    count, rows = len(found.keys), int((found.codes >= 0).sum())
    _check_varies(column, count)
    if count > min(limits.CLASSES, max(FEW_VALUES, rows / 2)):
        raise InputError(
            f"{column.table.origin}: the target {column.name!r} has {count:,} different values "
            f"in {rows:,} rows. Classes must recur, and the limit is {limits.CLASSES:,}. "
            "Choose another target, merge classes, or for numbers use --kind regression."
        )
    numbers = [spelling.number(key, ".") for key in found.keys]
    ranks: list[Any] = (
        [spelling.plain_key(label) for label in found.labels] if None in numbers else numbers
    )
    order = sorted(range(count), key=ranks.__getitem__)
    codes = np.where(found.codes < 0, np.nan, np.argsort(order)[found.codes])
    labels = [found.labels[n] for n in order]
    notes = [
        f"{word!r} counts as no target. If it is a class, say --not-missing {word}."
        for word in inference.missing_words(column)
        if word.isalpha() and word.lower() not in map(str.lower, how.not_missing)
    ]
    if not given.case and (twins := inference.twins(column)):
        meant = "different classes. If they are one, say --case ignore"
        if how.case == "ignore":
            meant = "one class. If they differ, say --case keep"
        notes.append(f"{' and '.join(map(repr, twins[0]))} are taken for {meant}.")
    return Answers(how, codes, tuple(labels), _label_type(column, labels), tuple(notes))


def _check_varies(column: Column, distinct: int) -> None:
    if distinct < 2:
        raise InputError(
            f"{column.table.origin}: the target {column.name!r} has "
            f"{'only one class or value' if distinct else 'no values'}, so there is nothing to "
            "learn. Choose another target, or add rows."
        )
