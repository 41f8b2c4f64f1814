"""Rows to calibrate, score and self-test an export with, and the raw values behind them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evod.core.arrays import Doubles, Floats
from evod.core.errors import InputError
from evod.networks.model import Model
from evod.networks.preprocessing import Feature
from evod.problems.tables.features import encode
from evod.problems.tables.table import Metric

MOST, INVENTED = 4096, 2048
"""Rows that an export works with."""


@dataclass(frozen=True, eq=False)
class Rows:
    """As a network sees them: `[row, unit]`, with every input of the model, used or not."""

    search: Floats
    test: Floats | None = None
    """Only reported on. They have no part in any choice."""
    test_targets: Floats | None = None
    metric: Metric = "accuracy"


def some_inputs(model: Model, rows: Rows | None) -> Floats:
    """From all over the search rows, with those at the ends of each input."""
    inputs = rows.search if rows else _invented(model.preprocessing.features)
    if len(inputs) > MOST:
        drawn = np.random.default_rng(0).choice(len(inputs), MOST, replace=False)
        inputs = inputs[np.union1d(drawn, [inputs.argmin(axis=0), inputs.argmax(axis=0)])]
    run = model.forward if model.preprocessing.target.kind == "patterns" else model.net
    if not np.isfinite(run(inputs)).all():
        raise InputError("This model's sums overflow, so it diverged. Export another individual.")
    return inputs


def _invented(features: Sequence[Feature]) -> Floats:
    """For a model that has come without its table: each column at random, by itself."""
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(INVENTED, len(features))).astype(np.float32)
    for places in by_column(features).values():
        flags = [n for n in places if not is_scaled(features[n])]
        drawn = rng.integers(len(flags) + 1 if flags == places else 8, size=INVENTED)
        inputs[np.flatnonzero(drawn < len(flags))[:, None], places] = 0
        inputs[:, flags] = drawn[:, None] == np.arange(len(flags))
    return inputs


def by_column(features: Sequence[Feature]) -> dict[str, list[int]]:
    """The places of each column's features."""
    places: dict[str, list[int]] = {}
    for place, feature in enumerate(features):
        places.setdefault(feature.column, []).append(place)
    return places


def is_scaled(feature: Feature) -> bool:
    return feature.kind in ("number", "date")


def standardised(feature: Feature, values: Doubles) -> Floats:
    """The input for these raw values or, if the feature has a period, these places in its cycle."""
    return encode([replace(feature, period=0.0)], {feature.column: values}, len(values))[:, 0]


def unstandardised(feature: Feature, inputs: Floats | Doubles) -> Doubles:
    """The inverse. A value that was clipped comes back as the one at which clipping begins."""
    values: Doubles = inputs.astype(np.float64) * feature.scale + feature.center
    if feature.knee:
        knees = np.minimum(np.abs(values) + 1, 1e8) ** 8 - 1
        values = feature.origin + feature.knee * np.copysign(knees, values)
    return values
