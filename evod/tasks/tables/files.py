"""CSV, TSV and Parquet files, read by DuckDB. No name or path of the user's becomes SQL."""

import csv
import glob
import gzip
import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

import duckdb
import numpy as np

from evod.tasks.tables import limits, spelling
from evod.tasks.tables.layout import TOP, find_layout, is_blank
from evod.tasks.tables.raw import Cells, RawTable, Text
from evod.values.errors import InputError

_SAMPLE_LINES, _SAMPLE_CHARACTERS = 300, 2**18
_LONGEST_LINE = 2_000_000
_TOTAL = re.compile(r'[",;|\s]*((grand )?totals?|sum|average):?"?[,;|\t]', re.IGNORECASE)
_NUMERIC = "INT", "FLOAT", "DOUBLE", "DECIMAL"
_MISSING = ", ".join(f"'{text}'" for text in sorted(spelling.MISSING))


def open_file(path: Path, known: Collection[str]) -> RawTable:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsx", ".ods", ".zip", ".json"):
        raise InputError(f"{path}: evod reads CSV, TSV and Parquet. Save it as one of those.")
    return Parquet(path) if suffix in (".parquet", ".pq") else Delimited(path, known)


@contextmanager
def connect(subject: object) -> Iterator[Any]:
    """DuckDB, with nothing to download and nowhere to spill."""
    config: Any = {"autoinstall_known_extensions": False, "temp_directory": ""}
    try:
        with duckdb.connect(config=config) as connection:
            connection.execute("SET enable_progress_bar = false")
            yield connection
    except duckdb.Error as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"Cannot read {subject}: {reason}.") from None


def _fetch(connection: Any, query: str, *parameters: object) -> list[Any]:
    return list(connection.execute(query, parameters).fetchnumpy().values())


class Parquet(RawTable):
    _FROM = "read_parquet(?, hive_partitioning = false)"

    def __init__(self, path: Path) -> None:
        self._pattern = glob.escape(str(path.resolve()))
        with connect(path) as connection:
            query = f"DESCRIBE SELECT * FROM {self._FROM}"
            names, self._types, *_ = _fetch(connection, query, self._pattern)
        super().__init__(str(path), list(names))

    def _load(self, columns: Sequence[int], text: Collection[int], limit: int) -> dict[int, Cells]:
        def expression(column: int) -> str:
            kind = self._types[column].partition("(")[0]
            if kind.endswith((*_NUMERIC, "INTEGER")):
                return f"coalesce(#{column + 1}::DOUBLE, 'nan') AS c{column}"
            return f"coalesce(#{column + 1}::VARCHAR, '') AS c{column}"

        query = f"SELECT {', '.join(map(expression, columns))} FROM {self._FROM} LIMIT {limit}"
        with connect(self.origin) as connection:
            arrays = _fetch(connection, query, self._pattern)
        cells = [Text.of(array.tolist()) if array.dtype == object else array for array in arrays]
        return dict(zip(columns, cells, strict=True))


