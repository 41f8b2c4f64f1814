"""Data frames, mappings and arrays, as columns by name."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evod.core.errors import InputError


def as_columns(data: Any, target: Any = None) -> tuple[dict[str, Any], str | int | None]:
    """The columns, and the target's name or number. A target given as values becomes a column.

    An array's columns are named x1, x2 and so on.
    """
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        names = list(data if isinstance(data, Mapping) else data.columns)
        columns = {str(name): data[name] for name in names}
        if len(columns) < len(names):
            raise InputError("Two columns have the same name. Rename one.")
    else:
        array = np.asarray(data)
        if array.ndim != 2:
            raise InputError(f"The data has the shape {array.shape}. Give it rows and columns.")
        columns = {f"x{number}": column for number, column in enumerate(array.T, 1)}
    if target is None or isinstance(target, str | int):
        return columns, target
    name = str(getattr(target, "name", None) or "target")
    if name in columns:
        raise InputError(f"The data has a column {name!r}. Name it as the target, or leave it out.")
    return columns | {name: target}, name


def declared_categories(columns: Mapping[str, Any]) -> list[str]:
    """The columns that a data frame holds as categories."""
    kinds = {name: str(getattr(column, "dtype", "")) for name, column in columns.items()}
    return [name for name, kind in kinds.items() if kind.lower().startswith("categor")]
