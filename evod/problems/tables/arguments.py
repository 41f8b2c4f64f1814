"""A table as `evod.run` is given it."""

import os
from typing import Any

from evod.problems.tables.frames import as_columns, declared_categories


def table_keys(keys: dict[str, Any]) -> dict[str, Any]:
    """The keys of the experiment, with data in memory as columns by name."""
    if isinstance(keys["data"], str | os.PathLike):
        return keys
    columns, target = as_columns(keys["data"], keys["target"])
    if declared := declared_categories(columns):
        keys = keys | {"categorical": [*declared, *keys.get("categorical", [])]}
    return keys | {"data": columns, "target": target}
