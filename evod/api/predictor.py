"""A trained model to use: on files, data frames or arrays."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evod.api.config import Location
from evod.core.arrays import Array
from evod.networks.model import Model
from evod.problems.tables.frames import as_columns

if TYPE_CHECKING:
    from evod.problems.tables.predict import Predictions


class Predictor:
    """It takes raw values, as in the training table, and needs only the columns that it uses."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def __repr__(self) -> str:
        return (
            f"<Predictor of {self.model.network.connections} connections, reading {self.columns}>"
        )

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(f.column for f in self.model.pruned().preprocessing.features))

    def predictions(self, data: Any) -> "Predictions":
        """The `prediction` for each row and, for classes, the `probabilities` of the `labels`."""
        from evod.problems.tables.predict import predict

        is_file = isinstance(data, str | os.PathLike)
        return predict(self.model, Path(data) if is_file else as_columns(data)[0])

    def predict(self, data: Any) -> Array:
        """Labels as they are written in the training table, or values in the target's units."""
        return self.predictions(data).prediction

    def export(self, path: Location, **options: Any) -> Any:
        """Write it as `.json`, `.onnx`, `.c`, `.h` or `.py`, with the options of `evod export`."""
        from evod.export import export

        return export(self.model, Path(path), **options)


def load_model(path: Location) -> Predictor:
    """A model that was exported as JSON."""
    from evod.export.json_format import load

    return Predictor(load(Path(path)))
