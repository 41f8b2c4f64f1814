"""The answer to a query as a table, JSON or CSV. The last two are written as the rows come."""

import codecs
import json
import sys
from typing import TextIO, cast

from evod.cli.printing import say
from evod.core.wording import table
from evod.store.answer_text import cell_text, plain, write_csv
from evod.store.readonly_sql import Answer


def as_table(answer: Answer) -> None:
    rows = [[plain(value) for value in row] for row in answer.rows]
    left = [n for n in range(len(answer.columns)) if any(isinstance(row[n], str) for row in rows)]
    say(*table(answer.columns, ([cell_text(value) for value in row] for row in rows), left))


def as_json(answer: Answer) -> None:
    sys.stdout.write("[")
    for number, row in enumerate(answer.rows):
        record = dict(zip(answer.columns, map(plain, row), strict=True))
        sys.stdout.write(f"{',' if number else ''}\n  {json.dumps(record, default=str)}")
    sys.stdout.write("\n]\n")


def as_csv(answer: Answer) -> None:
    write_csv(answer, cast(TextIO, codecs.getwriter("utf-8")(sys.stdout.buffer)))
