"""A table as it was given, before anything is decided about its columns."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from evod.core.arrays import Array, Doubles, Integers
from evod.core.errors import InputError, suggest
from evod.problems.tables import limits
from evod.problems.tables.spelling import name_key


class Text(NamedTuple):
    """A column of text, whose row `r` holds `values[codes[r]]`."""

    values: list[str]
    codes: Integers

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Text":
        code = {value: n for n, value in enumerate(dict.fromkeys(cells))}
        codes = np.fromiter(map(code.__getitem__, cells), np.int32, len(cells))
        return cls([value.strip() for value in code], codes)

    def counts(self) -> Integers:
        return np.bincount(self.codes, minlength=len(self.values))


Cells = Doubles | Text
"""A column: numbers, with NaN for the missing, where that takes no judgement; or else text."""


def as_cells(values: Array, keep_spelling: bool) -> Cells:
    if keep_spelling and values.dtype == np.float32:  # Or 0.1 would be 0.10000000149011612.
        values = values.astype(str).astype(np.float64)
    if values.dtype.kind in "iuf":
        numbers = np.asarray(np.ma.filled(values.astype(np.float64), np.nan))
        if not (keep_spelling and (np.abs(numbers) >= 2**53).any()):  # Long codes would merge.
            return numbers
    if values.dtype.kind == "m":
        return np.asarray(values / np.timedelta64(1, "s"))
    if values.dtype.kind == "M":
        values = values.astype("datetime64[us]")
    elif values.dtype.kind == "S":
        values = np.strings.decode(values, errors="replace")
    # NaN, NaT and pandas' NA all print as a spelling of a missing value.
    return Text.of(["" if value is None else str(value) for value in values.tolist()])


class RawTable(ABC):
    """A table whose columns are named, and are loaded on demand. They are numbered from 0."""

    has_header = True
    decimal_marks = ""
    """Those that the table as a whole may use, for a column that leaves it open."""
    notes: tuple[str, ...] = ()
    """What the user should know about how it was read."""

    def __init__(self, origin: str, names: Sequence[str]) -> None:
        self.origin = origin
        self.names = [name.strip() or unnamed(n) for n, name in enumerate(names)]
        if len(names) > limits.COLUMNS:
            raise InputError(
                f"{origin} has {len(names):,} columns, and the limit is {limits.COLUMNS:,}. "
                "Keep the most promising ones."
            )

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

        A file's rows of bare separators are skipped.
        """
        most_rows = min(most_rows, limits.CELLS // len(columns))
        loaded = self._load(columns, text, most_rows + 1)
        rows = length(loaded[columns[0]])
        if rows == 0:
            raise InputError(f"{self.origin} has no rows of data. Check how it was made.")
        if rows > most_rows:
            raise InputError(
                f"{self.origin} has more than {most_rows:,} rows, the limit for "
                f"{len(columns):,} columns. Use a part of its rows."
            )
        return loaded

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
            advice = f"It has no header. {advice}"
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


def unnamed(column: int) -> str:
    return f"column {column + 1}"


def length(cells: Cells) -> int:
    return len(cells.codes if isinstance(cells, Text) else cells)
