"""A table as it was given, before anything is decided about its columns."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from evod.core.arrays import Doubles, Integers
from evod.core.errors import InputError, suggest
from evod.core.names import distinct
from evod.networks.description import Description
from evod.problems.tables import limits
from evod.problems.tables.reading.spelling import name_key


class Text(NamedTuple):
    """A column of text, whose row `r` holds `values[codes[r]]`."""

    values: list[str]
    codes: Integers

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Text":
        code = {value: n for n, value in enumerate(dict.fromkeys(cells))}
        codes = np.fromiter(map(code.__getitem__, cells), np.int32, len(cells))
        return cls([value.strip() for value in code], codes)

    def plain_numbers(self) -> Doubles | None:
        """At NumPy's speed, if every cell is empty or is written as in -1.5e3."""
        if not re.search(r"[^-+.eE0-9]", "".join(self.values)):
            with suppress(ValueError):
                return np.array([value or "nan" for value in self.values], np.float64)[self.codes]
        return None

    def counts(self) -> Integers:
        return np.bincount(self.codes, minlength=len(self.values))


Cells = Doubles | Text
"""A column: numbers, with NaN for the missing, where that takes no judgement; or else text."""


class RawTable(ABC):
    """A table whose columns are named, and are loaded on demand. They are numbered from 0."""

    description = Description()
    """Of the file as a whole."""
    is_typed = False
    """Whether it has its own way to say that a cell is missing, so that text means what it says."""
    decimal_marks = ""
    """Those that the table as a whole may use, for a column that leaves it open."""

    def __init__(self, origin: str, names: Sequence[str]) -> None:
        self.origin = origin
        self.notes: list[str] = []
        """What the user should know about how it was read."""
        self.declared_text: set[str] = set()
        """The columns whose own type is text, even if they look like numbers."""
        self.time_units: dict[str, str] = {}
        """For each column of durations, what its numbers count."""
        self.names = [name.strip() or unnamed(n) for n, name in enumerate(names)]
        if len(names) > limits.COLUMNS:
            raise InputError(
                f"{origin} has {len(names):,} columns, and the limit is {limits.COLUMNS:,}. "
                "Keep the most promising ones."
            )

    @property
    def has_header(self) -> bool:
        return self.description.header != 0

    def reads_plainly(self, decimal: str) -> bool:
        """Whether `load` may turn cells with this decimal mark into numbers by itself."""
        return True

    @abstractmethod
    def _load(self, columns: Sequence[int], text: Collection[int], limit: int) -> dict[int, Cells]:
        """As `load`, but it may stop at `limit` rows."""

    def load(
        self,
        columns: Sequence[int],
        text: Collection[int] = (),
        most_rows: int = limits.CELLS,
    ) -> dict[int, Cells]:
        """The cells of `columns`. Those also in `text` keep their spelling, if they have one.

        A file's rows of bare separators are skipped. A table is loaded only once.
        """
        most_rows = min(most_rows, limits.CELLS // len(columns))
        loaded = self._load(columns, text, most_rows + 1)
        rows = length(loaded[columns[0]])
        if rows == 0:
            raise InputError(f"{self.origin} has no rows of data. Check how it was made.")
        if rows > most_rows:
            raise self._too_many_rows(most_rows, len(columns))
        return loaded

    def _too_many_rows(self, most: int, columns: int) -> InputError:
        return InputError(
            f"{self.origin} has more than {most:,} rows, the limit for {columns:,} columns. "
            "Use a part of its rows."
        )

    def place(self, row: int) -> str:
        """Where the user will find a row that was loaded."""
        return f"row {row + 1}"

    def matches(self, name: str) -> list[int]:
        """The columns of just this name, or else of this name in another spelling."""
        if name in self.names:
            return [n for n, other in enumerate(self.names) if other == name]
        key = name_key(name)
        return [n for n, other in enumerate(self.names) if name_key(other) == key]

    def find(self, column: str | int, apart_from: Collection[int] = ()) -> int:
        """A column by its name, or by its number from 1."""
        named = self.matches(column) if isinstance(column, str) else []
        found = [n for n in named if n not in apart_from]
        if len(found) > 1:
            raise InputError(
                f"{self.origin}: columns {found[0] + 1} and {found[1] + 1} are both named "
                f"{column!r}. Rename one, or --drop it by its number."
            )
        if found:
            return found[0]
        if str(column).isdecimal() and 1 <= int(column) <= len(self.names):
            return int(column) - 1
        advice = f"Give a number from 1 to {len(self.names)}."
        if not self.has_header:
            advice = (
                f"It seems to have no header. {advice} If it has one, name its row: --header 1."
            )
        elif isinstance(column, str):
            advice = suggest(column, self.names)
        raise InputError(f"{self.origin} has no column {column!r}. {advice}")

    def find_all(self, columns: Sequence[str | int]) -> set[int]:
        """Text that is no column's name may list several, with commas between."""
        parts = (
            column.split(",") if isinstance(column, str) and not self.matches(column) else [column]
            for column in columns
        )
        return {
            self.find(part.strip() if isinstance(part, str) else part)
            for some in parts
            for part in some
        }


def column_names(header: Sequence[str] | None, width: int) -> list[str]:
    """A first column with no name gets the one that pandas gives it, and is taken for an id."""
    if header is None:
        return [""] * width
    first, *others = header
    return [first or distinct(["Unnamed: 0"], others)[0], *others] + [""] * (width - len(header))


def unnamed(column: int) -> str:
    return f"column {column + 1}"


def length(cells: Cells) -> int:
    return len(cells.codes if isinstance(cells, Text) else cells)
