"""CSV and TSV files."""

import io
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import BinaryIO

import numpy as np

from evod.core.errors import InputError
from evod.networks.description import Description
from evod.problems.tables.reading import layout, margins, spelling
from evod.problems.tables.reading.overrides import Overrides
from evod.problems.tables.reading.plain_rows import PlainRows
from evod.problems.tables.reading.raw import Cells, RawTable, column_names
from evod.problems.tables.reading.text import TextBlocks

_SAMPLE_LINES, _SAMPLE_CHARACTERS = 300, 2**18
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
_GAPS = "Rows of bare separators are skipped as empty."


class Delimited(RawTable):
    """Its first lines give the layout. Loading it copies the rows of data into `copy`."""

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
        first_rows = "".join(lines[start:])
        self._header = lines[self._layout.skipped] if self._layout.header else ""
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
        self._plain = PlainRows(
            origin, copy, self._separator, self._layout.width, start, self.decimal_marks
        )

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
        return self._plain.cells(columns, {*text, *self._wordy(columns)}, limit, lines)

    def _copy_rows(self, limit: int, columns: int) -> int:
        """Returns how many lines are not empty. Those are what the limit counts."""
        lines, tail = 0, ""
        for block in self._rows:
            self._check_rows("\n" + block)
            content = block.encode()
            is_end = np.frombuffer(content, np.uint8) == ord("\n")
            lines += int(np.count_nonzero(is_end[1:] > is_end[:-1]))
            if lines >= limit:
                raise self._too_many_rows(limit - 1, columns)
            self._copy.write(content)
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

    def _check_rows(self, rows: str) -> None:
        """For those that DuckDB would take without a word."""
        separators = self._separator * (self._layout.width - 1)
        if separators and _GAPS not in self.notes and f"\n{separators}\n" in rows:
            self.notes.append(_GAPS)
        has_words = self.has_header and not all(map(spelling.is_number, self.names))
        if separators and has_words and f"\n{self._header}" in rows:
            raise InputError(f"{self.origin} has its header twice. Delete the second.")

    def _wordy(self, columns: Sequence[int]) -> Iterator[int]:
        """Those that are plainly not numbers, going by the first rows."""
        for column in columns:
            cells = [row[column] for row in self._layout.sample[:5] if column < len(row)]
            if any(
                c.lower() not in spelling.MISSING and ("_" in c or not spelling.is_number(c))
                for c in cells
            ):
                yield column

    def place(self, row: int) -> str:
        line = self._plain.line_of(row)
        return f"row {line}" if line else f"data {super().place(row)}"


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
