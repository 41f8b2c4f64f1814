"""A model's answers for new rows, which are read and encoded as the training rows were."""

import csv
import io
import logging
import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import numpy as np

from evod.core.arrays import Array, Floats
from evod.core.errors import InputError, suggest
from evod.core.spreadsheet import as_text
from evod.networks.model import Model
from evod.networks.preprocessing import CLIP, Preprocessing
from evod.problems.tables import features
from evod.problems.tables.columns import Column, Values, take
from evod.problems.tables.raw import RawTable, length
from evod.problems.tables.reading import Source, read

log = logging.getLogger(__name__)

CHUNK = 2**16
"""Rows that are encoded at once."""


@dataclass(frozen=True, eq=False)
class Predictions:
    prediction: Array
    """A label or a quantity for each row; for one of the papers' tasks, `[row, output]`."""
    labels: tuple[str, ...] = ()
    """Of the classes, or of a task's outputs."""
    probabilities: Floats | None = None
    """`[row, class]`."""

    def columns(self) -> dict[str, Array]:
        """As a table, with `prediction` first."""
        if self.probabilities is not None:
            names = (f"probability of {label}" for label in self.labels)
            return {"prediction": self.prediction} | dict(
                zip(names, self.probabilities.T, strict=True)
            )
        if len(self.labels) < 2:
            return {"prediction": self.prediction.ravel()}
        bits = [" ".join(row) for row in np.where(self.prediction > 0.5, "1", "0").tolist()]
        return {"prediction": np.array(bits, object)} | dict(
            zip(self.labels, self.prediction.T, strict=True)
        )


def predict(model: Model, source: Source) -> Predictions:
    model = model.pruned()
    used, target = model.preprocessing.features, model.preprocessing.target
    columns, rows = _read(source, model.preprocessing)
    parts = []
    clipped = np.zeros(len(used))
    for start in range(0, rows, CHUNK):
        part = slice(start, min(start + CHUNK, rows))
        values = {name: take(column, part) for name, column in columns.items()}
        inputs = features.encode(used, values, part.stop - start)
        clipped += (np.abs(inputs) == CLIP).sum(axis=0)
        parts.append(model.answers(inputs))
    for n in np.flatnonzero(clipped > rows / 2):
        log.warning("%r lies far from its usual values. Are the units the same?", used[n].column)
    answers = np.concatenate([part.values for part in parts])
    if target.kind in ("patterns", "regression"):
        return Predictions(answers, target.labels)
    probabilities = np.concatenate([part.probabilities for part in parts])
    return Predictions(np.array(target.labels, object)[answers], target.labels, probabilities)


def _read(source: Source, preprocessing: Preprocessing) -> tuple[dict[str, Values], int]:
    # A column's kind is that of its first feature: one that only says "missing" comes last.
    kinds = {feature.column: feature.kind for feature in reversed(preprocessing.features)}
    raw = read(source, [*kinds, preprocessing.target.column], headless=bool(preprocessing.columns))
    where = {name: _find(raw, name, preprocessing) for name in kinds}
    text = [where[name] for name, kind in kinds.items() if kind == "category"]
    cells = raw.load(list(where.values()) or [0], text)
    for note in raw.notes:
        log.warning("%s", note)
    if not raw.has_header and len(text) == len(kinds):  # No cell of a header would be refused.
        log.warning("%s is taken to have no header, so its first row is answered too.", raw.origin)
    columns: dict[str, Values] = {}
    for name, kind in kinds.items():
        column = Column(raw, raw.names[where[name]], cells[where[name]])
        if kind == "missing":
            columns[name] = column.presence()
        elif (
            kind == "date" and isinstance(column.cells, np.ndarray) and not isinstance(source, Path)
        ):
            columns[name] = column.numbers()  # Days since 1970, as the exports take them.
        else:
            columns[name] = column.parse(kind)
    return columns, length(next(iter(cells.values())))


def _find(raw: RawTable, name: str, preprocessing: Preprocessing) -> int:
    """By name or, with no header, by its place in training, with or without the target."""
    if raw.has_header and raw.matches(name):
        return raw.find(name)
    trained = preprocessing.columns
    if raw.has_header:
        raise InputError(
            f"{raw.origin} has no column {name!r}, which the model needs. "
            + suggest(name, raw.names)
        )
    for order in trained, [column for column in trained if column != preprocessing.target.column]:
        if len(order) == len(raw.names):
            return order.index(name)
    raise InputError(
        f"{raw.origin} has no header, so the column {name!r} cannot be found. Add a header or, if "
        "the training table had none, give the same columns, with or without the target."
    )


def write_csv(predictions: Predictions, stream: BinaryIO) -> None:
    from evod.problems.tables.duck import connect

    columns, header = predictions.columns(), io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(map(as_text, columns))
    arrays = {f"c{n}": np.ascontiguousarray(values) for n, values in enumerate(columns.values())}
    selected, parameters = "*", list[Any]()
    if arrays["c0"].dtype == object:  # Each label is made safe once, and rows go by number.
        code = {label: n for n, label in enumerate(dict.fromkeys(arrays["c0"].tolist()), 1)}
        arrays["c0"] = np.fromiter(map(code.__getitem__, arrays["c0"].tolist()), np.int64)
        selected, parameters = "* REPLACE ((?::VARCHAR[])[c0] AS c0)", [[*map(as_text, code)]]
    with TemporaryDirectory(prefix="evod-") as folder, connect("the predictions") as connection:
        connection.register("answers", arrays)
        file = Path(folder, "rows.csv")
        connection.sql(f"SELECT {selected} FROM answers", params=parameters).write_csv(
            str(file), header=False
        )
        stream.write(header.getvalue().encode())
        with file.open("rb") as rows:
            shutil.copyfileobj(rows, stream)
