"""Opening a table, from a file or from memory."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evod.tasks.tables.raw import Cells, RawTable, Text
from evod.values.arrays import Array
from evod.values.errors import InputError

Source = Path | Mapping[str, Any]
"""A CSV, TSV or Parquet file, or columns by name."""


def read(source: Source, known: Collection[str] = ()) -> RawTable:
    """Opens a table. Names that are `known` to be among its columns help to find its header."""
    if isinstance(source, Path):
        # DuckDB is slow to import, and columns in memory have no need of it.
        from evod.tasks.tables.files import open_file

        return open_file(source, known)
    return InMemory(source)


class InMemory(RawTable):
    def __init__(self, columns: Mapping[str, Any]) -> None:
        super().__init__("The table", [str(name) for name in columns])
        self._arrays = [np.asanyarray(values) for values in columns.values()]
        if not self._arrays:
            raise InputError("The table has no columns. Give a mapping from names to columns.")
        for name, values in zip(self.names, self._arrays, strict=True):
            if values.ndim != 1 or len(values) != len(self._arrays[0]):
                raise InputError(
                    f"Column {name!r} has the shape {values.shape}. "
                    "Give every column one value for each row."
                )

    def _load(self, columns: Sequence[int], text: Collection[int], limit: int) -> dict[int, Cells]:
        return {column: _cells(self._arrays[column][:limit]) for column in columns}


def _cells(values: Array) -> Cells:
    if values.dtype.kind in "iuf":
        return np.asarray(np.ma.filled(values.astype(np.float64), np.nan))
    if values.dtype.kind == "m":
        return np.asarray(values / np.timedelta64(1, "s"))
    if values.dtype.kind == "M":
        values = values.astype("datetime64[us]")
    elif values.dtype.kind == "S":
        values = np.strings.decode(values, errors="replace")
    # NaN, NaT and pandas' NA all print as a spelling of a missing value.
    return Text.of(["" if value is None else str(value) for value in values.tolist()])