class Delimited(RawTable):
    """DuckDB is told the layout, and types nothing: left to itself it guesses wrong in silence."""

    def __init__(self, path: Path, known: Collection[str]) -> None:
        self._path, lines, size = path, [], 0
        with self._opened() as file:
            while line := file.readline(_LONGEST_LINE):
                lines.append(line)
                size += len(line)
                if len(line) == _LONGEST_LINE:
                    raise InputError(f"{path}, row {len(lines)} is too long for a table's row.")
                if len(lines) == _SAMPLE_LINES or (size > _SAMPLE_CHARACTERS and len(lines) > TOP):
                    break
        if lines and lines[0].count("\0") > len(lines[0]) / 3:
            raise self._not_utf8()
        if (layout := find_layout(lines, known)) is None:
            raise InputError(f"{path} is empty. Check how it was made.")
        self._layout, self.has_header = layout, layout.header is not None
        super().__init__(str(path), layout.header or [""] * layout.width)
        self.decimal_marks = spelling.decimal_marks(c for row in layout.sample[:TOP] for c in row)
        if layout.skipped:
            self.notes += (f"The table starts in row {layout.skipped + 1}.",)
        if not self.has_header:
            self.notes += ("There is no header, so the columns go by their numbers.",)

    @contextmanager
    def _opened(self) -> Iterator[TextIO]:
        opener = gzip.open if self._path.suffix.lower() == ".gz" else open
        try:
            with opener(self._path, "rt", encoding="utf-8-sig") as file:
                yield file
        except UnicodeDecodeError:
            raise self._not_utf8() from None
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"Cannot read {self._path}: {error}.") from None

    def _not_utf8(self) -> InputError:
        return InputError(f"{self._path} is not UTF-8 text. Save it as 'CSV UTF-8'.")

    def _load(self, columns: Sequence[int], text: Collection[int], limit: int) -> dict[int, Cells]:
        with TemporaryDirectory(prefix="evod-") as folder, connect(self.origin) as connection:
            rows = Path(folder, "rows.csv")
            if not self._copy_rows(rows):
                return dict.fromkeys(columns, np.empty(0))

            def fetch(wanted: list[int], as_text: Collection[int]) -> dict[int, Cells]:
                selected = [
                    f"coalesce(c{n}, '')" if n in as_text else self._number(n) for n in wanted
                ]
                query = f"SELECT {', '.join(selected)} FROM {self._source()} LIMIT {limit}"
                arrays = _fetch(connection, query, glob.escape(str(rows)), self._layout.separator)
                self._check_rejects(connection)
                return {
                    n: Text.of(array.tolist()) if n in as_text else array
                    for n, array in zip(wanted, arrays, strict=True)
                }

            cells = fetch(list(columns), {*text, *self._wordy(columns)})
            odd = [n for n, c in cells.items() if not isinstance(c, Text) and np.isinf(c).any()]
            return cells | fetch(odd, odd) if odd else cells

    def _copy_rows(self, destination: Path) -> bool:
        """The data alone, with one kind of line end, as DuckDB's strict reader needs it."""
        with self._opened() as file, destination.open("w", encoding="utf-8", newline="") as copy:
            for _ in range(self._layout.data_start):
                file.readline()
            size, tail = 0, ""
            while block := file.read(2**20):
                tail = tail[-(2**16) :] + block
                if (size := size + copy.write(block)) > limits.CHARACTERS:
                    raise InputError(
                        f"{self.origin} has more than {limits.CHARACTERS:,} characters, the limit. "
                        "Use a part of its rows."
                    )
        last = tail.rstrip(f"{self._layout.separator} \n").rpartition("\n")[2]
        if (total := _TOTAL.match(last)) and tail.count(total[0]) == 1:
            raise InputError(
                f"{self.origin}: the last row, {last[:60]!r}, holds totals, not data. Delete it."
            )
        return size > 0

    def _source(self) -> str:
        names = [f"c{n}" for n in range(self._layout.width)]
        source = (
            "read_csv(?, delim = ?, auto_detect = false, header = false, store_rejects = true, "
            "rejects_limit = 10000, hive_partitioning = false, quote = '\"', escape = '\"', "
            f"columns = {dict.fromkeys(names, 'VARCHAR')})"
        )
        if len(names) == 1:  # An empty row is then a missing value.
            return source
        # The first test settles nearly every row, and spares it the second.
        is_filled = f"trim(concat({', '.join(names)})) <> ''"
        return f"{source} WHERE CASE WHEN c0 > ' ~' THEN true ELSE {is_filled} END"

    def _number(self, column: int) -> str:
        """Plain numbers, at DuckDB's speed. Any other cell is infinite, to be read again."""
        cell = f"c{column}"
        plain = f"replace({cell}, '.', 'x')" if "," in self.decimal_marks else cell
        plain = f"replace({plain}, ',', '.')" if self.decimal_marks == "," else plain
        is_missing = f"lower(trim(coalesce({cell}, ''))) IN ({_MISSING})"
        other = f"CASE WHEN {is_missing} THEN 'nan' ELSE 'inf' END::DOUBLE"
        return f"coalesce(TRY_CAST({plain} AS DOUBLE), {other})"

    def _wordy(self, columns: Sequence[int]) -> Iterator[int]:
        """Those that are plainly not numbers, going by the first rows."""
        for column in columns:
            cells = [row[column] for row in self._layout.sample[:5] if column < len(row)]
            if any(
                c.lower() not in spelling.MISSING and ("_" in c or not spelling.is_number(c))
                for c in cells
            ):
                yield column

    def _check_rejects(self, connection: Any) -> None:
        """Rows that do not fit are an error, unless they are empty."""
        query = "SELECT DISTINCT line, error_type::VARCHAR, csv_line FROM reject_errors ORDER BY 1"
        for line, kind, content in connection.execute(query).fetchall():
            if content.replace(self._layout.separator, "").strip():
                problem = "has a quote that does not close"
                if "COLUMNS" in kind:
                    more = "more" if "MANY" in kind else "fewer"
                    problem = f"has {more} cells than the table's {self._layout.width} columns"
                raise InputError(
                    f"{self.origin}, row {line + self._layout.data_start}: "
                    f"{content.strip()[:60]!r} {problem}. "
                    "Correct the row, or delete it if it is a note."
                )

    def place(self, row: int) -> str:
        with self._opened() as file, suppress(csv.Error, StopIteration):
            lines = islice(file, self._layout.data_start, None)
            reader = csv.reader(lines, delimiter=self._layout.separator)
            loaded = (
                n
                for n, cells in enumerate(reader, 1)
                if self._layout.width == 1 or not is_blank(cells)
            )
            return f"row {self._layout.data_start + next(islice(loaded, row, None))}"
        return f"data {super().place(row)}"
