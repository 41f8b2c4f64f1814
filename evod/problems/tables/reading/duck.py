"""DuckDB, which reads CSV and Parquet. No name or path of the user's becomes SQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb

from evod.core.errors import InputError


@contextmanager
def connect(subject: object) -> Iterator[Any]:
    """DuckDB, with nothing to download and nowhere to spill."""
    config: Any = {"autoinstall_known_extensions": False, "temp_directory": ""}
    try:
        with duckdb.connect(config=config) as connection:
            connection.execute("SET enable_progress_bar = false")
            yield connection
    except duckdb.Error as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"Cannot read {subject}: {reason}.") from None


def fetch(connection: Any, query: str, *parameters: object) -> list[Any]:
    return list(connection.execute(query, parameters).fetchnumpy().values())
