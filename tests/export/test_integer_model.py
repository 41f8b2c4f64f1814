"""The integer model in Python: its arithmetic, its readings, and how near it stays to its model."""

from dataclasses import replace

import numpy as np
import pytest
from chip_models import sparse_model

from evod.export import Rows, export
from evod.export.integer import arithmetic
from evod.export.integer.arithmetic import MISSING
from evod.export.integer.conversion import Conversion
from evod.export.integer.readings import Readings
from evod.networks.chip_size import flash_bytes
from evod.networks.description import ColumnDescription
from evod.networks.model import Model
from evod.networks.network import BIAS, Network, Unit
from evod.networks.preprocessing import Feature, Preprocessing, Target
from evod.problems.tables.features import encode, learn

QUANTITY = Target("y", "regression")


def summing(features, target=QUANTITY):
    unit = Unit(tuple(range(len(features))), "linear")
    weights = np.ones(len(features), np.float32)
    return Model(
        Network(len(features), 1, (unit,)), weights, Preprocessing(tuple(features), target)
    )


@pytest.mark.parametrize(
    ("curve", "bits", "function"),
    [("tanh", 10, np.tanh), ("elu", 11, lambda x: np.where(x < 0, np.expm1(x), x))],
)
def test_a_curve_is_near_the_real_one(curve, bits, function):
    net = np.arange(-40_000, 30_000)
    found = arithmetic.activate(curve, net, elu_shift=0) / 2048
    np.testing.assert_allclose(found, function(net / 2**bits), atol=0.002)


def test_squashing_is_near_the_real_one():
    readings = np.arange(-32767, 32768)
    found = arithmetic.squash(readings, arithmetic.Line(3000, 0, 12)) / 2**15
    expected = np.sign(readings) * ((1 + np.abs(readings) * 3000 / 4096) ** 0.125 - 1)
    np.testing.assert_allclose(found, expected, atol=1e-3)


