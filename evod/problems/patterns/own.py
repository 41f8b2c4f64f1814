"""Patterns of the user's own, from arrays or from a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evod.core.arrays import Floats
from evod.core.errors import InputError
from evod.core.names import distinct
from evod.networks.task import Task

MOST_CELLS = 10_000_000


class Patterns:
    """Rows to learn exactly, as the papers' tasks are: nothing is scaled, left out or sealed.

    `inputs` and `outputs` have a row for each pattern, and may be data frames. The outputs lie
    between 0 and 1, since the units that give them are logistic.
    """

    experiment_key = "patterns"

    def __init__(self, inputs: Any, outputs: Any) -> None:
        (x, input_names), (y, output_names) = _side(inputs, "x"), _side(outputs, "y")
        if len(x) != len(y):
            raise InputError(f"There are {len(x):,} rows of inputs, but {len(y):,} of outputs.")
        if x.size + y.size > MOST_CELLS:
            raise InputError(f"Patterns have at most {MOST_CELLS:,} values. Use a table instead.")
        if outside := np.argwhere((y < 0) | (y > 1)).tolist():
            row, column = outside[0]
            raise InputError(
                f"The output {output_names[column]!r} is {y[row, column]:g} in pattern {row + 1}, "
                "but a logistic unit gives 0 to 1. Scale the outputs to that range."
            )
        names = distinct([*input_names, *output_names])
        self.task = Task("patterns", x, y, tuple(names[: x.shape[1]]), tuple(names[x.shape[1] :]))


def _side(values: Any, prefix: str) -> tuple[Floats, list[str]]:
    side = "inputs" if prefix == "x" else "outputs"
    names = getattr(values, "columns", None)
    if isinstance(values, dict):
        names, values = list(values), list(zip(*values.values(), strict=True))
    try:
        with np.errstate(over="ignore"):
            array = np.array(values, np.float32, order="C")
    except (TypeError, ValueError):
        raise InputError(f"The {side} of patterns are numbers, in rows of one length.") from None
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or not array.size or not np.isfinite(array).all():
        raise InputError(f"The {side} need a row for each pattern, with no gap or infinity.")
    numbered = [f"{prefix}{n + 1}" for n in range(array.shape[1])]
    return array, numbered if names is None else [str(name) for name in names]


def read_patterns(path: Path, outputs: Sequence[str | int]) -> Patterns:
    from evod.problems.tables.numeric import numeric_columns

    if not outputs:
        raise InputError(
            f"Name the columns of {path} that are outputs, with `outputs` or --outputs."
        )
    columns, named = numeric_columns(path, list(outputs))
    targets = {name: columns.pop(name) for name in named}
    if not columns:
        raise InputError(f"Every column of {path} is an output. Leave some as inputs.")
    return Patterns(columns, targets)
