"""A table as `evod.run` is given it."""

import os
from typing import Any

from evod.problems.tables.reading.frames import add_column, as_columns, declared_categories


def table_keys(keys: dict[str, Any]) -> dict[str, Any]:
    """The keys of the experiment, with data in memory as columns by name."""
    keys = {"group" if key == "groups" else key: value for key, value in keys.items()}
    if not isinstance(keys.get("test"), str | os.PathLike | None):
        keys["test"] = as_columns(keys["test"])
    if isinstance(keys["data"], str | os.PathLike):
        return keys
    keys["data"] = columns = as_columns(keys["data"])
    keys |= {
        role: add_column(columns, keys.get(role), role) for role in ("target", "group", "order")
    }
    if declared := declared_categories(columns):
        keys["categorical"] = [*declared, *keys.get("categorical", [])]
    return keys
