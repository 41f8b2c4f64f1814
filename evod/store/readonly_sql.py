"""Users' own SQL, which can read and do nothing else."""

import math
import re
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from evod.core.errors import InputError
from evod.core.names import distinct
from evod.store.database import Database

_ONLY_READS = "`evod sql` runs one query that only reads."

_READING_ACTIONS = {
    *(sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ),
    *(sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE),
}
_READING_PRAGMAS = {"table_info", "table_list", "index_list", "index_info", "integrity_check"}

# A read-only transaction lets a superuser call lo_export, set_config and the like. Postgres marks
# every function that can have an effect as volatile, along with these harmless ones.
_WITH_EFFECTS = """
SELECT proname FROM pg_proc
WHERE proname = ANY(%s) AND provolatile = 'v' AND NOT 'internal'::regtype = ANY(proargtypes)
  AND proname !~ '^(random|clock_timestamp|pg_[a-z_]+_size)$'
"""


class Answer(NamedTuple):
    columns: list[str]
    rows: Iterable[tuple[Any, ...]]


@contextmanager
def ask(database: Database, query: str, seconds: float | None = None) -> Iterator[Answer]:
    """The rows are fetched as they are iterated, inside the `with` block."""
    deadline = time.monotonic() + (seconds or math.inf)

    def stop_if_late() -> None:
        if time.monotonic() >= deadline:
            raise InputError(
                f"The query was stopped after {seconds:g} s. Narrow it, or run it with "
                "`evod sql`, which has no time limit."
            ) from None

    def in_time(cursor: Any) -> Iterator[tuple[Any, ...]]:
        """Postgres's own limit is for each fetch."""
        for row in cursor:
            stop_if_late()
            yield row

    with database.reading() as connection:
        driver: Any = connection.connection.driver_connection
        try:
            with (_on_sqlite if database.file else _on_postgres)(driver, query, deadline) as cursor:
                if cursor.description is None:
                    raise InputError(f"The query gives no rows. {_ONLY_READS}")
                columns = distinct(column[0] for column in cursor.description)
                yield Answer(columns, in_time(cursor) if seconds else cursor)
        except database.engine.dialect.loaded_dbapi.Error as error:
            stop_if_late()
            reason = str(error).partition("\n")[0].rstrip(".")
            raise InputError(f"The query failed: {reason}. {_ONLY_READS}") from None


@contextmanager
def _on_sqlite(driver: sqlite3.Connection, query: str, deadline: float) -> Iterator[Any]:
    def authorise(action: int, subject: str | None, *_: object) -> int:
        is_harmless_pragma = (
            action == sqlite3.SQLITE_PRAGMA and str(subject).lower() in _READING_PRAGMAS
        )
        # SQLite asks this of itself for json_each and the like, and lets no query do it.
        is_table_function = action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master"
        allowed = action in _READING_ACTIONS or is_harmless_pragma or is_table_function
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    driver.execute("PRAGMA query_only = ON")
    driver.set_authorizer(authorise)
    driver.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)  # And for Ctrl-C.
    try:
        yield driver.execute(query)
    finally:
        driver.set_authorizer(None)


@contextmanager
def _on_postgres(driver: Any, query: str, deadline: float) -> Iterator[Any]:
    driver.execute("SET TRANSACTION READ ONLY")
    if deadline < math.inf:
        milliseconds = max(math.ceil((deadline - time.monotonic()) * 1000), 1)
        driver.execute(f"SET LOCAL statement_timeout = {milliseconds}")
    words = re.findall(r"[a-z_][a-z0-9_]*", query.lower())
    if called := driver.execute(_WITH_EFFECTS, [words]).fetchone():
        raise InputError(f"The function {called[0]} can have effects. {_ONLY_READS}")
    if 'u&"' in query.lower():
        raise InputError(f"An escaped name could hide such a function. {_ONLY_READS}")
    # A cursor can be declared for a query only, and is sent as one prepared statement.
    with driver.cursor(name="question") as cursor:
        yield cursor.execute(query)
