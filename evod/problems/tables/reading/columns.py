"""A column's cells as numbers, dates or categories, by its description and nothing else.

A cell that does not fit is an error.
"""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from evod.core.arrays import Array, Doubles, Integers
from evod.core.errors import InputError
from evod.networks.description import ColumnDescription
from evod.problems.tables.reading import spelling
from evod.problems.tables.reading.raw import Cells, RawTable, Text

SAMPLE = 500
"""The distinct values from which a column's spelling is judged."""

_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_ISO_DATE = re.compile(r"(\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?)?")


class Categories(NamedTuple):
    """A column in which row `r` holds `labels[codes[r]]`, or is missing if its code is -1."""

    keys: list[str]
    """Sorted."""
    labels: list[str]
    """The commonest spelling of each key."""
    codes: Integers
    key: Callable[[str], str] = str

    @classmethod
    def of(cls, text: Text, key: Callable[[str], str], missing: Collection[str]) -> "Categories":
        """Values with one `key` are one category. The `missing` keys are in lower case."""
        keys = [key(value) for value in text.values]
        label = {keys[code]: text.values[code] for code in np.argsort(text.counts(), stable=True)}
        known = sorted(key for key in label if key.lower() not in missing)
        position = {key: n for n, key in enumerate(known)}
        codes = np.array([position.get(key, -1) for key in keys], np.int32)
        return cls(known, [label[key] for key in known], codes[text.codes], key)

    def among(self, levels: Collection[str], by_value: bool) -> Array:
        """Whether each row is of one of these categories."""
        wanted: set[str | None] = {self.key(level) for level in levels}
        if by_value:
            wanted = {spelling.code_value(key or "") for key in wanted}
        keys = map(spelling.code_value, self.keys) if by_value else self.keys
        return np.asarray(np.array([*(key in wanted for key in keys), False])[self.codes])


Values = Doubles | Categories
"""Numbers or days, with NaN for the missing; or categories."""


@dataclass
class Column:
    table: RawTable
    name: str
    cells: Cells
    otherwise: str = ""
    """Ends the advice for an odd cell with another way out."""

    def parse(self, how: ColumnDescription) -> Values:
        if how.type == "category":
            return self.categories(how)
        return self.numbers(how) if how.type == "number" else self.dates(how)

    def numbers(self, how: ColumnDescription) -> Doubles:
        if isinstance(self.cells, Text):
            numbers = None if how.decimal == "," else self.cells.plain_numbers()
            if numbers is None:
                numbers = self.convert(lambda text: number(text, how), how)
            self.refuse(
                np.isinf(numbers),
                "is not a number" + (" like the others" if how.unit or how.decimal == "," else ""),
                "Correct or empty the cell, declare it with --missing",
            )
        else:
            numbers, unit = self.cells, self.table.time_units.get(self.name)
            if unit and unit != how.unit and how.unit in _PER_SECOND:
                numbers = numbers * _PER_SECOND[how.unit] / _PER_SECOND[unit]
        if codes := [spelling.number(code, ".") for code in how.missing]:
            numbers = np.where(np.isin(numbers, np.array(codes, float)), np.nan, numbers)
        self.refuse(np.abs(numbers) > spelling.LARGEST, "is too large a number")
        # One bit pattern for zero and one for NaN, since rows and tables are compared by hash.
        numbers = numbers + 0.0
        numbers[np.isnan(numbers)] = np.nan
        return numbers

    def presence(self, how: ColumnDescription) -> Doubles:
        """NaN where a number or a date is missing, whichever the column holds."""
        if isinstance(self.cells, Text):
            return self.convert(lambda _: 0.0, how)
        return self.numbers(how)

    def dates(self, how: ColumnDescription) -> Doubles:
        if self.are_times(how):
            return self.convert(spelling.time_of_day, how)
        days = self.days(how)
        self.refuse(
            np.isinf(days),
            "is not a date" + (" like the others" if how.date_order else ""),
            "Write it like 2024-01-31",
        )
        return days

    def days(self, how: ColumnDescription) -> Doubles:
        """Infinite where a cell is no date."""
        if self.iso_days is not None and not how.missing:
            return self.iso_days
        return self.convert(lambda text: spelling.days(text, how.date_order or "dmy"), how)

    @cached_property
    def iso_days(self) -> Doubles | None:
        """At NumPy's speed, if all dates are written as in 2024-01-31 14:30."""
        if all(map(_ISO_DATE.fullmatch, self.text.values)):
            with suppress(ValueError):
                times = np.array(self.text.values, "datetime64[us]")
                days = np.where(np.isnat(times), np.nan, times.astype(np.int64) / 1e6 / 86_400)
                return days[self.text.codes]
        return None

    def are_times(self, how: ColumnDescription) -> bool:
        absent = _absent(how)
        present = (value for value in self.text.values if value.lower() not in absent)
        return all(spelling.time_of_day(value) is not None for value in present)

    def categories(self, how: ColumnDescription) -> Categories:
        missing = spelling.MISSING - {word.lower() for word in how.not_missing}
        missing |= {spelling.category_key(code).lower() for code in how.missing}
        key = spelling.category_key if how.case else spelling.plain_key
        return Categories.of(self.text, partial(key, keep_case=how.case == "keep"), missing)

    @cached_property
    def text(self) -> Text:
        if isinstance(self.cells, Text):
            return self.cells
        values, codes = np.unique(self.cells + 0.0, return_inverse=True)
        return Text([spelling.written(value) for value in values.tolist()], codes)

    def sample(self, how: ColumnDescription) -> dict[str, int]:
        """Distinct values from all over the column, with their rows, less the missing."""
        values, counts, absent = self.text.values, self.text.counts(), _absent(how)
        codes = range(0, len(values), len(values) // SAMPLE + 1)
        return {values[n]: int(counts[n]) for n in codes if values[n].lower() not in absent}

    def convert(self, convert: Callable[[str], float | None], how: ColumnDescription) -> Doubles:
        """Each row's value: NaN where it is missing, and infinite where `convert` finds none."""
        absent = _absent(how)
        converted = [np.nan if v.lower() in absent else convert(v) for v in self.text.values]
        values = np.array([np.inf if value is None else value for value in converted], np.float64)
        return values[self.text.codes]

    def cell(self, row: int) -> str:
        """Its text, cut short for a message."""
        return self.text.values[int(self.text.codes[row])][:60]

    def refuse(self, odd: Array, problem: str, cure: str = "Correct or empty the cell") -> None:
        if not odd.any():
            return
        row, others = int(odd.argmax()), int(odd.sum()) - 1
        raise InputError(
            f"{self.table.origin}, {self.table.place(row)}, column {self.name!r}: "
            f"{self.cell(row)!r} {problem}{f' ({others:,} more like it)' if others else ''}. "
            f"{cure}{self.otherwise}."
        )


def number(text: str, how: ColumnDescription) -> float | None:
    """A percentage is a fraction. The column's own unit may be there or not."""
    if text.endswith("%"):
        text = text[:-1].strip() + "e-2"
    elif how.unit:
        text = spelling.without_unit(text, how.unit)
    return spelling.number(text, how.decimal or ".")


def _absent(how: ColumnDescription) -> frozenset[str]:
    return spelling.NO_VALUE | {code.lower() for code in how.missing}


def as_array(values: Values) -> Array:
    return values.codes if isinstance(values, Categories) else values


def take(values: Values, rows: Array | slice) -> Values:
    if isinstance(values, Categories):
        return values._replace(codes=values.codes[rows])
    return values[rows]
