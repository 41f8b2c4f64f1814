"""Predictions as CSV or JSON."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import BinaryIO

import numpy as np

from evod.core.arrays import Array
from evod.core.spreadsheet import as_text
from evod.problems.tables.reading.raw import Text, length

Cells = Mapping[str, Text | Array]

CHUNK = 2**23
"""About how many bytes are laid out at once."""

_PLACES = range(46)
"""The decimal places at which a probability's first digit can stand."""
_POWERS = np.array([10.0 ** (6 + place) for place in _PLACES])
_FIRST = np.array(
    [
        [
            [b"0.%0*d" % (place, digit)] * 2 if 1 <= place <= 4 else [b"%d" % digit, b"%d." % digit]
            for digit in range(10)
        ]
        for place in _PLACES
    ]
)
"""Its text up to that digit: by the place, the digit, and whether more follow."""
_EXPONENTS = np.array([b"e-%02d" % place * (place > 4) for place in _PLACES])
_THREE = np.array([[(b"%03d" % n).rstrip(end) for n in range(1000)] for end in (b"0", b"")])
"""Three digits: as the last, with no zeros at the end; and before others."""

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NEEDS_QUOTES = re.compile(r'[",\n]')


def write_csv(columns: Cells, stream: BinaryIO) -> None:
    stream.write((",".join(map(_csv_cell, columns)) + "\n").encode())
    for rows in _rows(columns, ["", *[","] * (len(columns) - 1), "\n"], _csv_cell):
        stream.write(rows)


def write_json(columns: Cells, stream: BinaryIO) -> None:
    first, *others = map(json.dumps, columns)
    between = [f",\n  {{{first}: ", *(f", {key}: " for key in others), "}"]
    for n, rows in enumerate(_rows(columns, between, json.dumps)):
        stream.write(rows if n else b"[" + rows[1:])
    stream.write(b"\n]\n")


def _csv_cell(text: str) -> str:
    """Neither a spreadsheet nor a terminal will take it for an instruction."""
    text = _CONTROL.sub(lambda found: repr(found[0])[1:-1], as_text(text))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _rows(columns: Cells, between: list[str], spell: Callable[[str], str]) -> Iterable[bytes]:
    """With a text `between` before each cell, and one after the last.

    Rows are laid out as a matrix of bytes, padded with zeros, which are then taken out.
    """
    texts = {name: cells for name, cells in columns.items() if isinstance(cells, Text)}
    spelt = {n: np.array([spell(v).encode() for v in c.values], object) for n, c in texts.items()}
    width = sum(len(text) + 20 for text in between) + sum(max(map(len, s)) for s in spelt.values())
    count, step = length(next(iter(columns.values()))), min(max(CHUNK // width, 64), 2**13)
    for start in range(0, count, step):
        rows = slice(start, min(start + step, count))
        fixed = [np.full(rows.stop - start, text.encode()) for text in between]
        parts = fixed[:1]
        for (name, cells), after in zip(columns.items(), fixed[1:], strict=True):
            if isinstance(cells, Text):
                parts += [spelt[name][cells.codes[rows]].astype(bytes), after]
            else:
                parts += [*_numbers(cells[rows]), after]
        matrix = np.hstack([part.view(np.uint8).reshape(len(part), -1) for part in parts])
        yield matrix.tobytes().translate(None, b"\0")


def _numbers(values: Array) -> list[Array]:
    """As bytes, in parts. A 32-bit float has 7 digits, and a probability's are looked up."""
    if values.dtype != np.float32 or not ((values >= 0) & (values <= 1)).all():
        form = b"%.7g" if values.dtype == np.float32 else b"%r"
        return [np.array([form % value for value in values.tolist()])]
    values = values.astype(np.float64)
    places = -np.floor(np.log10(np.where(values > 0, values * (1 + 5e-8), 1))).astype(np.intp)
    first, rest = np.divmod(np.rint(values * _POWERS[places]).astype(np.intp), 10**6)
    middle, last = np.divmod(rest, 1000)
    return [
        _FIRST[places, first, np.sign(rest)],
        _THREE[np.sign(last), middle],
        _THREE[0, last],
        _EXPONENTS[places],
    ]
