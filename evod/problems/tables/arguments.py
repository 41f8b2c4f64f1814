"""A table as `evod.run` is given it."""

import os
from collections.abc import Mapping
from typing import Any

from evod.problems.tables.reading.frames import add_column, as_columns, declared_categories


def table_keys(keys: dict[str, Any]) -> dict[str, Any]:
    """The keys of the experiment, with data in memory as columns by name."""
    keys = {"group" if key == "groups" else key: value for key, value in keys.items()}
    if not isinstance(keys["data"], str | os.PathLike):
        keys["data"] = columns = as_columns(keys["data"])
        for role in "target", "group", "order":
            keys[role] = add_column(columns, keys.get(role), role)
        if declared := declared_categories(columns):
            keys["categorical"] = [*declared, *keys.get("categorical", [])]
    test = keys.get("test")
    if isinstance(test, tuple) and len(test) == 2 and not isinstance(test[1], Mapping):
        keys["test"] = as_columns(test[0]) | {keys.get("target"): test[1]}
    elif not isinstance(test, str | os.PathLike | None):
        keys["test"] = as_columns(test)
    return keys
