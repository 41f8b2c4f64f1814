"""Data frames, Arrow tables, mappings, records and arrays, as columns by name."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evod.core.errors import InputError
from evod.networks.model import Model


def as_columns(data: Any, model: Model | None = None) -> dict[Any, Any]:
    """An array's columns are named x1, x2 and so on, or as the `model` knows them by place.

    A series is one row if its index holds the columns that the model needs, or else one column.
    """
    if isinstance(data, list | tuple) and data and all(isinstance(r, Mapping) for r in data):
        names = list(dict.fromkeys(name for record in data for name in record))
        return {name: [record.get(name) for record in data] for name in names}
    if getattr(data, "ndim", 0) == 1 and hasattr(data, "index"):
        is_row = model and model.columns and set(model.columns) <= set(map(str, data.index[:5000]))
        data = dict(data.items()) if is_row or data.name is None else {data.name: data}
    if isinstance(data, Mapping):
        is_row = not any(hasattr(v, "__len__") and not isinstance(v, str) for v in data.values())
        return {name: [value] if is_row else value for name, value in data.items()}
    if hasattr(data, "columns"):
        names = list(data.column_names if hasattr(type(data), "column_names") else data.columns)
        if len(set(map(str, names))) < len(names):
            raise InputError("Two columns have the same name. Rename one.")
        return {name: data[name] for name in names}
    try:
        array = np.asarray(data)
    except ValueError:
        raise InputError("The data's rows differ in length. Give each the same columns.") from None
    if array.ndim != 2:
        raise InputError(f"The data has the shape {array.shape}. Give it rows and columns.")
    width = array.shape[1]
    if not (model and model.preprocessing.columns):
        return dict(zip(array_names(width), array.T, strict=True))
    if not (known := model.preprocessing.names_by_place(width)):
        raise InputError(
            f"The array has {width} columns. Give the {len(model.preprocessing.columns) - 1} that "
            "training had, with or without the target."
        )
    return dict(zip(known, array.T, strict=True))


def array_names(width: int) -> list[str]:
    return [f"x{number + 1}" for number in range(width)]


def add_column(columns: dict[Any, Any], column: Any, role: str) -> Any:
    """The name or number of a column. One that is given as values is added to `columns` first."""
    if column is None or isinstance(column, str | int | np.integer):
        return column
    name = str(getattr(column, "name", None) or role)
    if name in map(str, columns):
        if role != "target" and name in columns and np.array_equal(columns[name], column):
            return name
        raise InputError(f"The data has a column {name!r}. Name it as the {role}, or leave it out.")
    columns[name] = column
    return name


def declared_categories(columns: Mapping[Any, Any]) -> list[str]:
    """The columns that a data frame or an Arrow table holds as categories."""
    kinds = {n: str(getattr(c, "dtype", getattr(c, "type", ""))) for n, c in columns.items()}
    return [str(n) for n, k in kinds.items() if k.lower().startswith(("categor", "dictionary"))]
