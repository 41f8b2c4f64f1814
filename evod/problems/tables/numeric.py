"""A table whose every cell is a number, taken as it is."""

import numpy as np

from evod.core.arrays import Doubles
from evod.core.errors import InputError
from evod.problems.tables import limits
from evod.problems.tables.columns import Column, as_array
from evod.problems.tables.reading import Source, read


def numeric_columns(source: Source, named: list[str | int]) -> tuple[dict[str, Doubles], list[str]]:
    """All columns in the file's order, and the names of those that are `named`."""
    raw = read(source, [name for name in named if isinstance(name, str) and not name.isdecimal()])
    cells = raw.load(list(range(len(raw.names))), set(), limits.ROWS)
    columns = {
        name: as_array(Column(raw, name, cells[n], "").parse("number"))
        for n, name in enumerate(raw.names)
    }
    for name, values in columns.items():
        if np.isnan(values).any():
            raise InputError(f"{raw.origin}: the column {name!r} has a gap. Fill it in.")
    return columns, [raw.names[n] for n in sorted(raw.find_all(named))]
