"""One daemon to a database. The lock ends with the process that holds it, however that ends."""

from __future__ import annotations

import fcntl
import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from evod.core.errors import InputError
from evod.store import upgrade
from evod.store.errors import Unavailable
from evod.store.schema import daemon, experiments

if TYPE_CHECKING:
    from evod.store.database import Database

GRACE = 0.5
"""Seconds to wait for a holder that is dying, or only looking."""

IDLE_HEARTBEAT = 15.0
"""Seconds between an idle daemon's heartbeats."""

_CLASS = int.from_bytes(b"evod")
_SCHEMA = "(SELECT oid FROM pg_namespace WHERE nspname = current_schema())"


class Taken(InputError):
    """Another daemon serves the database."""


@contextmanager
def locked(database: Database) -> Iterator[None]:
    """Be the daemon of `database`, all of whose transactions then use the lock's connection."""
    with ExitStack() as held:
        held.enter_context(database.pinned())
        if database.file:
            descriptor = held.enter_context(_lock_file(database, os.O_CREAT))
            _insist(database, partial(_flock, descriptor, fcntl.LOCK_EX))
        else:
            _insist(database, partial(_advisory_lock, database))
        with database.writing() as connection:
            upgrade.revision(connection, database.name)  # A newer evod may have come since.
            _sign_in(connection)
        yield


def _insist(database: Database, attempt: Callable[[], bool]) -> None:
    deadline = time.monotonic() + GRACE
    while not attempt():
        if time.monotonic() > deadline and is_served(database):
            with database.reading() as connection:
                other = daemon_row(connection)
            where = f" (process {other.pid} on {other.host})" if other else ""
            raise Taken(
                f"A daemon is already running on {database.name}{where}. "
                "Give it work with `evod submit`, or end it with `evod stop`."
            )
        time.sleep(0.02)


@contextmanager
def _lock_file(database: Database, flags: int = 0) -> Iterator[int]:
    """An empty file beside the database. It is opened to read, so any user can look at it."""
    try:
        descriptor = os.open(f"{database.file}.lock", os.O_RDONLY | flags, 0o666)
        with suppress(OSError):  # Whatever the umask of the user who made it.
            if flags & os.O_CREAT:
                os.fchmod(descriptor, 0o644)
    except OSError as error:
        raise Unavailable(f"Cannot open {error.filename}: {error.strerror}.") from None
    try:
        yield descriptor
    finally:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_UN)  # A forked child would keep it past `close`.
        os.close(descriptor)


def _flock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:
        raise InputError(
            f"Cannot lock the database: {error.strerror}. Keep it on a local disk, or use Postgres."
        ) from None
    return True


def _advisory_lock(database: Database) -> bool:
    with database.reading() as connection:
        attempt = f"SELECT pg_try_advisory_lock({_CLASS}, {_SCHEMA}::int)"
        return bool(connection.exec_driver_sql(attempt).scalar())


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
    if not os.path.lexists(f"{database.file}.lock"):
        return False
    with _lock_file(database) as descriptor:
        # Shared, so that those who only look do not take each other for a daemon.
        return not _flock(descriptor, fcntl.LOCK_SH)


def daemon_row(connection: Connection) -> Row[Any] | None:
    """The columns that every release has, so that this one can stop an older one's daemon."""
    columns = daemon.c["host", "pid", "heartbeat", "workers", "busy", "stopping"]
    return connection.execute(select(*columns)).first()


def _sign_in(connection: Connection) -> None:
    connection.execute(delete(daemon))
    identity = {"id": 1, "host": socket.gethostname(), "pid": os.getpid()}
    news = {"heartbeat": time.time(), "workers": 0, "busy": 0.0, "stopping": False}
    connection.execute(insert(daemon).values(identity | news))
    connection.execute(update(experiments).where(experiments.c.rate.is_not(None)).values(rate=None))


def beat(connection: Connection, workers: int, busy: float) -> None:
    connection.execute(update(daemon).values(heartbeat=time.time(), workers=workers, busy=busy))


def ask_to_stop(connection: Connection, pid: int) -> None:
    connection.execute(update(daemon).where(daemon.c.pid == pid).values(stopping=True))
