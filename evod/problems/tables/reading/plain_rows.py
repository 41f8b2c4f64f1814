"""A text table's rows of data, copied as plain UTF-8, which DuckDB splits into cells.

DuckDB is told the layout, and types nothing: left to itself it guesses wrong in silence.
"""

import csv
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from evod.core.errors import InputError
from evod.problems.tables import limits
from evod.problems.tables.reading import layout, spelling
from evod.problems.tables.reading.duck import connect, fetch
from evod.problems.tables.reading.raw import Cells, Text, length

_MISSING = ", ".join(f"'{text}'" for text in sorted(spelling.MISSING))


@dataclass(frozen=True)
class PlainRows:
    origin: str
    file: BinaryIO
    separator: str
    width: int
    lines_above: int
    """In the original."""
    decimal_marks: str

    def cells(
        self, columns: Sequence[int], text: Collection[int], limit: int, lines: int
    ) -> dict[int, Cells]:
        """As `RawTable._load`. So many of its `lines` are not empty."""
        with connect(self.origin) as connection:
            cells = self._fetch(connection, columns, text, limit)
            some_span_lines = length(cells[columns[0]]) + 2 < lines
            if self.width > 1 and some_span_lines:
                self._check_quotes(connection)
            odd = [n for n, column in cells.items() if _needs_text(column)]
            return cells | self._fetch(connection, odd, odd, limit) if odd else cells

    def line_of(self, row: int) -> int | None:
        """In the original, from 1."""
        with (
            Path(self._rewound()).open(encoding="utf-8") as file,
            suppress(csv.Error, StopIteration),
        ):
            loaded = (
                n
                for n, cells in enumerate(csv.reader(file, delimiter=self.separator), 1)
                if self.width == 1 or not layout.is_blank(cells)
            )
            return self.lines_above + next(islice(loaded, row, None))
        return None

    def _fetch(
        self, connection: Any, columns: Sequence[int], text: Collection[int], limit: int
    ) -> dict[int, Cells]:
        selected = [f"coalesce(c{n}, '')" if n in text else self._number(n) for n in columns]
        query = f"SELECT {', '.join(selected)} FROM {self._source()} LIMIT {limit}"
        arrays = fetch(connection, query, self._rewound(), self.separator)
        self._check_rejects(connection)
        return {
            n: Text.of(array.tolist()) if n in text else array
            for n, array in zip(columns, arrays, strict=True)
        }

    def _rewound(self) -> str:
        """A path to the copy, which has no name."""
        self.file.seek(0)
        return f"/dev/fd/{self.file.fileno()}"

    def _check_quotes(self, connection: Any) -> None:
        """Two stray quotes make one cell of all the rows between them.

        Lines of honest text would seldom hold eight separators in just the right places.
        """
        separator, width = self.separator, self.width
        cells = ", ".join(f"coalesce(c{n}, '')" for n in range(width))
        query = (
            f"SELECT lines[1] FROM (SELECT string_split(concat_ws(?, {cells}), chr(10)) AS lines "
            f"FROM {self._source()}) WHERE len(lines) > {max(2, 8 // (width - 1))} "
            f"AND list_bool_and([len(string_split(line, ?)) = {width} FOR line IN lines]) LIMIT 1"
        )
        parameters = [separator, self._rewound(), separator, separator]
        if found := connection.execute(query, parameters).fetchone():
            raise InputError(
                f"{self.origin}: a quote in the row {found[0][:60]!r} closes only many rows "
                "later, and so hides those rows. Delete it."
            )

    def _source(self) -> str:
        names = [f"c{n}" for n in range(self.width)]
        source = (
            "read_csv(?, delim = ?, auto_detect = false, header = false, store_rejects = true, "
            "rejects_limit = 10000, hive_partitioning = false, quote = '\"', escape = '\"', "
            f"max_line_size = {4 * limits.ROW_CHARACTERS}, buffer_size = {2**24}, "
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

    def _check_rejects(self, connection: Any) -> None:
        """Rows that do not fit are an error, unless they are empty."""
        query = "SELECT DISTINCT line, error_type::VARCHAR, csv_line FROM reject_errors ORDER BY 1"
        for line, kind, content in connection.execute(query).fetchall():
            if "SIZE" in kind or content.replace(self.separator, "").strip():
                problem = "is too long" if "SIZE" in kind else "has a quote that does not close"
                if "COLUMNS" in kind:
                    more = "more" if "MANY" in kind else "fewer"
                    problem = f"has {more} cells than the table's {self.width} columns"
                raise InputError(
                    f"{self.origin}, row {line + self.lines_above}: "
                    f"{content.strip()[:60]!r} {problem}. "
                    "Correct the row, or delete it if it is a note."
                )


def _needs_text(cells: Cells) -> bool:
    """For a cell that is no plain number, or has more digits than a double can keep."""
    return not isinstance(cells, Text) and bool((np.abs(cells) >= spelling.EXACT).any())
