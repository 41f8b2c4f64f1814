"""A network's inputs: learnt from the search rows, then made in the same way for any rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from evod.core.arrays import Doubles, Floats
from evod.core.errors import InputError
from evod.networks.description import ColumnDescription
from evod.networks.preprocessing import CLIP, Feature
from evod.problems.tables import limits, tails
from evod.problems.tables.reading import spelling
from evod.problems.tables.reading.columns import Categories, Values

CYCLES = {1.0: "time of day", 7.0: "time of week", 365.2425: "time of year"}
"""By their periods, in days."""
_MONDAY = 4.0
"""5 January 1970."""


def learn(
    how: ColumnDescription, values: Values, answers: Doubles, are_classes: bool
) -> tuple[list[Feature], str]:
    """The features of a column that is neither empty nor constant, and a remark on them."""
    if isinstance(values, Categories):
        return _learn_levels(how, values)
    is_present = ~np.isnan(values)
    present, features, remarks = values[is_present], [], []
    if present.min() < present.max():
        origin, knee = tails.origin_and_knee(present, answers[is_present], are_classes)
        features.append(_scaled(Feature(how.name, how.type, origin=origin, knee=knee), present))
        if knee:
            remarks.append("long tail squashed")
    if missing := len(values) - len(present):
        features.append(Feature(how.name, "missing"))
        remarks.append(f"{missing:,} missing")
    return features, ", ".join(remarks)


def learn_cycles(name: str, days: Doubles) -> list[Feature]:
    """The cycles that a date goes through at least twice."""
    days, features = days[~np.isnan(days)], []
    for period in CYCLES:
        feature = Feature(name, "date", origin=_MONDAY if period == 7 else 0.0, period=period)
        if len(days) and np.ptp(days) >= 2 * period and np.ptp(_bent(feature, days)) > period / 4:
            features.append(_scaled(feature, days))
    return features


def _scaled(feature: Feature, values: Doubles) -> Feature:
    center, scale = center_and_scale(_bent(feature, values))
    low, high, whole = float(values.min()), float(values.max()), not (values % 1).any()
    return replace(feature, center=center, scale=scale, low=low, high=high, whole=whole)


def _bent(feature: Feature, values: Doubles) -> Doubles:
    """As they are before they are standardised."""
    if feature.period:
        since = values - feature.origin
        return np.asarray(since - feature.period * np.floor(since / feature.period))
    return tails.squashed(values, feature.origin, feature.knee)


def input_name(feature: Feature) -> str:
    if feature.kind == "category":
        return f"{feature.column}={feature.level}"
    if feature.period:
        return f"{feature.column}'s {CYCLES[feature.period]}"
    return f"{feature.column} is missing" if feature.kind == "missing" else feature.column


def center_and_scale(values: Doubles) -> tuple[float, float]:
    return float(values.mean()), float(values.std()) or 1.0


def _learn_levels(how: ColumnDescription, column: Categories) -> tuple[list[Feature], str]:
    seen, counts = np.unique(column.codes[column.codes >= 0], return_counts=True)
    if len(seen) > limits.CATEGORIES:
        raise InputError(
            f"Column {how.name!r} has {len(seen):,} categories, and the limit is "
            f"{limits.CATEGORIES:,}. Merge the rare ones, or leave it out with --drop."
        )
    kept = np.sort(seen[np.argsort(-counts, stable=True)[: limits.LEVELS]])
    keep_case = how.case == "keep"
    levels = [spelling.level(column.labels[code], keep_case) for code in kept]
    remark = f"{len(seen):,} {'value' if len(seen) == 1 else 'values'}"
    if len(kept) < len(seen):
        remark = f"the commonest {len(kept)} of {remark}"
    values = {spelling.code_value(key) for key in column.keys}
    by_value = None not in values and len(values) == len(column.keys)
    feature = Feature(how.name, "category", by_value=by_value, keep_case=keep_case)
    return [replace(feature, level=level) for level in levels], remark


def encode(features: Sequence[Feature], columns: Mapping[str, Values], rows: int) -> Floats:
    """The inputs, `[row, feature]`."""
    inputs = np.zeros((len(features), rows), np.float32)
    for feature, encoded in zip(features, inputs, strict=True):
        values = columns[feature.column]
        if isinstance(values, Categories):
            encoded[:] = values.among([feature.level], feature.by_value)
        elif feature.kind == "missing":
            encoded[:] = np.isnan(values)
        else:
            standard = (_bent(feature, values) - feature.center) / feature.scale
            np.copyto(encoded, np.clip(standard, -CLIP, CLIP), where=~np.isnan(values))
    return np.ascontiguousarray(inputs.T)
