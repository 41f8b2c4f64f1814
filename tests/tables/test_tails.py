import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evod.problems.tables.prepare import prepare
from evod.problems.tables.settings import TableSettings
from evod.problems.tables.tails import origin_and_knee, squashed

RNG = np.random.default_rng(0)
SIZE = RNG.normal(size=1000)
PRICE = 1000 * np.exp(1.5 * SIZE)


def the_input(x, y):
    """The network's input for each row, and what is said about the column."""
    table = prepare({"x": x, "y": y}, TableSettings(target="y", holdout=0.0), seed=1)
    return table.task.inputs[:, 0], table.summary.columns[0].detail


def correlation(a, b):
    return np.corrcoef(a, b)[0, 1]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("y", [SIZE, np.where(SIZE > 0, "large", "small")], ids=["number", "class"])
def test_a_long_tail_is_squashed_as_by_a_logarithm(sign, y):
    values, remark = the_input(sign * PRICE, y)
    assert remark == "long tail squashed"
    assert correlation(sign * PRICE, sign * SIZE) < 0.7
    assert correlation(values, sign * SIZE) > 0.97


def test_a_target_in_proportion_to_a_skewed_column_keeps_it_straight():
    values, remark = the_input(PRICE, 3 * PRICE)
    usual = values < 6
    assert remark == ""
    assert correlation(values[usual], PRICE[usual]) == pytest.approx(1)


def test_a_bell_shaped_column_is_left_alone():
    values, remark = the_input(SIZE, np.log(SIZE + 4))
    assert remark == ""
    assert correlation(values, SIZE) == pytest.approx(1)


def test_one_mistyped_value_does_not_flatten_the_rest():
    heights = 170 + 10 * SIZE
    heights[0] = 1_750_000
    values, _ = the_input(heights, SIZE)
    assert values[1:].std() > 0.3


def test_nor_do_wild_values_on_both_sides():
    ages = 45 + 10 * SIZE
    ages[:4] = 9999, -9999, 9999, -9999
    values, _ = the_input(ages, SIZE)
    assert values[4:].std() > 0.3


@settings(max_examples=200)
@given(st.lists(st.floats(-1e30, 1e30) | st.just(0.0), min_size=2, max_size=40, unique=True))
def test_squashing_keeps_any_column_finite_and_in_order(numbers):
    values = np.sort(numbers)
    after = squashed(values, *origin_and_knee(values, np.arange(len(values), dtype=float), False))
    assert np.isfinite(after).all()
    assert (np.diff(after) >= 0).all()


def test_the_formula():
    values = np.array([10.0, 520.0, -500.0, np.nan])
    np.testing.assert_array_equal(squashed(values, origin=10, knee=2), [0, 1, -1, np.nan])
