"""The values of a query's answer as text, for the terminal and the browser alike."""

import csv
import math
from decimal import Decimal
from typing import Any, TextIO

from evod.core.spreadsheet import as_text
from evod.store.readonly_sql import Answer


def plain(value: Any) -> Any:
    """The same JSON value from either database."""
    if isinstance(value, Decimal):
        value = int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return f"<{len(value)} bytes>" if isinstance(value, bytes) else value


def cell_text(value: Any) -> str:
    if isinstance(value := plain(value), float):
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"
    return "NULL" if value is None else str(value)


def write_csv(answer: Answer, stream: TextIO) -> None:
    def cell(value: Any) -> Any:
        return as_text(value) if isinstance(value, str) else plain(value)

    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(cell, answer.columns))
    writer.writerows(map(cell, row) for row in answer.rows)
