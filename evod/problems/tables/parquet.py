"""Parquet files."""

import glob
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from evod.problems.tables.duck import connect, fetch
from evod.problems.tables.raw import Cells, RawTable, as_cells

_NATIVE = re.compile(r"[A-Z]*INT|U?INTEGER|FLOAT|DOUBLE")
_DECIMAL = re.compile(r"DECIMAL\(.*\)")


class Parquet(RawTable):
    _FROM = "read_parquet(?, hive_partitioning = false)"

    def __init__(self, path: Path) -> None:
        self._pattern = glob.escape(str(path.resolve()))
        with connect(path) as connection:
            query = f"DESCRIBE SELECT * FROM {self._FROM}"
            names, self._types, *_ = fetch(connection, query, self._pattern)
        super().__init__(str(path), list(names))

    def _load(self, columns: Sequence[int], text: Collection[int], limit: int) -> dict[int, Cells]:
        def expression(column: int) -> str:
            kind, cell = self._types[column], f"#{column + 1}"
            if not _NATIVE.fullmatch(kind):
                cell += "::DOUBLE" if _DECIMAL.fullmatch(kind) else "::VARCHAR"
            return f"{cell} AS c{column}"

        query = f"SELECT {', '.join(map(expression, columns))} FROM {self._FROM} LIMIT {limit}"
        with connect(self.origin) as connection:
            arrays = fetch(connection, query, self._pattern)
        return {n: as_cells(array, n in text) for n, array in zip(columns, arrays, strict=True)}
