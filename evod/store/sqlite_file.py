"""Open a SQLite file, for those who may write to it and for those who may not.

SQLite keeps a log (`-wal`) and its index (`-shm`) beside a file that is in use. Left to itself it
makes them for a mere reader too. In a read-only folder that fails. In a shared one they stay
behind as the reader's, and the owner can no longer write.
"""

import fcntl
import os
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

# The driver's own transactions leave out DDL and reads, so `Database` sends each BEGIN.
_OPTIONS: dict[str, Any] = {"isolation_level": None, "timeout": 0.25, "check_same_thread": False}


def is_read_only(path: Path) -> bool:
    return os.access(path, os.F_OK) and not all(os.access(p, os.W_OK) for p in (path, path.parent))


def connect(path: Path, *, read_only: bool = False) -> sqlite3.Connection:
    if read_only or is_read_only(path):
        return _reader(path)
    with suppress(OSError):  # What cannot be cleared shows as an error of the first write.
        _clear_leftovers(path)
    connection: sqlite3.Connection = sqlite3.connect(path, **_OPTIONS)
    return connection


def copy(path: Path, destination: Path) -> None:
    with closing(_reader(path)) as source, closing(sqlite3.connect(destination)) as target:
        source.backup(target)
        source.commit()


def _log_and_index(path: Path) -> tuple[Path, Path]:
    return Path(f"{path}-wal"), Path(f"{path}-shm")


def _size(path: Path) -> int:
    with suppress(FileNotFoundError):
        return path.stat().st_size
    return 0


class _Unlocked(sqlite3.Connection):
    """Reads a file that nobody is using. It takes no lock, so it checks that nobody came."""

    def watch(self, path: Path) -> None:
        self._path = path
        self._before = self._stamp()

    def _stamp(self) -> tuple[int, int]:
        status = self._path.stat()
        return status.st_mtime_ns, status.st_size

    def commit(self) -> None:
        if self._stamp() != self._before:
            raise sqlite3.OperationalError("it changed while it was being read, so try again")
        super().commit()


def _reader(path: Path) -> sqlite3.Connection:
    """Makes no file. If a writer comes or goes at that moment, it looks again."""
    log, index = _log_and_index(path)
    for _ in range(20):
        with suppress(sqlite3.OperationalError):
            return _open_to_read(path, log, index)
        with suppress(OSError):  # The last writer took its log away, and SQLite made another.
            if not index.exists() and not _size(log) and log.stat().st_uid == os.geteuid():
                log.unlink()
        time.sleep(0.01)
    return _open_to_read(path, log, index)


def _open_to_read(path: Path, log: Path, index: Path) -> sqlite3.Connection:
    uri = f"{path.as_uri()}?mode=ro"
    connection: sqlite3.Connection
    if index.exists() and log.exists():
        connection = sqlite3.connect(f"{uri}&readonly_shm=1", uri=True, **_OPTIONS)
    else:
        way = "vfs=unix-none" if _size(log) else "immutable=1"
        unlocked = sqlite3.connect(f"{uri}&{way}", uri=True, factory=_Unlocked, **_OPTIONS)
        unlocked.watch(path)
        unlocked.execute("PRAGMA locking_mode = EXCLUSIVE")  # Keeps a log's index in memory.
        connection = unlocked
    try:
        connection.execute("PRAGMA schema_version").close()
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _clear_leftovers(path: Path) -> None:
    """Those of another program that could only read, such as the `sqlite3` shell."""
    log, _ = beside = _log_and_index(path)
    stuck = [file for file in beside if file.exists() and not os.access(file, os.W_OK)]
    if all(file.stat().st_uid == os.geteuid() for file in stuck):
        for file in stuck:
            file.chmod(path.stat().st_mode)
        return
    with path.open("r+b") as database:
        fcntl.lockf(database, fcntl.LOCK_EX | fcntl.LOCK_NB)  # Fails if anyone has it open.
        if not _size(log):
            for file in beside:
                file.unlink(missing_ok=True)
