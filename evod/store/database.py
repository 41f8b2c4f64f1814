"""A database of evod's, and its transactions."""

import logging
import sqlite3
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from json import JSONDecodeError
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

from sqlalchemy import URL, Connection
from sqlalchemy.exc import DBAPIError

from evod.core.errors import EvodError, InputError
from evod.store import lock, sqlite_file, upgrade
from evod.store.errors import USE_UTF8, damaged, explained, is_read_only_server, sqlite_code
from evod.store.errors import Unavailable as Unavailable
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
_CHECK = "PRAGMA integrity_check(1)"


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
        cls,
        url: URL,
        *,
        create: bool = False,
        migrate: bool = True,
        named_by: str = "--url, EVOD_URL or store.url",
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
        if create:
            database._prepare(is_new=revision is None)
        if revision != REVISION and migrate:
            database._migrate()
        return database

    def _prepare(self, *, is_new: bool) -> None:
        with self._connection() as connection:
            if self.file and not sqlite_file.is_read_only(self.file):
                if is_new:  # So that it shrinks when rows are deleted.
                    self._patiently(connection, "PRAGMA auto_vacuum = FULL")
                self._patiently(connection, "PRAGMA journal_mode = WAL")  # Also of a tool's copy.
            elif not self.file and is_new:
                encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
                if encoding not in ("UTF8", "SQL_ASCII"):
                    raise InputError(
                        f"{self.name} is in {encoding}, which cannot hold all text. {USE_UTF8}"
                    )

    def _migrate(self) -> None:
        """Never under a daemon, which would be an older evod's."""
        if self.file and sqlite_file.is_read_only(self.file):
            self._read_a_copy(self.file)
            return
        with self.writing() as connection:
            if upgrade.revision(connection, self.name) == REVISION:  # Another process was first.
                return
            self._refuse_an_older_daemon()
            upgrade.upgrade(connection)

    def _refuse_an_older_daemon(self) -> None:
        if lock.is_served(self):
            raise InputError(
                f"An older evod's daemon is running on {self.name}. Use that evod, or end the "
                "daemon with `evod stop`. This one will then upgrade the database, for good."
            )

    def _read_a_copy(self, file: Path) -> None:
        """An older database that cannot be written is upgraded in a temporary folder."""
        self._refuse_an_older_daemon()
        folder = TemporaryDirectory(prefix="evod-")
        weakref.finalize(self, folder.cleanup)
        with self._errors_explained():
            sqlite_file.copy(file, copy := Path(folder.name, "copy.db"))
        self.engine = engine_for(
            Database.open(self.url.set(database=str(copy))).url, read_only=True
        )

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

    def maintain(self, *statements: str) -> tuple[Any, ...]:
        """Run what no transaction may hold, such as VACUUM. Gives the last statement's row."""
        row: tuple[Any, ...] = ()
        with self._errors_explained(), self.engine.connect() as connection:
            if not self.file:
                connection.execution_options(isolation_level="AUTOCOMMIT")
            for statement in statements:
                row = self._patiently(connection, statement)
        return row

    @contextmanager
    def damage_explained(self) -> Iterator[None]:
        """SQLite reads some damaged pages as rows of nonsense, on which anything may be raised."""
        try:
            yield
        except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
            if isinstance(error, EvodError):
                raise
            is_garbled = isinstance(error, JSONDecodeError) or "json_invalid" in str(error)
            if is_garbled or (self.file and self.maintain(_CHECK) != ("ok",)):
                raise damaged(self.name) from None
            raise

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
            if self._pinned and is_read_only_server(cause):  # Another may have taken its place.
                self._pinned.invalidate()
            raise explained(cause, driver, self.name) from None

    def _patiently(self, connection: Connection, statement: str) -> tuple[Any, ...]:
        """SQLite's own waiting cannot be interrupted, and some statements skip it."""
        started, told = time.monotonic(), False
        while True:
            try:
                result = connection.exec_driver_sql(statement)
                return tuple(result.first() or ()) if result.returns_rows else ()
            except DBAPIError as error:
                busy = sqlite_code(error.orig) == sqlite3.SQLITE_BUSY
                waited = time.monotonic() - started
                if not busy or waited > PATIENCE or self.give_up.wait(0.01):
                    raise
                if waited > 3 and not told:
                    log.warning("Waiting for another program to finish writing to %s.", self.name)
                    told = True
