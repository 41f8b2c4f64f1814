"""Parquet files."""

import glob
import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from evod.problems.tables.reading.duck import connect, fetch
from evod.problems.tables.reading.memory import as_cells
from evod.problems.tables.reading.raw import Cells, RawTable

_NATIVE = re.compile(r"[A-Z]*INT|U?INTEGER|FLOAT|DOUBLE")
_DECIMAL = re.compile(r"DECIMAL\(.*\)")


class Parquet(RawTable):
    is_typed = True
    _FROM = "read_parquet(?, hive_partitioning = false)"

    def __init__(self, path: Path) -> None:
        self._pattern = glob.escape(str(path.resolve()))
        with connect(path) as connection:
            query = f"DESCRIBE SELECT * FROM {self._FROM}"
            names, self._types, *_ = fetch(connection, query, self._pattern)
            query = "SELECT value FROM parquet_kv_metadata(?) WHERE key = 'pandas'"
            written_by_pandas = connection.execute(query, [self._pattern]).fetchone()
        super().__init__(str(path), list(names))
        kinds = list(zip(self.names, self._types, strict=True))
        self.declared_text = {name for name, kind in kinds if kind == "VARCHAR"}
        self.time_units = {name: "s" for name, kind in kinds if kind == "INTERVAL"}
        # pandas stores a duration as a bare count, and says elsewhere of what.
        with suppress(ValueError, LookupError, TypeError):
            for column in json.loads(written_by_pandas[0])["columns"]:
                if unit := re.fullmatch(r"timedelta64\[([mun]?s)\]", column["numpy_type"]):
                    self.time_units[str(column["name"]).strip()] = unit[1]

    def _load(self, columns: Sequence[int], text: Collection[int], limit: int) -> dict[int, Cells]:
        def expression(column: int) -> str:
            kind, cell = self._types[column], f"#{column + 1}"
            if kind == "INTERVAL":
                cell = f"epoch({cell})"
            elif not _NATIVE.fullmatch(kind):
                cell += "::DOUBLE" if _DECIMAL.fullmatch(kind) else "::VARCHAR"
            return f"{cell} AS c{column}"

        query = f"SELECT {', '.join(map(expression, columns))} FROM {self._FROM} LIMIT {limit}"
        with connect(self.origin) as connection:
            arrays = fetch(connection, query, self._pattern)
        return {n: as_cells(array, n in text) for n, array in zip(columns, arrays, strict=True)}
