"""A model as one C99 file in floating point: a few tables, and a loop over the connections."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evod.core.errors import InputError
from evod.core.names import distinct
from evod.export.rows import is_scaled
from evod.export.self_test import TOLERANCE, Example
from evod.export.source_text import comment, fill_c, identifier, stem
from evod.networks.model import Model
from evod.networks.network import BIAS
from evod.networks.preprocessing import CLIP, Feature

_ORDER = {"number": 0, "date": 0, "missing": 1, "category": 2}

BLURRED = 0.02
"""Single precision is too coarse for a column if its steps there are this many deviations."""


class Column(NamedTuple):
    constant: str
    """The name of its place in `numbers` or `texts`."""
    note: str
    example: float | str


def columns(model: Model, file_name: str) -> tuple[dict[str, Column], dict[str, Column]]:
    """Those in `numbers`, and those in `texts`."""
    features = sorted(model.preprocessing.features, key=lambda feature: _ORDER[feature.kind])
    prefix = stem(file_name).upper()
    return (
        _columns([f for f in features if f.kind != "category"], f"{prefix}_NUMBER"),
        _columns([f for f in features if f.kind == "category"], f"{prefix}_TEXT"),
    )


def blurred_columns(model: Model) -> list[str]:
    """Those whose values lie too close together, for their size, for a `float` to tell apart."""
    found = [
        feature.column
        for feature in model.preprocessing.features
        if is_scaled(feature)
        and abs(feature.high or _middle(feature)) * 2**-23
        > BLURRED * (feature.knee or feature.scale)
    ]
    return list(dict.fromkeys(found))


def render(model: Model, file_name: str, single: bool, tests: Sequence[Example]) -> str:
    """The file's text. Everything that it declares starts with the stem of `file_name`."""
    network, features = model.network, model.preprocessing.features
    name, target = stem(file_name), model.preprocessing.target

    # Like features lie together in the file's array of values, so that one loop fills each kind.
    order = sorted(range(network.inputs), key=lambda number: _ORDER[features[number].kind])
    units = range(network.inputs, network.inputs + len(network.units))
    places = {unit: place for place, unit in enumerate([BIAS, *order, *units])}
    scaled, missing, levels = ([f for f in features if _ORDER[f.kind] == n] for n in range(3))
    activations = [unit.activation for unit in network.units]
    if target.kind != "patterns":  # The decision rule and the calibration start from net inputs.
        activations[network.hidden :] = ["linear"] * network.outputs
    numbers, texts = columns(model, file_name)

    return fill_c(
        "model.c.jinja",
        file_name,
        real="float" if single else "double",
        f="f" if single else "",
        constant=_single if single else _double,
        single=_single,
        network=network,
        target=target,
        numbers=numbers,
        texts=texts,
        blurred=blurred_columns(model),
        scaled=scaled,
        missing=missing,
        levels=levels,
        clip=CLIP,
        size=len(places),
        weights=map(_single, model.weights),
        sources=[places[source] for source, _ in network.links()],
        fan_ins=[len(unit.sources) for unit in network.units],
        activations=activations,
        unit_activations=[f"{name}_{activation}" for activation in activations],
        tests=tests,
        tolerance=TOLERANCE * target.scale,
    )


def _columns(features: list[Feature], prefix: str) -> dict[str, Column]:
    firsts = {feature.column: feature for feature in features}
    firsts |= {feature.column: feature for feature in reversed(features)}
    constants = distinct(f"{prefix}_{identifier(c).upper() or 'COLUMN'}" for c in firsts)
    return {
        column: Column(
            constant,
            comment(column) + ", in days since 1970-01-01" * (feature.kind == "date"),
            feature.level if feature.kind == "category" else _middle(feature),
        )
        for (column, feature), constant in zip(firsts.items(), constants, strict=True)
    }


def _middle(feature: Feature) -> float:
    return feature.origin if feature.knee or feature.period else feature.center


def _double(number: float | None) -> str:
    return "NAN" if number is None else repr(float(number))


def _single(number: float | None) -> str:
    if number is None:
        return "NAN"
    if abs(number) > float(np.finfo(np.float32).max):
        raise InputError(f"This model needs {number:.3g}, which no float holds. Leave out --float.")
    return f"{np.float32(number)!s}f"
