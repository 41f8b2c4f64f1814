"""The page that asks the database a user's own query."""

import io
import time
from itertools import islice
from typing import Any

from flask import Blueprint, Response, request

from evod.core.errors import InputError
from evod.store import schema
from evod.store.answer_text import cell_text, write_csv
from evod.store.queries import documented
from evod.store.readonly_sql import ask
from evod.ui.site import is_brief, render, site

SECONDS, ROWS, CHARACTERS = 10, 500, 400
"""The time limit, and the most rows, and characters of a value, that a page shows."""

_TABLES = {
    name: table.c.keys()
    for name, table in schema.metadata.tables.items()
    if table not in (schema.datasets, schema.weights, schema.waiting, schema.daemon)
}

routes = Blueprint("sql", __name__)


@routes.get("/sql")
def page() -> Response:
    lab, query = site().lab, request.args.get("q", "").replace("\r\n", "\n").strip()
    names = list(lab)
    name = request.args.get("name") or next(iter(names), "copy")
    context: dict[str, Any] = {"answer": None, "fault": None, "tables": _TABLES}
    if query and not is_brief():
        try:
            context["answer"] = _answer(query)
        except InputError as error:
            context["fault"] = str(error)
    examples = documented(name, lab.database.engine.dialect.name)
    return render(
        "sql.html", query=query, name=name, names=names, examples=examples, limit=SECONDS, **context
    )


def _answer(query: str) -> dict[str, Any]:
    started = time.monotonic()
    with ask(site().lab.database, query, SECONDS) as (columns, found):
        rows = list(islice(found, ROWS + 1))
    return {
        "columns": columns,
        "wordy": [any(isinstance(row[n], str) for row in rows) for n in range(len(columns))],
        "rows": [[_cut(cell_text(value)) for value in row] for row in rows[:ROWS]],
        "has_more": len(rows) > ROWS,
        "seconds": time.monotonic() - started,
    }


def _cut(text: str) -> str:
    return text if len(text) <= CHARACTERS else f"{text[:CHARACTERS]}\N{HORIZONTAL ELLIPSIS}"


@routes.get("/sql.csv")
def as_csv() -> Response:
    """It is sent only when whole, so that a query that fails midway leaves no part of a file."""
    text = io.StringIO()
    with ask(site().lab.database, request.args["q"], SECONDS) as answer:
        write_csv(answer, text)
    saved = {"Content-Disposition": "attachment; filename=query.csv"}
    return Response(text.getvalue(), mimetype="text/csv", headers=saved)
