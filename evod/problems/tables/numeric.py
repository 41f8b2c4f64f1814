"""A table whose every cell is a number, taken as it is."""

import numpy as np

from evod.core.arrays import Doubles
from evod.problems.tables import limits
from evod.problems.tables.reading import inference
from evod.problems.tables.reading.columns import Column
from evod.problems.tables.reading.overrides import Overrides
from evod.problems.tables.reading.raw import Text
from evod.problems.tables.reading.sources import Source, open_table
from evod.problems.tables.reading.spelling import TRUTHS


def numeric_columns(source: Source, named: list[str | int]) -> tuple[dict[str, Doubles], list[str]]:
    """All columns in the file's order, and the names of those that are `named`."""
    known = [name for name in named if isinstance(name, str) and not name.isdecimal()]
    with open_table(source, known, Overrides()) as raw:
        loaded = raw.load([raw.find(name) for name in raw.names], (), limits.ROWS)
        columns = {}
        for n, name in enumerate(raw.names):
            if isinstance(cells := loaded[n], Text):
                cells = cells._replace(values=[TRUTHS.get(v.lower(), v) for v in cells.values])
            column = Column(raw, name, cells)
            columns[name] = column.numbers(inference.describe(column, Overrides(), "number"))
            column.refuse(np.isnan(columns[name]), "is a gap", "Fill it in")
        return columns, [raw.names[n] for n in sorted(raw.find_all(named))]
