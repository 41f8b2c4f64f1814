import math

import numpy as np
import pytest
from random_models import random_model

from evod.networks.model import CHUNK, Model
from evod.networks.network import BIAS, Network, Unit

FUNCTIONS = {
    "logistic": lambda net: 1 / (1 + math.exp(-net)),
    "tanh": math.tanh,
    "elu": lambda net: net if net > 0 else math.expm1(net),
    "relu": lambda net: max(net, 0),
    "linear": lambda net: net,
    "softmax": math.exp,
}


def obvious_forward(model, row):
    values, weights = [*map(float, row)], iter(model.weights.tolist())
    for unit in model.network.units:
        net = sum(next(weights) * (1 if s == BIAS else values[s]) for s in unit.sources)
        values.append(FUNCTIONS[unit.activation](net))
    outputs = np.array(values[-model.network.outputs :])
    return outputs / outputs.sum() if unit.activation == "softmax" else outputs


def inputs_for(model, rows):
    return np.random.default_rng(1).normal(size=(rows, model.network.inputs)).astype(np.float32)


@pytest.mark.parametrize("seed", range(40))
def test_forward_equals_a_walk_over_the_connections(seed):
    model = random_model(seed)
    inputs = inputs_for(model, 5)
    outputs = model.forward(inputs)
    assert outputs.dtype == np.float32
    np.testing.assert_allclose(outputs, [obvious_forward(model, row) for row in inputs], atol=2e-6)


def test_rows_keep_their_places_across_chunks():
    model = random_model(1)
    inputs = inputs_for(model, CHUNK // 4 + 1)
    expected = [obvious_forward(model, row) for row in inputs[::1024]]
    np.testing.assert_allclose(model.forward(inputs)[::1024], expected, atol=2e-6)
    assert model.forward(inputs[:0]).shape == (0, 5)


@pytest.mark.parametrize(
    ("activation", "expected"), [("logistic", [1, 0]), ("softmax", [1, 0]), ("tanh", [1, -1])]
)
def test_huge_net_inputs_saturate_without_a_warning(activation, expected):
    network = Network(1, 2, (Unit((0,), activation),) * 2)
    model = Model(network, np.float32([1e30, -1e30]), None)
    assert model.forward(np.float32([[6]])).tolist() == [expected]


@pytest.mark.parametrize("density", [0, 0.05, 0.2])
@pytest.mark.parametrize("seed", range(4))
def test_pruned_is_the_same_function_of_the_used_features(seed, density):
    model = random_model(seed, density=density)
    pruned, inputs = model.pruned(), inputs_for(model, 5)
    kept = [model.preprocessing.features.index(f) for f in pruned.preprocessing.features]
    assert set(kept) == {s for s, _ in model.network.links()} & set(range(model.network.inputs))
    np.testing.assert_allclose(pruned.forward(inputs[:, kept]), model.forward(inputs), atol=1e-6)
