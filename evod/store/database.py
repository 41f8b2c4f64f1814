"""A database of evod's, and its transactions."""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from threading import Event

from sqlalchemy import URL, Connection
from sqlalchemy.exc import DBAPIError

from evod.core.errors import EvodError, InputError
from evod.store import upgrade
from evod.store.schema import REVISION
from evod.store.urls import describe, engine_for

log = logging.getLogger(__name__)

PATIENCE = 120
"""Seconds to wait for another program to finish writing."""

# The keepalives free the locks of a host that vanishes in half a minute, not in two hours.
_TAKE_A_TURN = f"""
SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{PATIENCE}s';
SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
SET tcp_user_timeout = 30000; SELECT pg_advisory_xact_lock({int.from_bytes(b"evod:put")})
"""


class Unavailable(EvodError):
    """The database cannot be used now, and may be later. The transaction was rolled back."""


class Database:
    """Each transaction has a connection of its own, so there is nothing to close."""

    def __init__(self, url: URL) -> None:
        self.url, self.name = url, describe(url)
        self.engine = engine_for(url)
        self.file = Path(self.name) if url.drivername == "sqlite" else None
        self._pinned: Connection | None = None
        self._inode: int | None = None
        self.give_up = Event()
        """Ends any wait for another program."""

    @classmethod
    def open(
        cls, url: URL, *, create: bool = False, named_by: str = "--url, EVOD_URL or store.url"
    ) -> "Database":
        """Check that the database is evod's, and bring its schema up to date."""
        database = cls(url)
        missing = InputError(f"There is no run in {database.name} yet. Start one with `evod run`.")
        if database.file and not create and not database.file.exists():
            raise missing
        try:
            with database.reading() as connection:
                revision = upgrade.revision(connection, database.name)
        except InputError:
            raise
        except EvodError as error:
            raise InputError(f"{error} Check {named_by}.") from None
        if revision is None and not create:
            raise missing
        if database.file and create:  # Also of a copy that another tool made.
            with database._connection() as connection:
                database._patiently(connection, "PRAGMA journal_mode = WAL")
        if revision != REVISION:
            with database.writing() as connection:
                upgrade.upgrade(connection, database.name)
        return database

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent snapshot."""
        with self._connection() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN")
                self._patiently(connection, "PRAGMA schema_version")
            else:
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Writers take turns on both databases, so what one has read stays true until it ends."""
        with self._connection() as connection:
            if self.file:
                self._patiently(connection, "BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql(_TAKE_A_TURN)
            yield connection

    @contextmanager
    def pinned(self) -> Iterator[None]:
        """Use one connection for every transaction, so that none is made without its lock."""
        with self._errors_explained():
            connection = self.engine.connect()
        self._pinned, self._inode = connection, self._file_inode()
        try:
            if self.file:  # A long reader makes the log grow. This shrinks it again afterwards.
                with self.reading():
                    connection.exec_driver_sql(f"PRAGMA journal_size_limit = {2**26}").close()
            yield
        finally:
            self._pinned = None
            connection.close()

    @property
    def is_connected(self) -> bool:
        """Whether the pinned connection still stands."""
        return self._pinned is not None and not self._pinned.invalidated

    def _file_inode(self) -> int | None:
        with suppress(FileNotFoundError):
            return self.file.stat().st_ino if self.file else None
        return None

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        if self._pinned and not self.is_connected:  # It would reconnect without the lock.
            raise Unavailable(f"The connection to {self.name} was lost.")
        if self._pinned and self._inode != self._file_inode():
            raise EvodError(
                f"{self.name} was moved, replaced or deleted under the daemon. "
                "End a daemon with `evod stop` before touching its file."
            )
        with (
            self._errors_explained(),
            nullcontext(self._pinned) if self._pinned else self.engine.connect() as connection,
            connection.begin(),
        ):
            yield connection

    @contextmanager
    def _errors_explained(self) -> Iterator[None]:
        """Turn the driver's errors into evod's."""
        driver = self.engine.dialect.loaded_dbapi
        try:
            yield
        except (DBAPIError, driver.Error) as error:
            cause = getattr(error, "orig", error)
            passing = isinstance(cause, driver.OperationalError | driver.InterfaceError)
            reason = str(cause).strip().partition("\n")[0].rstrip(".")
            if reason == "disk I/O error":
                reason += " (is the disk full?)"
            kind = Unavailable if passing else EvodError
            raise kind(f"Cannot use the database {self.name}: {reason}.") from None

    def _patiently(self, connection: Connection, statement: str) -> None:
        """SQLite's own waiting cannot be interrupted, and some statements skip it."""
        started, told = time.monotonic(), False
        while True:
            try:
                connection.exec_driver_sql(statement).close()
                return
            except DBAPIError as error:
                busy = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
                waited = time.monotonic() - started
                if not busy or waited > PATIENCE or self.give_up.wait(0.01):
                    raise
                if waited > 3 and not told:
                    log.warning("Waiting for another program to finish writing to %s.", self.name)
                    told = True
