"""Predictions as CSV or JSON."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from typing import Any, BinaryIO

import numpy as np

from evod.core.arrays import Array
from evod.core.spreadsheet import as_text
from evod.problems.tables.reading.raw import Text, length

Cells = Mapping[str, Text | Array]

CHUNK = 2**16
"""Cells that are formatted at once."""

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NEEDS_QUOTES = re.compile(r'[",\n]')


def write_csv(columns: Cells, stream: BinaryIO) -> None:
    stream.write((",".join(map(_csv_cell, columns)) + "\n").encode())
    row = ",".join(map(_format, columns.values())) + "\n"
    for rows in _rows(columns, row, _csv_cell):
        stream.write(rows)


def write_json(columns: Cells, stream: BinaryIO) -> None:
    keys = (json.dumps(name).replace("%", "%%") for name in columns)
    pairs = (f"{key}: {_format(cells)}" for key, cells in zip(keys, columns.values(), strict=True))
    for n, rows in enumerate(_rows(columns, ",\n  {" + ", ".join(pairs) + "}", json.dumps)):
        stream.write(rows if n else b"[" + rows[1:])
    stream.write(b"\n]\n")


def _csv_cell(text: str) -> str:
    """Neither a spreadsheet nor a terminal will take it for an instruction."""
    text = _CONTROL.sub(lambda found: repr(found[0])[1:-1], as_text(text))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _format(cells: Text | Array) -> str:
    return "%.7g" if not isinstance(cells, Text) and cells.dtype == np.float32 else "%s"


def _rows(columns: Cells, row: str, spell: Callable[[str], str]) -> Iterable[bytes]:
    """Each text is spelt once, and many rows are filled in by one call."""
    arrays: list[Any] = [
        np.array([*map(spell, c.values)], object)[c.codes] if isinstance(c, Text) else c
        for c in columns.values()
    ]
    count, step = length(next(iter(columns.values()))), CHUNK // len(arrays) + 1
    for start in range(0, count, step):
        part = [array[start : start + step].tolist() for array in arrays]
        yield (row * len(part[0]) % tuple(chain.from_iterable(zip(*part, strict=True)))).encode()
