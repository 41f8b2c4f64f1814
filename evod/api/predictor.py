"""A trained model to use: on files, data frames or arrays. Quick to import, for `evod predict`."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evod.core.arrays import Array
from evod.networks.description import Description
from evod.networks.model import Model
from evod.problems.tables.reading.frames import as_columns
from evod.problems.tables.reading.overrides import Overrides

if TYPE_CHECKING:
    from evod.problems.tables.predict import Predictions


class Predictor:
    """It takes raw values, as in the training table, and needs only the columns that it uses.

    `data` is a file, a data frame, an Arrow table, a mapping of columns, a list of records, a 2-D
    array, or one row as a mapping or a series. `reading` says how a file differs from the training
    table, by the keys that `run` takes for that, such as `date_order="mdy"`.
    """

    def __init__(self, model: Model) -> None:
        self.model = model

    def __repr__(self) -> str:
        return (
            f"<Predictor of {self.model.network.connections} connections, reading {self.columns}>"
        )

    @property
    def columns(self) -> list[str]:
        return self.model.columns

    @property
    def description(self) -> Description:
        """How the training table was read and split."""
        return self.model.preprocessing.description

    def predictions(self, data: Any, keep: Sequence[str] = (), **reading: Any) -> "Predictions":
        """Each row's `prediction`, whether it is `outside` what the model knows and, for classes,
        the `probabilities` of the `labels`. Its `columns()` begin with those to `keep`."""
        from evod.problems.tables.predict import predict

        keep = [keep] if isinstance(keep, str) else keep
        return predict(self.model, self._source(data), Overrides.checked(reading), keep)

    def predict(self, data: Any, **reading: Any) -> Array:
        """Labels in their own type, or values in the target's units."""
        return self.predictions(data, **reading).prediction

    def score(self, data: Any, **reading: Any) -> dict[str, Any]:
        """On rows that hold the target too: the `score`, its `interval`, and more for classes."""
        from evod.problems.tables.predict import score

        return asdict(score(self.model, self._source(data), Overrides.checked(reading)))

    def export(self, path: str | os.PathLike[str], **options: Any) -> Any:
        """Write it as `.json`, `.onnx`, `.c`, `.h` or `.py`, with the options of `evod export`."""
        from evod.export import export

        return export(self.model, Path(path), **options)

    def _source(self, data: Any) -> Any:
        return Path(data) if isinstance(data, str | os.PathLike) else as_columns(data, self.model)


def load_model(path: str | os.PathLike[str]) -> Predictor:
    """A model that was exported as JSON."""
    from evod.export.json_format import load

    return Predictor(load(Path(path)))
