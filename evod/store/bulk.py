"""Insert many rows by each database's quickest way, which is several times quicker than Core's."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from sqlalchemy import BigInteger, Connection, Double, Integer, LargeBinary, Table, Text

_ROWS_PER_STATEMENT = 64
_POSTGRES_TYPES: dict[type, str] = {
    Integer: "int4",
    BigInteger: "int8",
    Double: "float8",
    Text: "text",
    LargeBinary: "bytea",
}


def insert_values(connection: Connection, table: Table, values: list[Any]) -> None:
    """`values` are plain Python values: all of the table's columns for a row, then the next row's.

    One flat list gives the garbage collector nothing to do, where a tuple for each row would.
    """
    if not values:
        return
    driver: Any = connection.connection.driver_connection
    width = len(table.columns)
    if connection.dialect.name == "sqlite":
        whole = len(values) - len(values) % (width * _ROWS_PER_STATEMENT)
        for rows, start, stop in (_ROWS_PER_STATEMENT, 0, whole), (1, whole, len(values)):
            driver.executemany(_insert(table, rows), _chunks(values, start, stop, rows * width))
    else:
        statement = f"COPY {_heading(table)} FROM STDIN (FORMAT BINARY)"
        with driver.cursor() as cursor, cursor.copy(statement) as copy:
            copy.set_types([_POSTGRES_TYPES[type(column.type)] for column in table.columns])
            for row in _chunks(values, 0, len(values), width):
                copy.write_row(row)


def _chunks(values: list[Any], start: int, stop: int, size: int) -> Iterator[list[Any]]:
    return (values[at : at + size] for at in range(start, stop, size))


def _heading(table: Table) -> str:
    return f"{table.name} ({', '.join(table.columns.keys())})"


@cache
def _insert(table: Table, rows: int) -> str:
    row = f"({', '.join('?' * len(table.columns))})"
    return f"INSERT INTO {_heading(table)} VALUES {', '.join([row] * rows)}"
