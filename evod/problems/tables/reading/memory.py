"""Columns that are arrays already."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from evod.core.arrays import Array
from evod.core.errors import InputError, suggest
from evod.problems.tables.reading import spelling
from evod.problems.tables.reading.raw import Cells, RawTable, Text

_ABSENT = {"None", "nan", "NaN", "NaT", "<NA>"}
"""How the values print that stand for none."""


class InMemory(RawTable):
    is_typed = True

    def __init__(self, columns: Mapping[Any, Any]) -> None:
        super().__init__("The table", [str(name) for name in columns])
        self._numbered = any(isinstance(name, int | np.integer) for name in columns)
        self._arrays = [_as_array(values) for values in columns.values()]
        if not self._arrays:
            raise InputError("The table has no columns. Give a mapping from names to columns.")
        for name, values in zip(self.names, self._arrays, strict=True):
            if values.ndim != 1 or len(values) != len(self._arrays[0]):
                raise InputError(
                    f"Column {name!r} has the shape {values.shape}. "
                    "Give every column one value for each row."
                )
            if values.dtype.kind == "m":
                self.time_units[name] = "s"
            if values.dtype.kind in "OUS" and any(isinstance(v, str | bytes) for v in values[:99]):
                self.declared_text.add(name)

    def find(self, column: str | int, apart_from: Collection[int] = ()) -> int:
        """Where the names are numbers, a number is a name and no place."""
        if self._numbered and not self.matches(name := str(column)):
            raise InputError(f"The table has no column {name}. {suggest(name, self.names)}")
        return super().find(str(column) if self._numbered else column, apart_from)

    def _load(self, columns: Sequence[int], text: Collection[int], limit: int) -> dict[int, Cells]:
        return {n: as_cells(self._arrays[n][:limit], n in text) for n in columns}


def _as_array(values: Any) -> Array:
    array: Array = np.asanyarray(values)
    if array.dtype.kind == "U" and isinstance(values, list | tuple):  # Or NaN would become text.
        return np.array(values, object)
    if array.dtype == object and array.ndim == 1:
        first = next((value for value in array if value is not None), None)
        if hasattr(first, "total_seconds"):
            return array.astype("timedelta64[us]")
    return array


def as_cells(values: Array, keep_spelling: bool) -> Cells:
    if keep_spelling and values.dtype == np.float32:  # Or 0.1 would be 0.10000000149011612.
        values = values.astype(str).astype(np.float64)
    if values.dtype.kind in "iuf":
        numbers = np.asarray(np.ma.filled(values.astype(np.float64), np.nan))
        may_be_codes = keep_spelling or values.dtype.kind != "f"
        if not (may_be_codes and (np.abs(numbers) >= spelling.EXACT).any()):
            return numbers
    if values.dtype.kind == "m":
        return np.asarray(values / np.timedelta64(1, "s"))
    if values.dtype.kind == "M":
        values = values.astype("datetime64[us]")
    elif values.dtype.kind == "S":
        values = np.strings.decode(values, errors="replace")
    return Text.of([cell if type(cell) is str else _text(cell) for cell in values.tolist()])


def _text(cell: Any) -> str:
    text = str(cell)
    return "" if text in _ABSENT and not isinstance(cell, str) else text
