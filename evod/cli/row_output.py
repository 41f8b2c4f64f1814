"""The answer to a query as a table, JSON or CSV. The last two are written as the rows come."""

import codecs
import csv
import json
import math
import sys
from decimal import Decimal
from typing import Any

from evod.cli.printing import say
from evod.core.spreadsheet import as_text
from evod.core.wording import table
from evod.store.readonly_sql import Answer


def _plain(value: Any) -> Any:
    """The same JSON value from either database."""
    if isinstance(value, Decimal):
        value = int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return f"<{len(value)} bytes>" if isinstance(value, bytes) else value


def as_table(answer: Answer) -> None:
    rows = [[_plain(value) for value in row] for row in answer.rows]
    left = [n for n in range(len(answer.columns)) if any(isinstance(row[n], str) for row in rows)]

    def text(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"
        return "NULL" if value is None else str(value)

    say(*table(answer.columns, ([text(value) for value in row] for row in rows), left))


def as_json(answer: Answer) -> None:
    sys.stdout.write("[")
    for number, row in enumerate(answer.rows):
        record = dict(zip(answer.columns, map(_plain, row), strict=True))
        sys.stdout.write(f"{',' if number else ''}\n  {json.dumps(record, default=str)}")
    sys.stdout.write("\n]\n")


def as_csv(answer: Answer) -> None:
    def cell(value: Any) -> Any:
        return as_text(value) if isinstance(value, str) else _plain(value)

    writer = csv.writer(codecs.getwriter("utf-8")(sys.stdout.buffer), lineterminator="\n")
    writer.writerow(map(cell, answer.columns))
    writer.writerows(map(cell, row) for row in answer.rows)
