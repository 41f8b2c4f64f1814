"""Where a table lies in a file: its separator, its header, and what is above and below it."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from evod.core.errors import InputError
from evod.problems.tables.reading import margins, spelling

ALIGNED = "spaces"
"""The separator of columns that are lined up with any number of spaces."""

SEPARATORS = "\t", ";", ",", "|", ALIGNED, " "
"""Of two that fit equally, the earlier wins: commas beside semicolons are decimal marks."""

TOP = 50
"""The header is among this many first rows."""

_WORD = re.compile(r'(?:"[^"]*"|\S)+')


class Record(NamedTuple):
    cells: list[str]
    start: int
    """The lines before it; `end` counts its own too."""
    end: int


class Layout(NamedTuple):
    header: list[str] | None
    """It can be shorter than the rows."""
    width: int
    skipped: int
    """The lines above the table: titles, notes and blank lines."""
    data_start: int
    sample: list[list[str]]
    notes: list[str]

    @property
    def header_row(self) -> int:
        return 0 if self.header is None else self.skipped + 1


def find_separator(lines: Sequence[str], known: Collection[str], usual: str) -> str:
    """From a file's first lines, and names that its header should hold. It may be the `usual`."""
    keys = {spelling.name_key(name) for name in known}
    text = "".join(lines)
    # A tab stands for all those that are not there, and give one column.
    tried = [
        s for s in (*SEPARATORS, usual) if s == "\t" or (s and s.replace(ALIGNED, " ") in text)
    ]
    readings = {separator: split(lines, separator) for separator in dict.fromkeys(tried)}
    separator = max(readings, key=lambda s: _fit(readings[s], keys, s in (ALIGNED, " ")))
    return "\t" if _is_one_column(readings[separator]) else separator


def find_layout(
    origin: str, records: list[Record], known: Collection[str], row: int | None, headless: bool
) -> Layout:
    """The header is in the given `row`, or none if that is 0, or else wherever it seems to be.

    If the table is expected to be `headless`, only `known` names make a header.
    """
    records = [record for record in records if record.end >= (row or 0)]
    if not records:
        raise InputError(f"{origin} is empty{f' from row {row} on' if row else ''}. Check it.")
    keys, width = {spelling.name_key(name) for name in known}, _width(records)
    full = [n for n, r in enumerate(records[:TOP]) if _is_full(r, width)] or [0]
    # A known name marks the header even among blank ones, unless it stands where a title would.
    wide = [n for n, r in enumerate(records[:TOP]) if len(r.cells) == width and any(r.cells[1:])]
    named = max([*full, *wide], key=lambda n: _matches(records[n], keys))
    is_named = bool(_matches(records[named], keys))
    first = 0 if row else named if is_named else _first_row(records, full)
    top, below = records[first], [record.cells for record in records[first + 1 :]]
    if not (row or (row is None and (is_named or (not headless and _is_header(top.cells, below))))):
        # With no header, a sparse row of the table's width is data too.
        start = next((r for r in records[:first] if _is_sparse_data(r, width)), top).start
        return Layout(None, width, start, start, [top.cells, *below], _start_note(start))
    # NumPy writes its header as a comment.
    names = top.cells[1:] if top.cells[0] == "#" and len(top.cells) == width + 1 else top.cells
    width, units = max(width, len(_trimmed(names))), margins.units(below[:TOP])
    notes = [] if row else _start_note(top.start)
    notes += [f"Row {r.end} is skipped, as it holds units." for r in records[first + 1 :][:units]]
    return Layout(names[:width], width, top.start, records[first + units].end, below[units:], notes)


def _start_note(skipped: int) -> list[str]:
    return [f"The table starts in row {skipped + 1}."] if skipped else []


def squeezed(line: str) -> str:
    """A line of aligned columns, with one space between cells."""
    return " ".join(_WORD.findall(line) if '"' in line else line.split()) + "\n"


def is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()


def split(lines: Sequence[str], separator: str) -> list[Record]:
    """The rows that are not blank."""
    if separator == ALIGNED:
        lines, separator = [squeezed(line) for line in lines], " "
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator not in " \t")
    records, start = [], 0
    with suppress(csv.Error):  # A stray quote swallows the rest. Loading will say where.
        for cells in reader:
            if not is_blank(cells):
                records.append(Record([cell.strip() for cell in cells], start, reader.line_num))
            start = reader.line_num
    return records


def _width(records: Sequence[Record]) -> int:
    """The commonest. Of two as common, the later rows', which are the data's."""
    return Counter(len(record.cells) for record in reversed(records)).most_common(1)[0][0]


def _fit(records: list[Record], keys: set[str], is_space: bool) -> tuple[float, float]:
    """How well a separator does: by the names that it finds, then by how even its rows are."""
    if not records:
        return -1, 0
    width = _width(records)
    even = sum(len(record.cells) == width for record in records) / len(records)
    names = max((_matches(r, keys) for r in records[:TOP] if _is_full(r, width)), default=0)
    # Spaces are in much text, so they separate only where every row agrees.
    return names, 0 if width == 1 else (0.1 if even == 1 else -1) if is_space else even


def _is_one_column(records: list[Record]) -> bool:
    """A name, and under it numbers with decimal commas."""
    if not records or len(records[0].cells) != 1 or _width(records) != 2:
        return False
    return all(spelling.is_number(",".join(record.cells)) for record in records[1:])


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max(n for n, cell in enumerate(cells) if cell) + 1]


def _is_full(record: Record, width: int) -> bool:
    """Unlike a title, even one that a spreadsheet padded with separators."""
    return 2 * sum(map(bool, record.cells)) > width


def _is_sparse_data(record: Record, width: int) -> bool:
    return len(record.cells) == width and any(map(spelling.is_number, record.cells))


def _matches(record: Record, keys: set[str]) -> int:
    return len(keys & set(map(spelling.name_key, record.cells))) if keys else 0


def _first_row(records: list[Record], full: list[int]) -> int:
    """The first full row that is as wide as the one after it. Notes above a table are not."""
    for n in full:
        following = records[n + 1 : n + 2]
        if all(len(_trimmed(r.cells)) <= len(records[n].cells) for r in following):
            return n
    return full[0]


def _is_header(top: list[str], below: list[list[str]]) -> bool:
    """Names are words above numbers or dates, or else words that do not recur below."""
    if len(top) > 2 and top in ([str(n + first) for n in range(len(top))] for first in (0, 1)):
        return True
    named = [(n, cell) for n, cell in enumerate(top) if cell.lower() not in spelling.NO_VALUE]
    below = below[:TOP]
    votes = [not spelling.is_value(cell) for n, cell in named if spelling.holds_values(below, n)]
    recurs = any(row[n : n + 1] == [cell] for n, cell in named for row in below)
    if not votes:
        return not recurs and not any(map(spelling.is_value, top))
    # Some names are numbers, such as years. Then the others must be words that do not recur.
    return 2 * sum(votes) >= len(votes) or (any(votes) and not recurs and len(set(top)) == len(top))
