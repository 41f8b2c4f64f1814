"""Made-up tables whose ties are known: they are found, kept together, and give a true interval."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evod import InputError
from evod.networks.description import Split
from evod.problems.tables import intervals
from evod.problems.tables.prepare import prepare
from evod.problems.tables.settings import TableSettings
from evod.problems.tables.splits import evidence, partition

ROWS = 1200
START = np.datetime64("2024-01-01T00:00")


def plain(seed=0):
    rng = np.random.default_rng(seed)
    data = {name: rng.normal(size=ROWS) for name in "abcde"}
    return data | {"y": data["a"] * data["b"] + data["c"] + rng.normal(0, 0.5, ROWS)}, rng


def subjects(key=None, spread=0.2, count=40, columns="abcde"):
    """Each has its own place among the inputs, and its own level of the target."""
    rng, who = np.random.default_rng(0), np.arange(ROWS) * count // ROWS
    data = {name: rng.normal(size=count)[who] + rng.normal(0, spread, ROWS) for name in columns}
    data["y"] = rng.normal(size=count)[who] + rng.normal(0, 0.2, ROWS)
    return data | (key(who) if key else {})


def drifting(**clock):
    data, _ = plain()
    return data | {"y": data["c"] + data["y"] / 4 + np.linspace(0, 1.5, ROWS)} | clock


def turning():
    """The boundary between two classes turns, while each class stays as common."""
    data, _ = plain()
    angle = np.linspace(0, 1.5, ROWS)
    return data | {"y": np.where(data["a"] * np.cos(angle) > data["b"] * np.sin(angle), "u", "v")}


def arranged(data, rows):
    return {name: values[rows] for name, values in data.items()}


def shuffled(data):
    return arranged(data, np.random.default_rng(9).permutation(ROWS))


def sorted_by(data, *names):
    return arranged(data, np.lexsort([data[name] for name in reversed(names)]))


def prepared(data, **settings):
    return prepare(data, TableSettings(target="y", **settings), seed=1)


def named(who):
    return {"Patient ID": who}


def tagged(who):
    return {"tag": np.array([f"k{n}" for n in who])}


def sized(who):
    return {"height": 150.5 + who * 7 % 40, "weight": 50.25 + who * 11 % 40}


PLAIN = plain()[0]
CLASSES = PLAIN | {"y": np.digitize(PLAIN["y"], [-0.5, 0.5])}
SHOP = np.random.default_rng(3).integers(12, size=ROWS)
HOURS = START + np.arange(ROWS) * np.timedelta64(1, "h")
GRID = dict(zip("abc", np.indices((12, 10, 10)).reshape(3, -1) / 2, strict=True))
DAYS = pd.date_range("2023-09-01", periods=ROWS, freq="8h")
CALENDAR = {part: np.array(getattr(DAYS, part)) for part in ("year", "month", "day")}
LUMPS = subjects(columns="abc", count=100)

CASES = {
    "independent": (PLAIN, Split()),
    "sorted by an input": (sorted_by(PLAIN, "c"), Split()),
    "sorted by the target": (sorted_by(PLAIN, "y"), Split()),
    "sorted by class": (sorted_by(CLASSES, "y"), Split()),
    "two files sorted by class": (
        sorted_by(CLASSES | {"half": np.arange(ROWS) % 2}, "half", "y") | {"half": np.ones(ROWS)},
        Split(),
    ),
    "a drift of classes": (drifting() | {"y": drifting()["y"] > 0.75}, Split("order")),
    "sorted by class and an input": (sorted_by(CLASSES, "y", "a"), Split()),
    "a kind that matters": (PLAIN | tagged(SHOP) | {"y": PLAIN["y"] + SHOP % 5}, Split()),
    "six sites that matter": (PLAIN | {"site": SHOP % 6, "y": PLAIN["y"] + SHOP % 2}, Split()),
    "sorted by it": (sorted_by(PLAIN | tagged(SHOP) | {"y": PLAIN["y"] + SHOP}, "tag"), Split()),
    "a key that does not matter": (PLAIN | named(SHOP), Split()),
    "a date that does not matter": (PLAIN | {"date": HOURS}, Split()),
    "a duration": (PLAIN | {"time": np.exp(PLAIN["y"])}, Split()),
    "a grid": (GRID | {"y": np.sin(GRID["a"]) * GRID["b"] + GRID["c"]}, Split()),
    "a curve": ({"x": np.linspace(0, 9, ROWS), "y": np.sin(np.linspace(0, 9, ROWS))}, Split()),
    "a named key": (subjects(named), Split("group", "Patient ID")),
    "a named key, shuffled": (shuffled(subjects(named, spread=3)), Split("group", "Patient ID")),
    "a key of text": (shuffled(subjects(tagged, spread=1)), Split("group", "tag")),
    "codes that only shift the target": (
        shuffled(subjects(tagged) | {name: PLAIN[name] for name in "abcde"}),
        Split("group", "tag"),
    ),
    "a key of numbers": (shuffled(subjects(lambda w: {"g": w}, spread=1)), Split("group", "g")),
    "constants": (shuffled(subjects(sized, spread=1)), Split("group", "weight")),
    "no key": (subjects(spread=1), Split("order")),
    "no key, shuffled": (shuffled(subjects(spread=0.25)), Split("group")),
    "few, in many columns": (shuffled(subjects(count=12, columns="abcdefghijklm")), Split("group")),
    "many that touch": (shuffled(subjects(None, 0.7, 100, "abcdefghijklmnop")), Split("group")),
    "lumps on a smooth curve": (shuffled(LUMPS | {"y": LUMPS["a"] * LUMPS["b"]}), Split()),
    "four patients": (shuffled(subjects(named, count=4)), Split("group", "Patient ID")),
    "patients who seldom return": (subjects(named, 3, 800), Split("group", "Patient ID")),
    "recordings, each with its timer": (
        subjects(lambda _: {"t": np.arange(ROWS) % 100 / 10}, 1, 12),
        Split("order"),
    ),
    "a drift by year, month and day": (shuffled(drifting(**CALENDAR)), Split("order", "year")),
    "a drift by 2024-03": (
        shuffled(drifting(month=np.array(DAYS.strftime("%Y-%m")))),
        Split("order", "month"),
    ),
    "a drift by Mar-24": (
        drifting(month=np.array(DAYS.strftime("%b-%y"))),
        Split("order", "month"),
    ),
    "a drift by Unix time": (drifting(Zeit=1.7e9 + np.arange(ROWS)), Split("order", "Zeit")),
    "a drift": (drifting(), Split("order")),
    "a turning boundary": (turning(), Split("order")),
    "a drift by date": (drifting(taken=HOURS), Split("order", "taken")),
    "a drift by date, shuffled": (shuffled(drifting(taken=HOURS)), Split("order", "taken")),
    "a drift by the clock": (drifting(t=np.arange(ROWS) / 8), Split("order", "t")),
}


@pytest.mark.parametrize("case", CASES)
def test_what_ties_rows_is_found(case):
    data, split = CASES[case]
    table = prepared(data)
    assert table.preprocessing.description.split == split
    assert (table.task.groups is None) == (split.by == "random")
    assert ("--split random" in table.summary.split) == (split.by != "random")


def subjects_in(inputs, table):
    """By their height, which is an input that differs for each."""
    return set(inputs[:, table.task.input_names.index("height")])


def test_a_group_is_on_one_side_and_in_one_fold_and_its_names_are_no_inputs():
    table = prepared(shuffled(subjects(lambda w: named(w) | tagged(w) | sized(w))))
    task = table.task
    assert set(task.input_columns) == {*"abcde", "height", "weight"}
    assert len(subjects_in(table.sealed.inputs, table)) == len(set(table.sealed.groups)) == 8
    assert len(subjects_in(task.inputs, table) - subjects_in(table.sealed.inputs, table)) == 32
    assert [len(subjects_in(task.inputs[task.folds == f], table)) for f in range(16)] == [2] * 16


def test_a_dropped_key_still_ties_rows():
    table = prepared(shuffled(subjects(named, spread=3)), drop=["Patient ID"])
    assert table.preprocessing.description.split == Split("group", "Patient ID")


def test_a_dropped_date_still_ties_rows_unless_it_cannot_be_read():
    data = shuffled(drifting(date=HOURS.astype(str)))
    assert prepared(data, drop=["date"]).preprocessing.description.split == Split("order", "date")
    data["date"][5] = "lost"
    assert prepared(data, drop=["date"]).task.groups is None


def test_a_key_is_found_where_the_sample_has_few_rows_of_each_group(monkeypatch):
    monkeypatch.setattr(evidence, "RUNS", 2)
    table = prepared(shuffled(subjects(tagged, 0.5, 400)))
    assert table.preprocessing.description.split == Split("group", "tag")


def test_a_date_with_nothing_beside_it_gives_itself_and_its_cycles():
    table = prepared({"taken": HOURS, "y": PLAIN["y"]}, order="taken")
    assert table.task.input_names == ("taken's time of day", "taken's time of week", "taken")


def test_the_latest_rows_are_sealed_and_a_date_gives_only_its_cycles():
    data = drifting(taken=HOURS, uptime=np.arange(ROWS) * 3.5)
    table = prepared(arranged(data, slice(None, None, -1)))
    assert table.task.input_names == (*"abcde", "taken's time of day", "taken's time of week")
    target = table.preprocessing.target
    sealed = table.sealed.targets[::-1, 0] * target.scale + target.center
    np.testing.assert_allclose(sealed, data["y"][960:], atol=1e-5)
    assert table.task.folds[::-1].tolist() == (np.arange(960) // 60).tolist()
    hours = table.task.inputs[::-1, 5]
    np.testing.assert_allclose(hours[24:], hours[:-24], atol=1e-5)


def test_classes_that_were_recorded_in_turn_each_have_their_last_rows_sealed():
    rng = np.random.default_rng(0)
    data = {name: rng.normal(size=ROWS).cumsum() for name in "abc"}
    table = prepared(data | {"y": np.repeat(["sit", "walk", "run"], 400)})
    assert table.sealed.targets.sum(axis=0).tolist() == [80, 80, 80]
    assert "of each class" in table.summary.split


def test_the_user_has_the_last_word():
    assert prepared(subjects(named), split="random").task.groups is None
    by_shop = prepared(PLAIN | tagged(SHOP), group="tag")
    assert (len(set(by_shop.task.groups)), len(set(by_shop.sealed.groups))) == (9, 3)
    by_a = prepared(PLAIN, order="a")
    assert "a" not in by_a.task.input_names
    assert "order of a" in by_a.summary.split
    assert "t" in prepared(drifting(t=np.arange(ROWS) / 8), numeric=["t"]).task.input_names
    by_tag = prepared(PLAIN | tagged(SHOP) | {"y": SHOP / 10}, order="tag")
    assert by_tag.sealed.targets.min() > by_tag.task.targets.max()
    with pytest.raises(InputError, match="order of 'month' is not plain"):
        prepared(PLAIN | {"month": np.array(["May", "June", "July"])[SHOP % 3]}, order="month")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"group": "y"}, "is the target"),
        ({"group": "tag"}, "fewer than 3 groups"),
        ({"order": "tag"}, "fewer than 3 different times"),
        ({"group": "a", "order": "b"}, "exclude each other"),
        ({"group": "tags"}, "Did you mean 'tag'"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        prepared(PLAIN | tagged(SHOP % 2), **settings)


@given(
    st.lists(st.tuples(st.integers(0, 20), st.integers(0, 3)), min_size=3, max_size=99),
    st.sampled_from([0, 0.05, 0.2, 0.9]),
)
def test_no_split_parts_a_group_or_loses_a_class(rows, share):
    units, classes = (np.unique(side, return_inverse=True)[1] for side in zip(*rows, strict=True))
    if units.max() < 2:
        return
    by_group = partition.by_group(units, classes, True, share, np.random.default_rng(0))
    assert not set(units[by_group.is_sealed]) & set(units[~by_group.is_sealed])
    for parts in by_group, partition.in_order(units, classes, share):
        assert set(classes[~parts.is_sealed]) == set(classes)
        assert set(parts.folds) <= set(range(16))
        assert share or not parts.is_sealed.any()


def test_an_interval_over_groups_holds_the_truth_about_95_times_in_100():
    rng, groups, held = np.random.default_rng(0), np.arange(400) // 50, []
    for _ in range(400):
        right = rng.random(400) < rng.beta(6, 2, 8)[groups]
        error = intervals.error_of_mean(right.astype(float), groups)
        low, high = intervals.of_share(right.mean(), error, 400, 8)
        held.append(low <= 0.75 <= high)
    assert 0.92 < np.mean(held) < 0.99
