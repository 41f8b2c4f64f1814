"""Find the config file and the database. Quick to import, since every command needs it."""

import os
import tomllib
from pathlib import Path
from typing import Any

from sqlalchemy import URL

from evod.core.errors import InputError
from evod.store.urls import parse_url

CONFIG = Path("evod.toml")

Location = str | os.PathLike[str]


def read_config(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        raise InputError(
            f"There is no config file {path}. `evod init` writes one to start from, and "
            "`evod run DATA.csv --target COLUMN` needs none."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def named_url(url: Location | None) -> str | None:
    return os.fspath(url) if url else os.environ.get("EVOD_URL") or None


def find_url(url: Location | None, config: Path | None = None) -> URL:
    """`url`, else `EVOD_URL`, else the config file's, else `evod.db` beside where that would be."""
    if named := named_url(url):
        return parse_url(named, Path())
    path = config or CONFIG
    store = read_config(path).get("store", {}) if config or path.exists() else {}
    written = store.get("url", "evod.db") if isinstance(store, dict) else None
    if not isinstance(written, str):
        raise InputError(f'{path}: write the database as url = "..." under [store].')
    return parse_url(written, path.parent)
