from dataclasses import replace

import numpy as np
import pytest
from small_tables import coding, table

from evod.networks.model import Model
from evod.networks.preprocessing import Feature, Preprocessing, Target
from evod.problems.tables.features import encode
from evod.problems.tables.search.importance import effect, importance

FEATURES = (
    Feature("price", "number", center=0.2, scale=0.1, origin=1.0, knee=2.0),
    Feature("price", "missing"),
    Feature("town", "category", level="Ayr"),
    Feature("town", "category", level="Bude"),
    Feature("age", "number"),
    Feature("noise", "number"),
)


def model_and_task():
    """Its answer is 10 + 2 * (price's input + 3 * is Ayr + 0.1 * age), which is the truth."""
    task = table("regression", 1000)
    prices = np.where(np.arange(1000) < 100, np.nan, np.linspace(1, 50, 1000))
    task.inputs[:, :2] = encode(FEATURES[:2], {"price": prices}, 1000)
    task.inputs[:, 2:4] = np.eye(2)[np.arange(1000) % 2]
    network, weights = coding(task).develop("y1 linear: x1 x3 x5"), np.float32([1, 3, 0.1])
    target = Target("sales", "regression", center=10, scale=2)
    model = Model(network, weights, Preprocessing(FEATURES, target))
    return model, replace(task, targets=model.forward(task.inputs))


def test_a_column_matters_by_twice_its_share_of_the_variance():
    model, task = model_and_task()
    found = importance(model, task)
    assert [*found] == ["town", "price", "age"]
    assert found["town"] == pytest.approx(2 * 2.25 / task.targets.var(), rel=0.1)


def test_an_effect_is_in_the_tables_own_units():
    model, task = model_and_task()
    towns, prices = (effect(model, task, column) for column in ("town", "price"))
    assert (towns.values, towns.labels) == (["Ayr", "Bude"], ("sales",))
    assert towns.answers[0][0] - towns.answers[1][0] == pytest.approx(6)
    assert prices.values[-1] is None
    assert (prices.values[0], prices.values[-2]) == pytest.approx((6.5, 49.5), abs=0.2)
    inputs = encode(FEATURES[:1], {"price": np.array(prices.values, float)}, len(prices.values))
    assert np.subtract(prices.answers, prices.answers[-1]) == pytest.approx(2 * inputs, abs=1e-3)
