"""Rows that lie outside what a model knows. Its answers for them are guesses."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from evod.core.arrays import Array, Doubles
from evod.networks.preprocessing import CLIP, Feature, Preprocessing
from evod.problems.tables import tails
from evod.problems.tables.reading.columns import Categories, Values

MARGIN = 0.2
"""How far past the range of the search rows a value may lie, as a share of that range."""


class Novelty(NamedTuple):
    outside: Array
    """For each row, whether it has an unknown category or a number far out of range."""
    notes: list[str]


def find(preprocessing: Preprocessing, columns: Mapping[str, Values], rows: int) -> Novelty:
    outside, notes = np.zeros(rows, bool), []
    # The place in a cycle is never new, however late the date.
    features = [f for f in preprocessing.features if f.kind != "missing" and not f.period]
    for name, feature in {feature.column: feature for feature in features}.items():
        values, how = columns[name], preprocessing.description.column(name)
        if not isinstance(values, Categories):
            odd = _is_far(feature, values)
            what = "a value outside what the model knows"
            example = _shown(feature, values[odd.argmax()])
            if feature.low is not None and feature.high is not None:
                what += f", {_shown(feature, feature.low)} to {_shown(feature, feature.high)}"
        elif how:
            odd = (values.codes >= 0) & ~values.among(how.levels, feature.by_value)
            what = "an unknown category, which counts as missing"
            example = repr(values.labels[values.codes[odd.argmax()]][:60]) if odd.any() else ""
        else:
            continue
        if count := int(odd.sum()):
            outside |= odd
            note = f"{name!r} has {what}: {example}"
            notes.append(
                f"In {count:,} of {rows:,} rows, {note}, for one." if rows > 1 else f"{note}."
            )
            if 2 * count > rows and feature.kind == "number":
                notes[-1] += " Are the units the same?"
    return Novelty(outside, notes)


def _is_far(feature: Feature, values: Doubles) -> Array:
    if feature.low is None or feature.high is None:  # All that is known is where it clips.
        squashed = tails.squashed(values, feature.origin, feature.knee)
        return np.asarray(np.abs(squashed - feature.center) > CLIP * feature.scale)
    margin = MARGIN * (feature.high - feature.low)
    return (values < feature.low - margin) | (values > feature.high + margin)


def _shown(feature: Feature, value: float) -> str:
    is_day = feature.kind == "date" and 1 < abs(value) < 1e6
    return str(np.datetime64(int(value // 1), "D")) if is_day else f"{value:.6g}"
