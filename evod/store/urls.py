"""From what a user calls a database to an engine for it."""

import re
from pathlib import Path

from sqlalchemy import URL, Engine, NullPool, create_engine, make_url
from sqlalchemy.exc import ArgumentError

from evod.core.errors import InputError

_FORMS = "Write sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME, with any @ in them as %40."

# So that a vanished server is noticed within half a minute.
_CLIENT_OPTIONS = {"connect_timeout": "10", "keepalives_idle": "10", "keepalives_interval": "5"}
_CLIENT_OPTIONS |= {"keepalives_count": "3", "tcp_user_timeout": "30000"}

# Login details in a form that is not read as such would be shown, or become a file's name.
_STRAY_PASSWORD = re.compile(r"^[^/]*:[^/]+@|^(?!.*://).*\b(password|dbname) *=|://.*@.*@", re.I)


def parse_url(text: str, folder: Path) -> URL:
    """A plain path is a SQLite file, and a relative one is taken from `folder`."""
    if _STRAY_PASSWORD.search(text):
        raise InputError(f"Cannot read the database URL. {_FORMS}")
    try:
        url = make_url(text) if ":/" in text else URL.create("sqlite", database=text)
    except (ArgumentError, ValueError):
        raise InputError(f"Cannot read the database URL. {_FORMS}") from None
    backend = url.drivername.partition("+")[0]
    if backend == "sqlite":
        if url.database in (None, "", ":memory:"):
            raise InputError(f"A run is kept in a file, not in memory. {_FORMS}")
        path = (folder / Path(url.database).expanduser()).resolve()
        return URL.create("sqlite", database=str(path))
    # Such an @ is a password's, and the rest of the password would be shown as the host.
    if backend not in ("postgresql", "postgres") or "@" in f"{url.host}{url.database}":
        raise InputError(f"The database URL is not one that evod can use. {_FORMS}")
    return url.set(drivername="postgresql+psycopg", query=_CLIENT_OPTIONS | dict(url.query))


def describe(url: URL) -> str:
    """A name for messages, with no password."""
    if url.drivername == "sqlite":
        return str(url.database)
    return str(URL.create("postgresql", url.username, None, url.host, url.port, url.database))


def engine_for(url: URL) -> Engine:
    if url.drivername != "sqlite":
        try:
            return create_engine(url, poolclass=NullPool)
        except ImportError:
            raise InputError("Postgres needs evod's `postgres` extra, for psycopg.") from None
        except ArgumentError:
            raise InputError(f"Cannot read the database URL's options. {_FORMS}") from None
    # The driver's own transactions leave out DDL and reads, so `Database` sends each BEGIN.
    options = {"isolation_level": None, "timeout": 0.25, "check_same_thread": False}
    return create_engine(url, poolclass=NullPool, connect_args=options)