rng = np.random.default_rng(0)
COLUMNS = {
    "counts": (rng.integers(0, 100, 3000), 1, 0),
    "years": (rng.integers(2015, 2025, 3000), 1, 0),
    "whole range": (rng.integers(-32767, 32768, 3000), 1, 0),
    "rare flag": (np.arange(3000) < 3, 1, 0),
    "rare fraction": (0.3 * (np.arange(3000) < 3), 1e-5, 0),
    "too large": (rng.integers(0, 10**6, 3000), 100, 0),
    "millimetres": (rng.normal(44, 5, 3000).round(1), 0.01, 0),
    "pressure": (rng.normal(1013, 6, 3000), 0.01, 1010),
    "far and narrow": (rng.normal(1e9, 1e-3, 3000), 1e-6, 1e9),
    "tiny": (rng.normal(0, 1e-20, 3000), 1e-23, 0),
    "one wild value": (np.append(rng.lognormal(0, 1, 2999), 1e9), 0.001, 0),
    "gaps": (np.where(rng.random(3000) < 0.2, np.nan, rng.integers(0, 9, 3000)), 1, 0),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_gets_steps_that_keep_what_it_says(name):
    values, step, zero = COLUMNS[name]
    values = values.astype(float)
    ranks = np.argsort(np.argsort(values)).astype(float)
    features, _ = learn(ColumnDescription("x", "number"), values, ranks, are_classes=False)
    model, inputs = summing(features), encode(features, {"x": values}, len(values))
    conversion = Conversion.of(model, Rows(inputs))
    [reading] = conversion.plan.all
    assert (reading.step, reading.zero) == pytest.approx((step, zero), rel=1e-9, abs=0)
    answers = conversion.twin.answers(reading.of(values)[:, None]) * 0.001
    assert np.quantile(np.abs(answers - model.answers(inputs).values), 0.999) < 0.02
    np.testing.assert_allclose(conversion.answers(inputs), answers, atol=0.02)


@pytest.mark.parametrize(("name", "is_whole"), [("years", True), ("rare fraction", False)])
def test_without_a_columns_range_its_rows_tell_whether_it_is_whole(name, is_whole):
    values = COLUMNS[name][0].astype(float)
    features = [Feature("x", "number", values.mean(), values.std())]
    [reading] = Readings(summing(features), encode(features, {"x": values}, len(values))).all
    assert (reading.step == 1) == is_whole


def test_readings_follow_the_columns_and_each_further_cycle_comes_last():
    features = [
        Feature("when", "date", 19000, 300),
        Feature("when", "date", 0.5, 0.3, period=1),
        Feature("when", "missing"),
        *(Feature("doors", "category", level=level) for level in ("2", "4", "-1")),
        *(Feature("colour", "category", level=level) for level in ("red", "7")),
    ]
    plan = Readings(summing(features), None)
    assert [(r.column, r.period, r.codes) for r in plan.all] == [
        ("when", 0, {}),
        ("doors", 0, {"2": 2, "4": 4, "-1": -1}),
        ("colour", 0, {"red": 0, "7": 1}),
        ("when", 1, {}),
    ]
    inputs = np.float32([[1, 0.25 / 0.3, 0, 0, 1, 0, 0, 0], [0, 0, 1, 0, 0, 1, 0, 1]])
    when = plan.all[0].of(np.array([19300.0]))[0]
    assert plan.of(inputs).tolist() == [[when, 4, MISSING, 18 * 60], [MISSING, -1, 1, MISSING]]


@pytest.mark.parametrize("seed", range(60))
def test_the_integer_model_answers_new_rows_as_its_model_does(seed):
    model = sparse_model(seed)
    rows = Conversion.of(model, None).inputs
    conversion, new = Conversion.of(model, Rows(rows[:1000])), rows[1000:]
    assert conversion.changed(new) <= 0.015 * len(new)
    if (probabilities := model.answers(new).probabilities) is not None:
        scores = conversion.twin.scores(conversion.plan.of(new)) / 256
        powers = np.exp(scores - scores.max(axis=1, keepdims=True))
        assert np.abs(powers / powers.sum(axis=1, keepdims=True) - probabilities).mean() < 0.003


@pytest.mark.parametrize("seed", range(5))
def test_outputs_that_tie_at_zero_give_the_first_label(seed):
    units = [Unit((n,), "relu") for n in range(3)] + [Unit((n,), "softmax") for n in (3, 4, 5)]
    features = tuple(Feature(f"x{n}", "number") for n in range(3))
    preprocessing = Preprocessing(features, Target("y", "multiclass", ("a", "b", "c")))
    weights = np.random.default_rng(seed).uniform(0.5, 9, 6).astype(np.float32)
    conversion = Conversion.of(Model(Network(3, 3, tuple(units)), weights, preprocessing), None)
    assert conversion.twin.weight_bits == 13
    assert conversion.twin.scores(np.full((1, 3), -100)).tolist() == [[0, 0, 0]]


def cancelling():
    """The answer is a small difference of two large units, beside 100 inputs of no account."""
    features = tuple(Feature(f"x{n}", "number") for n in range(102))
    units = (
        Unit((0, 1), "linear"),
        Unit((0,), "linear"),
        Unit((BIAS, *range(2, 104)), "linear"),
    )
    weights = np.float32([1, 0.02, 1, 0, *[0.1] * 100, 60, -60])
    return Model(Network(102, 1, units), weights, Preprocessing(features, QUANTITY))


def test_weights_widen_when_answers_would_change_but_not_past_a_limit(tmp_path):
    model = cancelling()
    limit = flash_bytes(model.network, model.preprocessing)
    wide = export(model, tmp_path / "m.h", integer=True).integer
    narrow = export(model, tmp_path / "m.h", integer=True, max_bytes=limit).integer
    assert (narrow.weight_bits, wide.weight_bits) == (9, 16)
    assert narrow.flash == limit < wide.flash
    assert wide.changed < narrow.changed / 5


def test_test_rows_are_scored_and_change_nothing(tmp_path):
    model = summing([Feature("x", "number", 5, 2)], replace(QUANTITY, center=100, scale=10))
    search, test = np.random.default_rng(0).normal(size=(2, 200, 1)).astype(np.float32)
    targets = test + np.float32(0.5)
    export(model, path := tmp_path / "m.h", integer=True, self_test=True, rows=Rows(search))
    text, rows = path.read_text(), Rows(search, test, targets, "R²")
    report = export(model, path, integer=True, self_test=True, rows=rows).integer
    assert path.read_text() == text
    assert (report.compared_on, report.rows, report.changed) == ("test", 200, 0)
    assert report.test_score == pytest.approx(1 - 0.25 / targets.var(), abs=1e-3)
    assert report.test_score != report.float_test_score


def test_columns_that_c_spells_alike_keep_their_names_in_every_network(tmp_path):
    features = tuple(Feature(column, "number") for column in ("温度", "давление", "x+", "x-"))
    network = Network(4, 1, (Unit((1, 3), "linear"),))
    model = Model(network, np.float32([1, 1]), Preprocessing(features, QUANTITY))
    export(model, path := tmp_path / "m.h", integer=True)
    assert 'M_READING_COLUMN_2, /* "давление"' in path.read_text("utf-8")
    assert 'M_READING_X_2, /* "x-"' in path.read_text("utf-8")
