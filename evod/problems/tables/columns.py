"""A column's cells as numbers, dates or categories. A cell that does not fit is an error."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from evod.core.arrays import Array, Doubles, Integers
from evod.core.errors import InputError
from evod.problems.tables import spelling
from evod.problems.tables.raw import Cells, RawTable, Text

Type = Literal["number", "date", "category"]

SAMPLE = 500
"""The distinct values from which a column's type and decimal mark are judged."""

_CURRENCY = r"[A-Z]{1,2}\$ ?|(?:AUD|BRL|CAD|CHF|CNY|DKK|EUR|GBP|INR|JPY|NOK|PLN|SEK|USD) ?"
_MEASURE = re.compile(rf"[+-]?[\d.,]*\d ?([^\d\s.,][^\d\s]{{0,7}})|({_CURRENCY})-?\d[\d.,']*")
"""A number with a unit after it, or an amount with a currency before it."""


class Categories(NamedTuple):
    """A column in which row `r` holds `labels[codes[r]]`, or is missing if its code is -1."""

    keys: list[str]
    """Sorted."""
    labels: list[str]
    """The commonest spelling of each key."""
    codes: Integers

    def holds(self, level: str, by_value: bool) -> Array:
        """Whether each row is of this category."""
        key = spelling.category_key(level)
        if by_value:
            value = spelling.code_value(key)
            is_it = [spelling.code_value(other) == value for other in self.keys]
            return np.asarray(np.array([*is_it, False])[self.codes])
        code = bisect_left(self.keys, key)
        if self.keys[code : code + 1] != [key]:
            return np.zeros(len(self.codes), bool)
        return np.asarray(self.codes == code)


Values = Doubles | Categories
"""Numbers or days, with NaN for the missing; or categories."""


