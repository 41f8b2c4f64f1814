"""From what a user calls a database to an engine for it."""

import re
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from evod.core.errors import InputError
from evod.store import sqlite_file

_FORMS = "Write sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME, with any @ in them as %40."

# So that a vanished server is noticed within half a minute.
_CLIENT_OPTIONS = {"connect_timeout": "10", "keepalives_idle": "10", "keepalives_interval": "5"}
_CLIENT_OPTIONS |= {"keepalives_count": "3", "tcp_user_timeout": "30000"}

_SEVERAL_HOSTS = re.compile(r"(postgres[^:]*://(?:[^@/]*@)?)([^@/?]*,[^@/?]*)((?:[/?].*)?)")

# Login details in a form that is not read as such would be shown, or become a file's name.
_STRAY_PASSWORD = re.compile(r"^[^/]*:[^/]+@|^(?!.*://).*\b(password|dbname) *=|://.*@.*@", re.I)


def parse_url(text: str, folder: Path) -> URL:
    """A plain path is a SQLite file, and a relative one is taken from `folder`."""
    if _STRAY_PASSWORD.search(text):
        raise InputError(f"Cannot read the database URL. {_FORMS}")
    try:
        url = _made(text) if ":/" in text else URL.create("sqlite", database=text)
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
    options = _CLIENT_OPTIONS | dict(url.query) | {"client_encoding": "utf8"}
    return url.set(drivername="postgresql+psycopg", query=options)


def _made(text: str) -> URL:
    """SQLAlchemy takes several hosts only as options. The one that can be written is used."""
    if not (several := _SEVERAL_HOSTS.fullmatch(text)):
        return make_url(text)
    login, places, rest = several.groups()
    url, servers = make_url(login + rest), [make_url(f"x://{p}") for p in places.split(",")]
    hosts = ",".join(server.host or "" for server in servers)
    ports = ",".join(str(server.port or 5432) for server in servers)
    options = {"host": hosts, "port": ports, "target_session_attrs": "read-write"}
    return url.set(query=options | dict(url.query))


def describe(url: URL) -> str:
    """A name for messages, with no password."""
    if url.drivername == "sqlite":
        return str(url.database)
    host = url.host or ",".join(url.normalized_query.get("host", ())) or None
    return str(URL.create("postgresql", url.username, None, host, url.port, url.database))


@lru_cache(maxsize=16)
def engine_for(url: URL, *, read_only: bool = False) -> Engine:
    """It holds no connection, only the statements that it has compiled, which are worth keeping."""
    if url.drivername == "sqlite":
        connect = partial(sqlite_file.connect, Path(str(url.database)), read_only=read_only)
        return create_engine(url, poolclass=NullPool, creator=connect)
    try:
        engine = create_engine(url, poolclass=NullPool)
    except ImportError:
        raise InputError("Postgres needs evod's `postgres` extra, for psycopg.") from None
    except ArgumentError:
        raise InputError(f"Cannot read the database URL's options. {_FORMS}") from None
    event.listen(engine, "connect", _keep_every_digit)
    return engine


def _keep_every_digit(driver: Any, _record: object) -> None:
    """Some servers are set to round numbers as they are read, which would change a resumed run."""
    driver.autocommit = True
    driver.execute("SET extra_float_digits = 3")
    driver.autocommit = False
