"""A few rows with their right answers, for an export to try on the device that it runs on."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from evod.core.arrays import Array, Floats, Integers
from evod.export.rows import by_column, is_scaled, unstandardised
from evod.networks.model import Model
from evod.networks.preprocessing import Feature
from evod.problems.tables.features import encode

ROWS = 8

TOLERANCE = 0.01
"""In floating point: for a probability or an output, or in deviations of a quantity."""


class Example(NamedTuple):
    row: dict[str, Any]
    """The raw value of each column that the model uses. None is missing."""
    label: int | None
    values: list[float]
    """The probabilities, the outputs or the quantity."""


def varied_rows(model: Model, inputs: Floats) -> Integers:
    """The places of rows whose answers differ most, and do not hang on rounding."""
    target, places = model.preprocessing.target, np.arange(len(inputs))
    if target.kind in ("binary", "multiclass"):
        net = model.net(inputs) + np.array(target.leans or 0, np.float32)
        ordered = np.sort(np.hstack([0 * net, net]) if target.kind == "binary" else net)
        margins = ordered[:, -1] - ordered[:, -2]
        places = places[margins >= min(0.05, margins.max())]
    _, groups = np.unique(model.answers(inputs[places]).values, axis=0, return_inverse=True)
    wanted = Counter(np.linspace(0, groups.max(), ROWS).round().tolist())
    return np.concatenate([places[groups == group][:count] for group, count in wanted.items()])


def examples(model: Model, inputs: Floats) -> list[Example]:
    """For a floating-point export. Their numbers are exact in single precision."""
    features, pruned = model.preprocessing.features, model.pruned()
    used, places = pruned.preprocessing.features, by_column(features)
    raw = {
        column: _raw([features[n] for n in places[column]], inputs[:, places[column]])
        for column in by_column(used)
    }
    inputs = np.zeros((len(inputs), len(used)), np.float32)
    for feature, encoded in zip(used, inputs.T, strict=True):
        if feature.kind == "category":
            encoded[:] = raw[feature.column] == feature.level
        else:
            encoded[:] = encode([feature], raw, len(inputs))[:, 0]
    chosen = varied_rows(pruned, inputs)
    values, probabilities = pruned.answers(inputs[chosen])
    shown = values.reshape(len(chosen), -1) if probabilities is None else probabilities
    return [
        Example(
            {
                column: None if v[row] != v[row] else v[row : row + 1].item()
                for column, v in raw.items()
            },
            None if probabilities is None else int(values[n]),
            [float(str(value)) for value in shown[n]],
        )
        for n, row in enumerate(chosen)
    ]


def _raw(features: list[Feature], inputs: Floats) -> Array:
    """Values of one column that give about these inputs."""
    values = np.zeros(len(inputs))
    if features[0].kind == "category":
        levels = np.array([*(feature.level for feature in features), None], object)
        return np.asarray(levels[np.where(inputs.any(axis=1), inputs.argmax(axis=1), -1)])
    if scaled := [n for n, feature in enumerate(features) if is_scaled(feature)]:
        place = max(scaled, key=lambda n: features[n].period or np.inf)
        feature = features[place]
        values = unstandardised(feature, inputs[:, place]) + feature.origin * bool(feature.period)
        values = np.round(values, 4 - int(np.floor(np.log10(feature.knee or feature.scale))))
    flags = [n for n in range(len(features)) if n not in scaled]
    values[inputs[:, flags].any(axis=1)] = np.nan
    return np.clip(values, -1e38, 1e38).astype(np.float32).astype(str).astype(np.float64)
