"""CSV and TSV files."""

import csv
import glob
import gzip
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

import numpy as np

from evod.core.errors import InputError
from evod.core.names import distinct
from evod.problems.tables import limits, spelling, totals
from evod.problems.tables.duck import connect, fetch
from evod.problems.tables.layout import TOP, find_layout, is_blank
from evod.problems.tables.raw import Cells, RawTable, Text, length

_SAMPLE_LINES, _SAMPLE_CHARACTERS = 300, 2**18
_LONGEST_LINE = 2_000_000
_INDEX = "Unnamed: 0"
"""What pandas calls a first column with no name. It is taken for an id."""
_GAPS = "Rows of bare separators are skipped as empty."
_MISSING = ", ".join(f"'{text}'" for text in sorted(spelling.MISSING))


class Delimited(RawTable):
    """DuckDB is told the layout, and types nothing: left to itself it guesses wrong in silence."""

    def __init__(self, path: Path, known: Collection[str], headless: bool) -> None:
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
        if (layout := find_layout(lines, known, headless)) is None:
            raise InputError(f"{path} is empty. Check how it was made.")
        self._layout, self.has_header = layout, layout.header is not None
        super().__init__(str(path), self._names("".join(lines[layout.data_start :]).lstrip()))
        shown = spelling.decimal_marks(cell for row in layout.sample[:TOP] for cell in row)
        # Semicolons are the separator where 1.234 is over a thousand, so either mark may be meant.
        self.decimal_marks = shown or (".," if layout.separator == ";" else "")
        if layout.skipped:
            self.notes += (f"The table starts in row {layout.skipped + 1}.",)

    def _names(self, first_row: str) -> list[str]:
        header, width, sample = self._layout.header, self._layout.width, self._layout.sample
        if header is None:
            return [""] * width
        if 2 * sum(any(row[len(header) : width]) for row in sample) > len(sample):
            # R writes its rows' names first, in quotes, and no name for them.
            are_names = first_row.startswith('"') and len({row[0] for row in sample}) == len(sample)
            if len(header) + 1 < width or not are_names:
                raise InputError(
                    f"{self._path}: the header has {len(header)} names, but the rows have {width} "
                    "cells. Give every column a name."
                )
            header = ["", *header]
            self.notes += ("The header is one name short, so the first column is the rows' names.",)
        first, *others = header
        return [first or distinct([_INDEX], others)[0], *others] + [""] * (width - len(header))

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
            if not (lines := self._copy_rows(rows)):
                return dict.fromkeys(columns, np.empty(0))

            def cells_of(wanted: list[int], as_text: Collection[int]) -> dict[int, Cells]:
                selected = [
                    f"coalesce(c{n}, '')" if n in as_text else self._number(n) for n in wanted
                ]
                query = f"SELECT {', '.join(selected)} FROM {self._source()} LIMIT {limit}"
                arrays = fetch(connection, query, glob.escape(str(rows)), self._layout.separator)
                self._check_rejects(connection)
                return {
                    n: Text.of(array.tolist()) if n in as_text else array
                    for n, array in zip(wanted, arrays, strict=True)
                }

            cells = cells_of(list(columns), {*text, *self._wordy(columns)})
            some_span_lines = length(cells[columns[0]]) + 2 < min(lines, limit)
            if self._layout.width > 1 and some_span_lines:
                self._check_quotes(connection, glob.escape(str(rows)))
            odd = [n for n, c in cells.items() if not isinstance(c, Text) and np.isinf(c).any()]
            return cells | cells_of(odd, odd) if odd else cells

    def _copy_rows(self, destination: Path) -> int:
        """The data alone, with one kind of line end, as DuckDB needs it. Returns how many lines."""
        with self._opened() as file, destination.open("w", encoding="utf-8", newline="") as copy:
            *_, header = "", *islice(file, self._layout.data_start)
            size, lines, tail = 0, 1, "\n"
            while block := file.read(2**20):
                if (size := size + copy.write(block)) > limits.CHARACTERS:
                    raise InputError(
                        f"{self.origin} has more than {limits.CHARACTERS:,} characters, the limit. "
                        "Use a part of its rows."
                    )
                lines, tail = lines + block.count("\n"), tail[-(2**16) :] + block
                self._check_rows(tail, header)
            # In a table of one column, blank lines at the end would count as missing values.
            copy.truncate(size := max(copy.tell() - len(tail) + len(tail.rstrip("\n")), 0))
        totals.check_label(self.origin, tail)
        return lines if size else 0

    def _check_rows(self, rows: str, header: str) -> None:
        """For those that DuckDB would take without a word."""
        separators = self._layout.separator * (self._layout.width - 1)
        if separators and _GAPS not in self.notes and f"\n{separators}\n" in rows:
            self.notes += (_GAPS,)
        has_words = self.has_header and not all(map(spelling.is_number, self.names))
        if separators and has_words and f"\n{header}" in rows:
            raise InputError(f"{self.origin} has its header twice. Delete the second.")

    def _check_quotes(self, connection: Any, rows: str) -> None:
        """Two stray quotes make one cell of all the rows between them.

        Lines of honest text would seldom hold eight separators in just the right places.
        """
        separator, width = self._layout.separator, self._layout.width
        cells = ", ".join(f"coalesce(c{n}, '')" for n in range(width))
        query = (
            f"SELECT lines[1] FROM (SELECT string_split(concat_ws(?, {cells}), chr(10)) AS lines "
            f"FROM {self._source()}) WHERE len(lines) > {max(2, 8 // (width - 1))} "
            f"AND list_bool_and([len(string_split(line, ?)) = {width} FOR line IN lines]) LIMIT 1"
        )
        if found := connection.execute(query, [separator, rows, separator, separator]).fetchone():
            raise InputError(
                f"{self.origin}: a quote in the row {found[0][:60]!r} closes only many rows "
                "later, and so hides those rows. Delete it."
            )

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
