"""A model on the page: to try on typed values, and to download."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from flask import Response, abort, send_file

from evod.api.experiment import Experiment
from evod.api.predictor import Predictor
from evod.core.wording import figure
from evod.networks.model import Model
from evod.networks.preprocessing import Feature


class Format(NamedTuple):
    label: str
    suffix: str
    options: Mapping[str, Any] = {}


FORMATS = {
    "json": Format("JSON", ".json"),
    "python": Format("Python", ".py"),
    "c": Format("C", ".h"),
    "integer": Format("C in integers", ".h", {"integer": True}),
    "onnx": Format("ONNX", ".onnx"),
}


class Field(NamedTuple):
    column: str
    key: str
    """Its name in the form."""
    value: str
    hint: str
    levels: list[str]
    is_date: bool


class Answer(NamedTuple):
    text: str
    shares: dict[str, float]
    """Each class's probability, or each output's value."""
    notes: Sequence[str]
    """On values that are unlike any that the model knows."""


def fields(model: Model, typed: Mapping[str, str]) -> list[Field]:
    """One for each column that it reads."""
    found = []
    for column in Predictor(model).columns:
        features = [one for one in model.preprocessing.features if one.column == column]
        levels = [one.level for one in features if one.kind == "category"]
        key, is_date = f"in.{column}", features[0].kind == "date"
        found.append(Field(column, key, typed.get(key, ""), _hint(features[0]), levels, is_date))
    return found


def _hint(feature: Feature) -> str:
    if feature.low is None or feature.high is None:
        return f"such as {feature.level}" if feature.kind == "category" else ""
    if feature.kind == "date":
        return " to ".join(
            str(date(1970, 1, 1) + timedelta(n)) for n in (feature.low, feature.high)
        )
    return f"{figure(feature.low)} to {figure(feature.high)}"


def answer(predictor: Predictor, typed: list[Field]) -> Answer:
    row = {field.column: [field.value.strip() or None] for field in typed} or {"row": ["0"]}
    found = predictor.predictions(row)
    said = found.columns()["prediction"][0]
    each = found.prediction if found.probabilities is None else found.probabilities
    shares = dict(zip(found.labels, each[0].tolist(), strict=True)) if len(found.labels) > 1 else {}
    text = figure(float(said)) if isinstance(said, np.floating) else str(said)
    return Answer(text, shares, found.notes)


def download(experiment: Experiment, individual: int, name: str) -> Response:
    if name not in FORMATS:
        abort(400, f"The formats are {', '.join(FORMATS)}.")
    _, suffix, options = FORMATS[name]
    stem = re.sub(r"\W+", "_", experiment.name, flags=re.ASCII).strip("_")[:60] or "model"
    with TemporaryDirectory(prefix="evod-") as folder:
        file = Path(folder, f"{stem}_{individual}{suffix}")
        experiment.export(file, individual, **options)
        content = BytesIO(file.read_bytes())
    return send_file(
        content, "application/octet-stream", as_attachment=True, download_name=file.name
    )
