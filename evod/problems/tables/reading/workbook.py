"""Excel and OpenDocument workbooks."""

from collections.abc import Collection, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook

from evod.core.errors import InputError, suggest
from evod.networks.description import Description
from evod.problems.tables.reading import layout, margins, spelling
from evod.problems.tables.reading.overrides import Overrides
from evod.problems.tables.reading.raw import Cells, RawTable, Text, column_names

_SAMPLE_ROWS = 300

Rows = list[list[Any]]


class Workbook(RawTable):
    """One sheet: the first with the most `known` names or, with none to go by, the largest."""

    def __init__(
        self, path: Path, known: Collection[str], given: Overrides, trained: Description
    ) -> None:
        sheets = _sheets(path, given.sheet)
        keys = set(map(spelling.name_key, known))

        def fit(sheet: str) -> tuple[int, bool, int]:
            top = {spelling.name_key(_text(c)) for row in sheets[sheet][: layout.TOP] for c in row}
            names = len(keys & top)
            return names, sheet == trained.sheet, 0 if names else len(sheets[sheet])

        sheet = max(sheets, key=fit)
        rows = sheets[sheet]
        # Empty columns to the left of a table are no part of it.
        margin = next((n for n in range(len(rows and rows[0])) if any(r[n] != "" for r in rows)), 0)
        filled = [(n, row[margin:]) for n, row in enumerate(rows) if any(map(_text, row))]
        top = filled[: _SAMPLE_ROWS + (given.header or 0)]
        records = [layout.Record([_text(cell) for cell in row], n, n + 1) for n, row in top]
        found = layout.find_layout(str(path), records, known, given.header, trained.header == 0)
        self.description = Description(sheet=sheet, header=found.header_row)
        self._rows = [(n, row) for n, row in filled if n >= found.data_start]
        super().__init__(str(path), column_names(found.header, found.width))
        if len(sheets) > 1:
            self.notes.append(f"Of {len(sheets)} sheets, {sheet!r} is read. --sheet picks another.")
        self.notes += found.notes
        last = rows[max(found.data_start, len(rows) - _SAMPLE_ROWS) :]
        last = [[_text(cell) for cell in row[margin:]] for row in last]
        if count := margins.footer(last, found.width):
            self._rows = [(n, row) for n, row in self._rows if n < len(rows) - count]
            self.notes.append(margins.footer_note(" ".join(chain(*last[-count:]))))

    def _load(self, columns: Sequence[int], text: Collection[int], limit: int) -> dict[int, Cells]:
        return {n: _cells([row[n] for _, row in self._rows[:limit]]) for n in columns}

    def place(self, row: int) -> str:
        return f"row {self._rows[row][0] + 1}"


def _sheets(path: Path, only: str | None) -> dict[str, Rows]:
    try:
        with CalamineWorkbook.from_path(path) as book:
            if only and only not in book.sheet_names:
                raise InputError(f"{path} has no sheet {only!r}. {suggest(only, book.sheet_names)}")
            return {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for name in ([only] if only else book.sheet_names)
            }
    except (CalamineError, OSError) as error:
        raise InputError(f"Cannot read {path} as a workbook: {error}. Save it again.") from None


def _text(cell: Any) -> str:
    return spelling.written(cell) if isinstance(cell, float) else str(cell).strip()


def _cells(cells: list[Any]) -> Cells:
    """Numbers, if the sheet holds all that is there as numbers."""
    others = {cell for cell in cells if type(cell) not in (float, int)}
    if all(isinstance(cell, str) and _text(cell).lower() in spelling.MISSING for cell in others):
        return np.array([np.nan if isinstance(cell, str) else cell for cell in cells], np.float64)
    return Text.of([_text(cell) for cell in cells])
