"""One daemon to a database. The lock ends with the process that holds it, however that ends."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import Connection, Row, delete, insert, select, update

from evod.store.database import Database, Unavailable
from evod.store.schema import daemon
from evod.store.urls import SERVER_KEEPALIVES
from evod.values.errors import InputError

GRACE = 0.5
"""Seconds to wait for a holder that is dying, or only looking."""

IDLE_HEARTBEAT = 15.0
"""Seconds between an idle daemon's heartbeats."""

_CLASS, _SCHEMA = int.from_bytes(b"evod"), "current_schema()::regnamespace::oid"


class Taken(InputError):
    """Another daemon serves the database."""


def _file_lock(file: Path) -> FileLock:
    return FileLock(f"{file}.lock", thread_local=False)


@contextmanager
def locked(database: Database) -> Iterator[None]:
    """Be the daemon of `database`, all of whose transactions then use the lock's connection."""
    with ExitStack() as held:
        with database.errors_explained():
            connection = held.enter_context(database.engine.connect())
        database.pinned = connection
        held.callback(setattr, database, "pinned", None)
        if not (_lock_file(database, held) if database.file else _lock_postgres(database)):
            with database.reading() as reader:
                other = daemon_row(reader)
            where = f" (process {other.pid} on {other.host})" if other else ""
            raise Taken(
                f"A daemon is already running on {database.name}{where}. "
                "Give it work with `evod submit`, or end it with `evod stop`."
            )
        yield


def _lock_file(database: Database, held: ExitStack) -> bool:
    assert database.file
    try:
        held.enter_context(_file_lock(database.file).acquire(timeout=GRACE))
    except Timeout:
        return False
    except OSError as error:
        raise Unavailable(f"Cannot lock {database.name}: {error.strerror}.") from None
    with database.reading() as connection:
        # A long reader makes the log grow. This shrinks it again afterwards.
        connection.exec_driver_sql(f"PRAGMA journal_size_limit = {2**26}").close()
    return True


def _lock_postgres(database: Database) -> bool:
    deadline = time.monotonic() + GRACE
    with database.writing() as connection:
        connection.exec_driver_sql(SERVER_KEEPALIVES)
        attempt = f"SELECT pg_try_advisory_lock({_CLASS}, {_SCHEMA}::int)"
        while not connection.exec_driver_sql(attempt).scalar():
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
    return True


def is_served(database: Database) -> bool:
    """Whether a daemon is alive, going by the lock itself."""
    if database.file is None:
        with database.reading() as connection:
            holders = connection.exec_driver_sql(
                "SELECT 1 FROM pg_locks JOIN pg_database d ON d.oid = database "
                "WHERE locktype = 'advisory' AND granted AND datname = current_database() "
                f"AND classid = {_CLASS} AND objid = {_SCHEMA}"
            )
            return holders.first() is not None
    try:
        # The wait is for others who are only looking, as this is.
        with _file_lock(database.file).acquire(timeout=0.02, poll_interval=0.005):
            return False
    except Timeout:
        return True
    except OSError:  # Someone who may only read has the heartbeat to go by.
        with database.reading() as connection:
            row = daemon_row(connection)
        return row is not None and time.time() - row.heartbeat < 2 * IDLE_HEARTBEAT


def daemon_row(connection: Connection) -> Row[Any] | None:
    return connection.execute(select(daemon)).first()


def sign_in(connection: Connection) -> None:
    connection.execute(delete(daemon))
    identity = {"id": 1, "host": socket.gethostname(), "pid": os.getpid()}
    news = {"heartbeat": time.time(), "workers": 0, "busy": 0.0, "stopping": False}
    connection.execute(insert(daemon).values(identity | news))


def beat(connection: Connection, workers: int, busy: float) -> None:
    connection.execute(update(daemon).values(heartbeat=time.time(), workers=workers, busy=busy))


def ask_to_stop(connection: Connection, pid: int) -> None:
    connection.execute(update(daemon).where(daemon.c.pid == pid).values(stopping=True))
