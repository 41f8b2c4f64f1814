"""Seeded random models, and raw rows for them, with all that an exporter must get right."""

import numpy as np
from support.networks import random_network

from evod.networks.model import Model
from evod.networks.preprocessing import Feature, Preprocessing, Target

KINDS = ("binary", "multiclass", "regression", "patterns")
HOSTILE = (
    *('say "hi"', "*/ oops /*", "what??/", "back\\", "two\nlines", "größe", "体重", "🐧", "int"),
    *("class", "NAN", "a b", "a-b", "a_b", "A_B_2", "9 lives", "%s{{x}}", "$a$", "<b>&amp;"),
    *("prediction", "probabilities", "evod/Shape0", "right\u202eleft", "(.+[", "\\N"),
)
LEVELS = ("red", "dark red", "k", "é", "É", "a.c", '"*/??/\\', "two\nlines", "体", "[x")


def random_weights(rng, network):
    fan_ins = [len(unit.sources) for unit in network.units for _ in unit.sources]
    return (rng.normal(size=len(fan_ins)) / np.sqrt(fan_ins)).astype(np.float32)


def random_model(seed, **shape):
    rng = np.random.default_rng(seed)
    column, *names = (HOSTILE[n] for n in rng.permutation(len(HOSTILE)))
    features = [feature for name in names[:12] for feature in _features(rng, name)]
    features = tuple(features[n] for n in rng.permutation(len(features)))
    ends = {"low": -1e9 - 0.2, "high": -1e9 + 0.3} if rng.random() < 0.5 else {}
    target, outputs, last = {
        "binary": (Target(column, "binary", tuple(names[-2:]), **_rule(rng, 1)), 1, "logistic"),
        "multiclass": (
            Target(column, "multiclass", tuple(names[-5:]), **_rule(rng, 5)),
            5,
            "softmax",
        ),
        "regression": (Target(column, "regression", (), -1e9, 0.5, **ends), 1, "linear"),
        "patterns": (Target(column, "patterns", tuple(names[-3:])), 3, None),
    }[KINDS[seed % len(KINDS)]]
    network = random_network(rng, len(features), outputs, last, **shape)
    return Model(network, random_weights(rng, network), Preprocessing(features, target))


def _rule(rng, outputs):
    if rng.random() < 0.25:
        return {}
    shifts, leans = map(tuple, rng.normal(0, 0.5, (2, outputs)).tolist())
    return {"sharpness": rng.uniform(0.5, 2), "shifts": shifts, "leans": leans}


def _features(rng, column):
    kind = str(rng.choice(["number", "number", "date", "category"]))
    if kind == "category":
        return [Feature(column, kind, level=LEVELS[n]) for n in rng.permutation(len(LEVELS))[:3]]
    scalings = [(0.0, 1.0), (1e9, 1e-3), (-3e-20, 1e-21), (-7.25, 300.0)]
    center, scale = (19000.5, 400.0) if kind == "date" else scalings[rng.integers(len(scalings))]
    feature = Feature(column, kind, center, scale)
    if rng.random() < 0.3:
        feature = Feature(column, kind, 0.1, 0.05, origin=center, knee=scale)
    cycles = [
        Feature(column, kind, period / 2, period / 3, origin=4.0, period=period)
        for period in (1.0, 7.0, 365.2425)
        if kind == "date" and rng.random() < 0.4
    ]
    return [feature, *cycles, *[Feature(column, "missing")][: rng.integers(2)]]


def random_rows(model, count=60):
    """Raw values for each column: ordinary, outlying, missing, unseen and oddly written."""
    rng = np.random.default_rng(0)
    texts = [*LEVELS, "", " ", " Dark RED  ", "K", "\N{KELVIN SIGN}", "abc", "re", "reds", "red\n"]
    columns = {}
    for feature in model.preprocessing.features:
        if feature.kind == "category":
            columns[feature.column] = rng.choice(np.array(texts, object), count)
        elif feature.kind != "missing" and not feature.period:
            spread = rng.choice([1, 20, np.nan], count, p=[0.8, 0.1, 0.1])
            middle = feature.origin if feature.knee else feature.center
            values = middle + (feature.knee or feature.scale) * spread * rng.normal(size=count)
            columns[feature.column] = (values * 8).round() / 8 if feature.kind == "date" else values
    return columns
