"""CSV and TSV files."""

import csv
import io
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from evod.core.arrays import Doubles
from evod.core.errors import InputError
from evod.networks.description import Description
from evod.problems.tables import limits
from evod.problems.tables.reading import layout, margins, spelling
from evod.problems.tables.reading.duck import connect, fetch
from evod.problems.tables.reading.overrides import Overrides
from evod.problems.tables.reading.raw import Cells, RawTable, Text, column_names, length
from evod.problems.tables.reading.text import TextBlocks

_SAMPLE_LINES, _SAMPLE_CHARACTERS = 300, 2**18
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
_GAPS = "Rows of bare separators are skipped as empty."
_MISSING = ", ".join(f"'{text}'" for text in sorted(spelling.MISSING))


class Delimited(RawTable):
    """The rows are copied as plain UTF-8, and DuckDB splits the copy.

    It is told the layout, and types nothing: left to itself it guesses wrong in silence.
    """

    def __init__(
        self,
        origin: str,
        file: BinaryIO,
        copy: BinaryIO,
        known: Collection[str],
        given: Overrides,
        trained: Description,
    ) -> None:
        self._copy, self._text = copy, TextBlocks(origin, file, given.charset, trained.charset)
        blocks = iter(self._text)
        lines, rest = _first_lines(blocks, given.header or 0)
        separator = given.separator or layout.find_separator(lines, known, trained.separator)
        separator = _NAMED_SEPARATORS.get(separator, separator)
        if separator != layout.ALIGNED and (len(separator) != 1 or separator in '"\r\n'):
            raise InputError(f"A separator is one character, tab or spaces, unlike {separator!r}.")
        records = layout.split(lines, separator)
        self._layout = layout.find_layout(origin, records, known, given.header, trained.header == 0)
        self.description = Description(separator, header=self._layout.header_row)
        start = self._layout.data_start
        self._header, first_rows = (
            "".join(lines[self._layout.skipped : start][:1]),
            "".join(lines[start:]),
        )
        self._separator, self._rows = separator, chain([first_rows, rest], blocks)
        if separator == layout.ALIGNED:
            self._separator, self._header = " ", layout.squeezed(self._header)
            self._rows = chain(map(_squeezed, self._rows))

        header = self._layout.header and self._whole_header(origin, first_rows.lstrip())
        super().__init__(origin, column_names(header, self._layout.width))
        if header != self._layout.header:
            self.notes.append("The header is one name short: the first column names the rows.")
        self.notes += self._layout.notes
        top = self._layout.sample[: layout.TOP]
        shown = spelling.decimal_marks(cell for row in top for cell in row)
        # Semicolons are the separator where 1.234 is over a thousand, so either mark may be meant.
        self.decimal_marks = given.decimal or shown or (".," if separator == ";" else "")

    def _whole_header(self, origin: str, first_row: str) -> list[str]:
        header, width, sample = self._layout.header or [], self._layout.width, self._layout.sample
        if 2 * sum(any(row[len(header) : width]) for row in sample) <= len(sample):
            return header
        # R writes its rows' names first, in quotes, and no name for them.
        are_names = first_row.startswith('"') and len({row[0] for row in sample}) == len(sample)
        if len(header) + 1 < width or not are_names:
            raise InputError(
                f"{origin}: the header has {len(header)} names, but the rows have {width} "
                "cells. Give every column a name."
            )
        return ["", *header]

    def reads_plainly(self, decimal: str) -> bool:
        return decimal == (self.decimal_marks or ".")

    def _load(self, columns: Sequence[int], text: Collection[int], limit: int) -> dict[int, Cells]:
        if not (lines := self._copy_rows(limit, len(columns))):
            return dict.fromkeys(columns, np.empty(0))
        with connect(self.origin) as connection:

            def cells_of(wanted: list[int], as_text: Collection[int]) -> dict[int, Cells]:
                selected = [
                    f"coalesce(c{n}, '')" if n in as_text else self._number(n) for n in wanted
                ]
                query = f"SELECT {', '.join(selected)} FROM {self._source()} LIMIT {limit}"
                arrays = fetch(connection, query, self._rewound(), self._separator)
                self._check_rejects(connection)
                return {
                    n: Text.of(array.tolist()) if n in as_text else array
                    for n, array in zip(wanted, arrays, strict=True)
                }

            cells = cells_of(list(columns), {*text, *self._wordy(columns)})
            some_span_lines = length(cells[columns[0]]) + 2 < lines
            if self._layout.width > 1 and some_span_lines:
                self._check_quotes(connection)
            odd = [n for n, c in cells.items() if not isinstance(c, Text) and _needs_text(c)]
            return cells | cells_of(odd, odd) if odd else cells

    def _copy_rows(self, limit: int, columns: int) -> int:
        """Returns how many lines are not empty. Those are what the limit counts."""
        lines, tail = 0, ""
        for block in self._rows:
            self._check_rows("\n" + block)
            lines += block.count("\n")
            if "\n\n" in block:
                lines -= block.split("\n").count("") - 1
            if lines >= limit:
                raise self._too_many_rows(limit - 1, columns)
            self._copy.write(block.encode())
            tail = tail[-(2**16) :] + block
        self.description = replace(self.description, charset=self._text.charset)
        footer = self._footer(tail.split("\n")[-_SAMPLE_LINES:])
        size = self._copy.truncate(self._copy.tell() - len(footer.encode()))
        return max(lines, 1) if size else 0

    def _footer(self, lines: list[str]) -> str:
        """The text after the last row of data.

        In a table of one column, blank lines at the end would count as missing values.
        """
        rows = [next(iter(layout.split([line], self._separator)), None) for line in lines]
        count = margins.footer([row.cells if row else [] for row in rows], self._layout.width)
        footer = "\n".join(["", *lines[len(lines) - count :]])
        if count and not footer.count('"') % 2:  # Or else it ends a cell of many lines.
            self.notes.append(margins.footer_note(footer))
            return footer
        text = "\n".join(lines)
        return text[len(text.rstrip("\n")) :]

    def _rewound(self) -> str:
        """A path to the copy, which has no name."""
        self._copy.seek(0)
        return f"/dev/fd/{self._copy.fileno()}"

    def _check_rows(self, rows: str) -> None:
        """For those that DuckDB would take without a word."""
        separators = self._separator * (self._layout.width - 1)
        if separators and _GAPS not in self.notes and f"\n{separators}\n" in rows:
            self.notes.append(_GAPS)
        has_words = self.has_header and not all(map(spelling.is_number, self.names))
        if separators and has_words and f"\n{self._header}" in rows:
            raise InputError(f"{self.origin} has its header twice. Delete the second.")

    def _check_quotes(self, connection: Any) -> None:
        """Two stray quotes make one cell of all the rows between them.

        Lines of honest text would seldom hold eight separators in just the right places.
        """
        separator, width = self._separator, self._layout.width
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
        names = [f"c{n}" for n in range(self._layout.width)]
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
            if "SIZE" in kind or content.replace(self._separator, "").strip():
                problem = "is too long" if "SIZE" in kind else "has a quote that does not close"
                if "COLUMNS" in kind:
                    more = "more" if "MANY" in kind else "fewer"
                    problem = f"has {more} cells than the table's {self._layout.width} columns"
                raise InputError(
                    f"{self.origin}, row {line + self._layout.data_start}: "
                    f"{content.strip()[:60]!r} {problem}. "
                    "Correct the row, or delete it if it is a note."
                )

    def place(self, row: int) -> str:
        with (
            Path(self._rewound()).open(encoding="utf-8") as file,
            suppress(csv.Error, StopIteration),
        ):
            loaded = (
                n
                for n, cells in enumerate(csv.reader(file, delimiter=self._separator), 1)
                if self._layout.width == 1 or not layout.is_blank(cells)
            )
            return f"row {self._layout.data_start + next(islice(loaded, row, None))}"
        return f"data {super().place(row)}"


def _first_lines(blocks: Iterator[str], header: int) -> tuple[list[str], str]:
    """Enough of them to find the layout by, and the rest of the block in which they end."""
    lines, size = list[str](), 0
    for block in map(io.StringIO, blocks):
        for line in block:
            lines.append(line)
            size, count = size + len(line), len(lines) - header
            if count == _SAMPLE_LINES or (size > _SAMPLE_CHARACTERS and count > layout.TOP):
                return lines, block.read()
    return lines, ""


def _squeezed(block: str) -> str:
    return "".join(map(layout.squeezed, io.StringIO(block)))


def _needs_text(numbers: Doubles) -> bool:
    """For a cell that is no plain number, or has more digits than a double can keep."""
    return bool((np.abs(numbers) >= spelling.EXACT).any())
