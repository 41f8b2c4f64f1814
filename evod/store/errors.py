"""The drivers' errors, in evod's words."""

import sqlite3
from typing import Any

from evod.core.errors import EvodError

_READ_ONLY_SERVER, _NO_SUCH_CHARACTER = "25006", "22P05"

USE_UTF8 = "Use a database that was made with ENCODING 'UTF8'."


class Unavailable(EvodError):
    """The database cannot be used now, and may be later. The transaction was rolled back."""


def sqlite_code(error: BaseException | None) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def is_read_only_server(error: BaseException) -> bool:
    return getattr(error, "sqlstate", None) == _READ_ONLY_SERVER


def damaged(name: str) -> EvodError:
    return EvodError(f"The database {name} is damaged. Go on from a backup.")


def explained(error: BaseException, driver: Any, name: str) -> EvodError:
    if sqlite_code(error) == sqlite3.SQLITE_CORRUPT:
        return damaged(name)
    reason, advice = str(error).strip().partition("\n")[0].rstrip("."), ""
    is_passing = isinstance(error, driver.OperationalError | driver.InterfaceError)
    if reason == "disk I/O error":
        reason += " (is the disk full?)"
    elif is_read_only_server(error):
        reason, is_passing = "the server is read-only", True
    elif sqlite_code(error) == sqlite3.SQLITE_READONLY:
        reason = "you may only read it"
        advice = "To write, you need the file, its folder, and any -wal and -shm files beside it."
    elif getattr(error, "sqlstate", None) == _NO_SUCH_CHARACTER:
        advice = f"{USE_UTF8} `evod backup` moves the runs there."
    kind = Unavailable if is_passing else EvodError
    return kind(f"Cannot use the database {name}: {reason}. {advice}".rstrip())