@dataclass
class Column:
    table: RawTable
    name: str
    cells: Cells
    otherwise: str = ""
    """Ends the advice for an odd cell with another way out."""

    def guess_type(self) -> Type:
        """Numbers or dates if most cells, or most distinct values, are such."""
        if not isinstance(self.cells, Text):
            return "number"
        sample, counts = self._sample, self.cells.counts()
        tests: dict[Type, Callable[[str], bool]] = {
            "number": spelling.is_number,
            "date": spelling.is_date,
        }
        for kind, fits in tests.items():
            fitting = [code for code, value in sample.items() if fits(value)]
            most_cells = 2 * counts[fitting].sum() > counts[list(sample)].sum()
            if most_cells or 2 * len(fitting) > len(sample):
                return kind
        if len(sample) > 10 and self._are_times():  # A few times of day are better as categories.
            return "date"
        units = Counter(m[1] or m[2] for m in map(_MEASURE.fullmatch, sample.values()) if m)
        # Numbers that share a unit are numbers too, and parsing will object to the unit.
        with_unit = max(units.values(), default=0)
        return "number" if with_unit > max(len(sample) / 2, 10) else "category"

    def parse(self, kind: Type) -> Values:
        if kind == "category":
            return self.categories()
        return self.numbers() if kind == "number" else self.dates()

    def numbers(self) -> Doubles:
        numbers = self._spelt_numbers() if isinstance(self.cells, Text) else self.cells
        self._refuse(np.abs(numbers) > spelling.LARGEST, "is too large a number")
        # One bit pattern for zero and one for NaN, since rows and tables are compared by hash.
        return np.where(np.isnan(numbers), np.nan, numbers + 0.0)

    def presence(self) -> Doubles:
        """NaN where a number or a date is missing, whichever the column holds."""
        return self._convert(lambda _: 0.0) if isinstance(self.cells, Text) else self.cells

    def dates(self) -> Doubles:
        if self._are_times():
            return self._convert(spelling.time_of_day)
        day_first, month_first = (
            self._convert(lambda text: spelling.days(text, True)),
            self._convert(lambda text: spelling.days(text, False)),
        )
        days = min(day_first, month_first, key=lambda days: np.isinf(days).sum())
        self._refuse(np.isinf(days), "is not a date", "Write it like 2024-01-31")
        if np.isinf(day_first).sum() == np.isinf(month_first).sum():
            self._refuse(
                np.abs(day_first - month_first) > 0,
                "could have its day or its month first",
                "Write the dates like 2024-01-31",
            )
        return days

    def categories(self) -> Categories:
        text = self._text
        keys = [spelling.category_key(value) for value in text.values]
        label = {keys[code]: text.values[code] for code in np.argsort(text.counts(), stable=True)}
        known = sorted(label.keys() - spelling.MISSING)
        position = {key: n for n, key in enumerate(known)}
        codes = np.array([position.get(key, -1) for key in keys], np.int32)
        return Categories(known, [label[key] for key in known], codes[text.codes])

    def spellings_of_missing(self) -> list[str]:
        """The words, such as NA, that `categories` takes for missing values."""
        return sorted(
            {v for v in self._text.values if v.isalpha() and v.lower() in spelling.MISSING}
        )

    @cached_property
    def _text(self) -> Text:
        if isinstance(self.cells, Text):
            return self.cells
        values, codes = np.unique(self.cells + 0.0, return_inverse=True)
        return Text([spelling.written(value) for value in values.tolist()], codes)

    @cached_property
    def _sample(self) -> dict[int, str]:
        """Distinct values from all over the column, by their codes."""
        values = self._text.values
        codes = range(0, len(values), len(values) // SAMPLE + 1)
        return {n: values[n] for n in codes if values[n].lower() not in spelling.NO_VALUE}

    def _are_times(self) -> bool:
        present = (value for value in self._text.values if value.lower() not in spelling.NO_VALUE)
        return all(spelling.time_of_day(value) is not None for value in present)

    def _spelt_numbers(self) -> Doubles:
        sample = list(self._sample.values())
        unit = "%" if 2 * sum(value.endswith("%") for value in sample) > len(sample) else ""
        marks = spelling.decimal_marks(sample)[:1] or self.table.decimal_marks
        mark = marks[:1] or "."

        def number(text: str) -> float | None:
            if not text.endswith(unit):
                return None
            return spelling.number(text.removesuffix(unit).strip() + ("e-2" if unit else ""), mark)

        numbers = self._convert(number)
        self._refuse(
            np.isinf(numbers),
            "is not a number" + (" like the others" if unit or mark == "," else ""),
            "Correct or empty the cell, delete the row if it holds units or totals",
        )
        if len(marks) != 1:  # With no sign of decimal commas, a point is taken at its word.
            self._refuse(
                self._convert(lambda text: any(sign in text for sign in marks or ",")) > 0,
                "could have a decimal mark or a thousands separator",
                "Save it with no thousands separators, decimal points, and commas between cells",
            )
        return numbers

    def _convert(self, convert: Callable[[str], float | None]) -> Doubles:
        """Each row's value: NaN where it is missing, and infinite where `convert` finds none."""
        converted = [
            np.nan if value.lower() in spelling.NO_VALUE else convert(value)
            for value in self._text.values
        ]
        values = np.array([np.inf if value is None else value for value in converted], np.float64)
        return values[self._text.codes]

    def _refuse(self, odd: Array, problem: str, cure: str = "Correct or empty the cell") -> None:
        if not odd.any():
            return
        row, others = int(odd.argmax()), int(odd.sum()) - 1
        value = self._text.values[self._text.codes[row]]
        raise InputError(
            f"{self.table.origin}, {self.table.place(row)}, column {self.name!r}: "
            f"{value[:60]!r} {problem}{f' ({others:,} more like it)' if others else ''}. "
            f"{cure}{self.otherwise}."
        )


def as_array(values: Values) -> Array:
    return values.codes if isinstance(values, Categories) else values


def take(values: Values, rows: Array | slice) -> Values:
    if isinstance(values, Categories):
        return values._replace(codes=values.codes[rows])
    return values[rows]
