"""Seeded models like those that the search finds, with every mix of what the integer C can hold."""

import numpy as np

from evod.networks.model import Model
from evod.networks.network import BIAS, Network, Unit
from evod.networks.preprocessing import Feature, Preprocessing, Target

CURVES = "tanh", "logistic", "elu", "relu", "linear"


def sparse_model(seed, inputs=None, hidden=None, fan_in=None):
    """Every input and unit is used. Some units are steep thresholds."""
    rng = np.random.default_rng(seed)
    size = rng.choice([1, 2, 4, 8, 16, 40])
    inputs = inputs or int(rng.integers(1, size + 2))
    hidden = int(rng.integers(0, size + 1) * (rng.random() < 0.9)) if hidden is None else hidden
    fan_in = fan_in or rng.choice([1, 2, 6])
    kinds = rng.choice(4, rng.integers(1, 4), p=[0.45, 0.3, 0.2, 0.05])
    features = tuple(_feature(rng, f"x{n}", rng.choice(kinds)) for n in range(inputs))
    target, outputs, last = _target(rng)
    curves = rng.choice(CURVES, rng.integers(1, 5))
    first_output = inputs + hidden
    wiring = [
        set(rng.integers(min(n, first_output), size=rng.integers(1, fan_in + 1)).tolist())
        for n in range(inputs, first_output + outputs)
    ]
    for unused in sorted(set(range(first_output)).difference(*wiring)):
        wiring[rng.integers(max(unused - inputs + 1, 0), len(wiring))].add(unused)
    units, weights = [], []
    for n, sources in enumerate(wiring):
        curve = str(rng.choice(curves)) if n < hidden else last
        units.append(Unit((BIAS, *sorted(sources)), curve))
        is_threshold = curve == "tanh" and len(sources) == 1 and min(sources) < inputs
        spread = 60 if is_threshold else 1.5 / np.sqrt(len(sources))
        weights += list(rng.normal(0, spread, len(sources) + 1))
    network = Network(inputs, outputs, tuple(units))
    return Model(network, np.float32(weights), Preprocessing(features, target))


def _feature(rng, column, kind):
    scale = float(10 ** rng.uniform(-2, 3))
    center = scale * float(rng.normal(0, 3))
    return [
        Feature(column, "number", center, scale),
        Feature(column, "number", 0.15, 0.08, origin=center, knee=scale),
        Feature(column, "category", level=str(rng.choice(["red", "7", "-3000"]))),
        Feature(column, "missing"),
    ][kind]


def _target(rng):
    count = int(rng.choice([2, 3, 4, 10]))
    labels, leans = tuple("abcdefghij"[:count]), tuple(rng.normal(0, 0.5, count).tolist())
    low, high = (end if rng.random() < 0.4 else None for end in (0.0, 900.0))
    return [
        (Target("y", "binary", labels[:2], sharpness=0.8, leans=leans[:1]), 1, "logistic"),
        (Target("y", "multiclass", labels, shifts=leans[::-1], leans=leans), count, "softmax"),
        (Target("y", "regression", (), 400.0, 250.0, low, high), 1, "linear"),
        (Target("y", "patterns", labels), count, "logistic"),
    ][rng.choice(4, p=[0.32, 0.3, 0.32, 0.06])]
