"""Insert many rows by each database's quickest way, which is several times quicker than Core's."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Any

from sqlalchemy import BigInteger, Connection, Double, Integer, LargeBinary, Table, Text

Rows = Sequence[Sequence[Any]]

_ROWS_PER_STATEMENT = 64
_POSTGRES_TYPES: dict[type, str] = {
    Integer: "int4",
    BigInteger: "int8",
    Double: "float8",
    Text: "text",
    LargeBinary: "bytea",
}


def insert_rows(connection: Connection, table: Table, rows: Rows) -> None:
    """Each row has all of the table's columns, in order, as plain Python values."""
    if not rows:
        return
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "sqlite":
        step = _ROWS_PER_STATEMENT
        whole = len(rows) - len(rows) % step
        blocks = ([*chain.from_iterable(rows[at : at + step])] for at in range(0, whole, step))
        driver.executemany(_insert(table, step), blocks)
        driver.executemany(_insert(table, 1), rows[whole:])
    else:
        statement = f"COPY {_heading(table)} FROM STDIN (FORMAT BINARY)"
        with driver.cursor() as cursor, cursor.copy(statement) as copy:
            copy.set_types([_POSTGRES_TYPES[type(column.type)] for column in table.columns])
            for row in rows:
                copy.write_row(row)


def _heading(table: Table) -> str:
    return f"{table.name} ({', '.join(table.columns.keys())})"


@cache
def _insert(table: Table, rows: int) -> str:
    row = f"({', '.join('?' * len(table.columns))})"
    return f"INSERT INTO {_heading(table)} VALUES {', '.join([row] * rows)}"
