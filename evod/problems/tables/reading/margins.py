"""Rows at a table's edges that are no data: units under the header; totals and notes at the end."""

import re
from collections.abc import Sequence

import numpy as np

from evod.core.arrays import Doubles
from evod.problems.tables.reading import spelling
from evod.problems.tables.reading.raw import Cells, RawTable, Text, length

Rows = Sequence[Sequence[str]]

MOST_ROWS = 3
"""Of units, or of totals."""
ENOUGH = 8
"""Rows above the totals. Among fewer, a row may look like totals by chance."""
ROUNDING = 0.002
"""How far a total may be from the sum of the rounded values above it, as a share."""

_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
_MEAN = re.compile(r"(average|mean|avg)[:.]?", re.IGNORECASE)
_FLAWED = re.compile(r"[#<>~].")
"""A formula's error, or a value such as <0.5."""
_BRACKETED = re.compile(r"\(.*\)|\[.*\]")


def units(rows: Rows) -> int:
    """How many of the first rows under a header hold units, and no data."""
    count = 0
    while count < min(MOST_ROWS, len(rows) - 1) and _are_units(rows[count], rows[count + 1 :]):
        count += 1
    return count


def _are_units(row: Sequence[str], below: Rows) -> bool:
    """Words above numbers; above words, nothing or something in brackets."""
    words = [(n, cell) for n, cell in enumerate(row) if cell.lower() not in spelling.NO_VALUE]
    if any(_is_measure(cell) or _FLAWED.match(cell) for _, cell in words):
        return False
    above_text = [cell for column, cell in words if not spelling.holds_values(below, column)]
    if len(above_text) == len(words) or not all(map(_BRACKETED.fullmatch, above_text)):
        return False
    # In a table of one column, a bare word could be a slip.
    return len(row) > 1 or bool(_BRACKETED.fullmatch(row[0]))


def footer(rows: Rows, width: int) -> int:
    """How many of a table's last `rows`, blank ones too, follow its data. 0 if all are blank."""
    end = start = len(rows)
    for n in reversed(range(len(rows)) if width > 1 else ()):
        filled = [cell for cell in rows[n] if cell]
        if _is_total(rows[n], rows[:n], width):
            end = n
        elif not filled:  # Notes stand apart from the data.
            end = start
        elif len(filled) == 1 and " " in rows[n][0] and not _is_measure(filled[0]):
            start = n
        else:
            break
        start = min(start, end)
    return len(rows) - end if any(map(any, rows[:end])) else 0


def _is_measure(cell: str) -> bool:
    return spelling.is_value(cell) or bool(spelling.unit(cell))


def _is_total(row: Sequence[str], above: Rows, width: int) -> bool:
    """It is called so, and cannot be data. A category named Total would recur."""
    column, label = next(((n, cell) for n, cell in enumerate(row) if cell), (0, ""))
    if not (_TOTAL.fullmatch(label) or _MEAN.fullmatch(label)):
        return False
    if any(label in other for other in above):
        return False
    has_gaps = sum(map(bool, row)) < width and len(above) >= ENOUGH
    return spelling.holds_values(above, column) or (has_gaps and bool(_TOTAL.fullmatch(label)))


def footer_note(text: str) -> str:
    shown = " ".join(text.strip(",;|\t \n").split())[:60]
    return f"What follows the last row of data is skipped: {shown!r}."


def without_totals(table: RawTable, cells: dict[int, Cells]) -> dict[int, Cells]:
    """Less any last rows whose numbers are the sums or the means of those above."""
    rows = length(next(iter(cells.values())))
    if rows <= ENOUGH:
        return cells
    columns = [_numbers(column) for column in cells.values()]
    numbers = [values for values in columns if values is not None]
    texts = [column for column in cells.values() if isinstance(column, Text)]
    for end in range(max(rows - MOST_ROWS, ENOUGH), rows):
        if all(_sums_up(row, end, numbers, texts) for row in range(end, rows)):
            last = "row is" if end + 1 == rows else f"{rows - end} rows are"
            table.notes.append(f"The last {last} skipped, as totals of those above.")
            return {n: _first(column, end) for n, column in cells.items()}
    return cells


def _numbers(cells: Cells) -> Doubles | None:
    """Roughly, for text: the description of its column comes later."""
    if not isinstance(cells, Text):
        return cells
    if not spelling.is_number(cells.values[cells.codes[-1]]):
        return None
    if (plain := cells.plain_numbers()) is not None:
        return plain
    mark = spelling.decimal_marks(cells.values[:50])[:1] or "."
    return np.array([spelling.number(v, mark) for v in cells.values], np.float64)[cells.codes]


def _sums_up(row: int, end: int, numbers: list[Doubles], texts: list[Text]) -> bool:
    """At least half its numbers are sums of those before `end`, or it is called what it is."""
    labels = [t.values[t.codes[row]] for t in texts if t.codes[row] not in t.codes[:end]]
    pairs = [(values[:end], values[row]) for values in numbers if not np.isnan(values[row])]
    if any(map(_MEAN.fullmatch, labels)):  # Or else Average is a grade.
        return bool(pairs) and all(_is_mean(*pair) for pair in pairs)
    sums = sum(_is_sum(*pair) for pair in pairs)
    return sums > 0 and (2 * sums >= len(pairs) or any(map(_TOTAL.fullmatch, labels)))


def _is_mean(above: Doubles, value: float) -> bool:
    above = above[np.isfinite(above)]
    return len(above) >= ENOUGH and bool(abs(above.mean() - value) <= 0.02 * above.std())


def _is_sum(above: Doubles, value: float) -> bool:
    if (2 * np.abs(above[:100]) >= abs(value)).any():  # This spares most tables the sum.
        return False
    above = above[np.isfinite(above)]
    if np.count_nonzero(above) < ENOUGH or abs(value) <= 2 * np.abs(above).max():
        return False
    return bool(abs(above.sum() - value) <= ROUNDING * abs(value))


def _first(cells: Cells, rows: int) -> Cells:
    if not isinstance(cells, Text):
        return cells[:rows]
    return Text.of([cells.values[code] for code in cells.codes[:rows]])
