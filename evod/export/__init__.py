"""Models as files to take away. Each holds its preprocessing and takes raw values."""

from pathlib import Path

import numpy as np

from evod.core.errors import InputError
from evod.core.saving import save
from evod.export import c_format, json_format
from evod.networks.model import Model


def export(model: Model, path: str | Path) -> None:
    """Write `model` in the format that the suffix names: `.json`, `.onnx` or `.c`.

    Columns that no connection uses are left out.
    """
    path = Path(path)
    if not np.isfinite(model.weights).all():
        raise InputError("This model's training diverged. Export another individual.")
    save(_render(model.pruned(), path), path)


def _render(model: Model, path: Path) -> bytes:
    match path.suffix.lower():
        case ".json":
            return json_format.render(model).encode()
        case ".c":
            return c_format.render(model, path.name).encode()
        case ".onnx":
            try:
                from evod.export.onnx_format import render
            except ModuleNotFoundError as error:
                raise InputError(
                    f"ONNX export needs the package {error.name}. Install evod's `onnx` extra."
                ) from None
            return render(model)
    raise InputError(f"Cannot tell the format of {path}. End its name with .json, .onnx or .c.")
