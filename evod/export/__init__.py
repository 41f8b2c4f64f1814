"""Models as files to take away. Each holds its preprocessing."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evod.core.errors import InputError
from evod.core.saving import save
from evod.export import arduino as library
from evod.export import c_format, json_format, python_format
from evod.export.integer.conversion import Conversion, IntegerReport
from evod.export.rows import Rows, some_inputs
from evod.export.self_test import Example, examples
from evod.networks.model import Model

__all__ = ["Exported", "Rows", "export"]

_C = ".c", ".h"


@dataclass(frozen=True)
class Exported:
    path: Path
    connections: int
    columns: tuple[str, ...]
    integer: IntegerReport | None = None
    blurred: tuple[str, ...] = ()
    """In `float` alone, the columns whose values it cannot tell apart."""


def export(
    model: Model,
    path: str | Path,
    *,
    integer: bool = False,
    single: bool = False,
    arduino: bool = False,
    self_test: bool = False,
    rows: Rows | None = None,
    max_bytes: int | None = None,
) -> Exported:
    """Write `model` in the format that the suffix names, less the columns that it does not use.

    C is in `integer`s, in `single` precision, or else takes doubles. With `arduino`, `path` is the
    folder of a library, which is in integers unless `single`. Without `rows`, some are invented.
    An integer model is not widened beyond `max_bytes`.
    """
    path, pruned = Path(path), model.pruned()
    name = library.header_name(path) if arduino else path.name
    integer = integer or (arduino and not single)
    _check(model, path, Path(name).suffix.lower(), integer, single, self_test)
    found = path, model.network.connections, tuple(model.columns)

    if integer:
        conversion = Conversion.of(model, rows, max_bytes)
        text = conversion.render(name, self_test)
        if arduino:
            library.write(path, text, pruned, self_test, readings=conversion.named_readings(name))
        else:
            save(text.encode(), path)
        return Exported(*found, integer=conversion.report(rows))

    tests = examples(model, some_inputs(model, rows)) if self_test else []
    if arduino:
        numbers, texts = (list(side.values()) for side in c_format.columns(pruned, name))
        text = c_format.render(pruned, name, single, tests)
        library.write(path, text, pruned, self_test, columns=(numbers, texts))
    else:
        save(_render(pruned, path, single, tests), path)
    return Exported(*found, blurred=tuple(c_format.blurred_columns(pruned) if single else ()))


def _check(
    model: Model, path: Path, suffix: str, integer: bool, single: bool, self_test: bool
) -> None:
    if suffix not in (*_C, ".py", ".onnx", ".json"):
        raise InputError(
            f"Cannot tell the format of {path}. End its name with .json, .onnx, .py, .c or .h."
        )
    if integer and single:
        raise InputError("A model is in integers or in floats. Leave out --integer or --float.")
    if (integer or single) and suffix not in _C:
        option = "--integer" if integer else "--float"
        raise InputError(f"{option} is for C. End the name of {path} with .h or .c.")
    if self_test and suffix == ".json":
        raise InputError("A JSON model holds no self-test. Export C, Python or ONNX.")
    if not np.isfinite(model.weights).all():
        raise InputError("This model's training diverged. Export another individual.")


def _render(model: Model, path: Path, single: bool, tests: list[Example]) -> bytes:
    match path.suffix.lower():
        case ".json":
            return json_format.render(model).encode()
        case ".py":
            return python_format.render(model, tests).encode()
        case ".onnx":
            try:
                from evod.export.onnx_format import render
            except ModuleNotFoundError as error:
                raise InputError(
                    f"ONNX export needs the package {error.name}. Install evod's `onnx` extra."
                ) from None
            return render(model, tests)
    return c_format.render(model, path.name, single, tests).encode()
