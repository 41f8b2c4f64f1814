"""A network's inputs: learnt from the search rows, then made in the same way for any rows."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from evod.core.arrays import Doubles, Floats
from evod.core.errors import InputError
from evod.networks.preprocessing import CLIP, Feature
from evod.problems.tables import limits, spelling, tails
from evod.problems.tables.columns import Categories, Type, Values


def learn(
    name: str, kind: Type, values: Values, answers: Doubles, are_classes: bool
) -> tuple[list[Feature], str]:
    """The features of a column that is neither empty nor constant, and a remark on them."""
    if isinstance(values, Categories):
        return _learn_levels(name, values)
    is_present = ~np.isnan(values)
    present, features, remarks = values[is_present], [], []
    if present.min() < present.max():
        origin, knee = tails.origin_and_knee(present, answers[is_present], are_classes)
        center, scale = center_and_scale(tails.squashed(present, origin, knee))
        low, high = float(present.min()), float(present.max())
        whole = bool((present == np.floor(present)).all())
        features.append(
            Feature(name, kind, center, scale, origin, knee, low=low, high=high, whole=whole)
        )
        if knee:
            remarks.append("long tail squashed")
        remarks += [f"if {code:.0f} means missing, empty those cells" for code in _codes(present)]
    if missing := len(values) - len(present):
        features.append(Feature(name, "missing"))
        remarks.append(f"{missing:,} missing")
    return features, ", ".join(remarks)


def _codes(values: Doubles) -> Iterator[float]:
    """Values such as -999 that lie far from all the others."""
    for end in float(values.min()), float(values.max()):
        if re.fullmatch(r"-?9{3,}", spelling.written(end)):
            others = values[values != end]
            if np.abs(others - end).min() > 3 * np.ptp(others):
                yield end


def center_and_scale(values: Doubles) -> tuple[float, float]:
    return float(values.mean()), float(values.std()) or 1.0


def _learn_levels(name: str, column: Categories) -> tuple[list[Feature], str]:
    seen, counts = np.unique(column.codes[column.codes >= 0], return_counts=True)
    if len(seen) > limits.CATEGORIES:
        raise InputError(
            f"Column {name!r} has {len(seen):,} categories, and the limit is "
            f"{limits.CATEGORIES:,}. Merge the rare ones, or leave it out with --drop."
        )
    kept = np.sort(seen[np.argsort(-counts, stable=True)[: limits.LEVELS]])
    levels = [spelling.level(column.labels[code]) for code in kept]
    remark = f"{len(seen):,} {'value' if len(seen) == 1 else 'values'}"
    if len(kept) < len(seen):
        remark = f"the commonest {len(kept)} of {remark}"
    values = {spelling.code_value(key) for key in column.keys}
    by_value = None not in values and len(values) == len(column.keys)
    return [Feature(name, "category", level=level, by_value=by_value) for level in levels], remark


def encode(features: Sequence[Feature], columns: Mapping[str, Values], rows: int) -> Floats:
    """The inputs, `[row, feature]`."""
    inputs = np.zeros((len(features), rows), np.float32)
    for feature, encoded in zip(features, inputs, strict=True):
        values = columns[feature.column]
        if isinstance(values, Categories):
            encoded[:] = values.holds(feature.level, feature.by_value)
        elif feature.kind == "missing":
            encoded[:] = np.isnan(values)
        else:
            if feature.period:
                values = values - feature.origin
                values = values - feature.period * np.floor(values / feature.period)
            values = tails.squashed(values, feature.origin, feature.knee)
            standard = np.clip((values - feature.center) / feature.scale, -CLIP, CLIP)
            np.copyto(encoded, standard, where=~np.isnan(values))
    return np.ascontiguousarray(inputs.T)
