"""How much room a database takes, how fast that grows, and giving unused room back."""

import math
import shutil
import time
from contextlib import suppress
from typing import TypedDict

from sqlalchemy import Connection, select, update

from evod.store.database import Database
from evod.store.errors import Unavailable
from evod.store.lock import is_served
from evod.store.schema import daemon, metadata

SMOOTHING = 30.0
"""About the seconds over which growth is averaged."""

WORTH_REWRITING = 0.2
"""The unused share of a Postgres table. Less is left for new rows to fill."""

_ATTEMPTS = 3
_SQLITE_SIZE = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
_POSTGRES_SIZE = "SELECT sum(pg_total_relation_size(name)) FROM unnest(%(names)s::text[]) AS name"


class Space(TypedDict):
    bytes: int
    growth: float | None
    """Bytes a second, lately. None with no daemon."""
    free: int | None
    """Bytes left on the disk. Postgres does not tell."""


def size(connection: Connection) -> int:
    if connection.dialect.name == "sqlite":
        return int(connection.exec_driver_sql(_SQLITE_SIZE).scalar_one())
    names = {"names": list(metadata.tables)}
    return int(connection.exec_driver_sql(_POSTGRES_SIZE, names).scalar_one())


def measure(database: Database) -> Space:
    is_live = is_served(database)
    with database.reading() as connection:
        growth = connection.scalar(select(daemon.c.growth)) if is_live else None
        free = shutil.disk_usage(database.file.parent).free if database.file else None
        return Space(bytes=size(connection), growth=growth, free=free)


def note_growth(connection: Connection, *, is_idle: bool) -> None:
    """Before each heartbeat."""
    now, last = size(connection), connection.execute(select(daemon)).first()
    growth = 0.0
    if last and last.bytes is not None and not is_idle:
        seconds = max(time.time() - last.heartbeat, 0.1)
        latest = (now - last.bytes) / seconds
        weight = -math.expm1(-seconds / SMOOTHING) if last.growth else 1.0
        growth = last.growth + weight * (latest - last.growth) if latest >= 0 else last.growth
    connection.execute(update(daemon).values(bytes=now, growth=growth))


def give_back(database: Database) -> bool:
    """Return unused room to the disk. False if another program's transaction holds on to it."""
    shrink = _shrink_file if database.file else _rewrite_tables
    for _ in range(_ATTEMPTS):
        if shrink(database):
            return True
        time.sleep(0.2)
    return False


def _shrink_file(database: Database) -> bool:
    """A file shrinks with each commit, once its log is written back."""
    with database.reading() as connection:
        shrinks_itself = connection.exec_driver_sql("PRAGMA auto_vacuum").scalar()
    if not shrinks_itself:  # It was made by 0.1.0, or by another tool.
        database.maintain("PRAGMA auto_vacuum = FULL", "VACUUM")
    is_busy, *_ = database.maintain("PRAGMA busy_timeout = 1000", "PRAGMA wal_checkpoint(TRUNCATE)")
    return not is_busy


def _rewrite_tables(database: Database) -> bool:
    """While a rewrite waits for a reader the daemon waits for it, so it soon gives up.

    It waits for just over a second, which is when Postgres makes autovacuum give way.
    """
    tables = [name for name in metadata.tables if _is_wasteful(database, name)]
    for name in tables:
        with suppress(Unavailable):
            limits = "SET lock_timeout = '1200ms'; SET statement_timeout = 0"
            database.maintain(limits, f"VACUUM (FULL, ANALYZE) {name}")
    return not any(_is_wasteful(database, name) for name in tables)


def _is_wasteful(database: Database, name: str) -> bool:
    if name == daemon.name or name == "waiting":  # A daemon keeps filling the same room again.
        return False
    sizes = f"pg_table_size('{name}'), pg_indexes_size('{name}')"
    query = f"SELECT {sizes}, coalesce(sum(pg_column_size(t.*) + 8), 0) FROM {name} t"
    with database.reading() as connection:
        taken, indexed, needed = connection.exec_driver_sql(query).one()
    # Autovacuum may have cut the table's empty end off, but it never shrinks an index.
    # A fresh index is no larger than the rows that it points to.
    unused_index = indexed - needed * (1 + len(metadata.tables[name].indexes))
    return bool(max(taken - needed, unused_index) > max(WORTH_REWRITING * taken, 2**16))
