"""Opening a table, from a file or from memory."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evod.core.errors import InputError
from evod.problems.tables.raw import Cells, RawTable, as_cells

Source = Path | Mapping[str, Any]
"""A CSV, TSV or Parquet file, or columns by name."""


def read(source: Source, known: Collection[str], headless: bool = False) -> RawTable:
    """Opens a table. Names that are `known` to be among its columns help to find its header.

    A `headless` file is expected to have none.
    """
    if not isinstance(source, Path):
        return InMemory(source)
    # DuckDB is slow to import, and columns in memory have no need of it.
    from evod.problems.tables.delimited import Delimited
    from evod.problems.tables.parquet import Parquet

    if not source.is_file():
        raise InputError(f"There is no file {source}. Check the path.")
    suffix = source.suffix.lower()
    if suffix in (".xls", ".xlsx", ".ods", ".zip", ".json"):
        raise InputError(f"{source}: evod reads CSV, TSV and Parquet. Save it as one of those.")
    return Parquet(source) if suffix in (".parquet", ".pq") else Delimited(source, known, headless)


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
        return {n: as_cells(self._arrays[n][:limit], n in text) for n in columns}
