"""Parquet files."""

import glob
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from evod.tasks.tables.duck import connect, fetch
from evod.tasks.tables.raw import Cells, RawTable, Text

_NUMERIC = re.compile(r"[A-Z]*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)")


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
            is_code = column in text and kind.endswith(("BIGINT", "HUGEINT"))
            if is_code or not _NUMERIC.fullmatch(kind):
                return f"coalesce({cell}::VARCHAR, '') AS c{column}"
            if column in text and kind == "FLOAT":  # Or 0.1 would be 0.10000000149011612.
                cell += "::VARCHAR"
            return f"coalesce({cell}::DOUBLE, 'nan') AS c{column}"

        query = f"SELECT {', '.join(map(expression, columns))} FROM {self._FROM} LIMIT {limit}"
        with connect(self.origin) as connection:
            arrays = fetch(connection, query, self._pattern)
        cells = [Text.of(array.tolist()) if array.dtype == object else array for array in arrays]
        return dict(zip(columns, cells, strict=True))
