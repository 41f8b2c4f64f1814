import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, r2_score
from support import ROOT
from support.history import history

import evod
from evod.problems.tables.prepare import prepare
from evod.problems.tables.scores import score
from evod.problems.tables.settings import TableSettings


def columns(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    return {name: rng.normal(size=rows) for name in "abc"}, rng


def prepared(data, **settings):
    return prepare(data, TableSettings(target="y", **settings), seed=1)


def test_penguins_ids_constants_and_free_text_are_left_out():
    table = prepare(ROOT / "examples/penguins.csv", TableSettings(target="species"), 1)
    left_out = {c.name: c.detail for c in table.summary.columns if c.role == "left out"}
    assert left_out == {
        **dict.fromkeys(["Sample Number", "Individual ID"], "id"),
        **dict.fromkeys(["Region", "Stage"], "constant"),
        "Comments": "free text",
    }


def test_roles_and_kind_can_be_overridden():
    data, rng = columns()
    data |= {
        "row": np.arange(600),
        "zone": rng.integers(4, size=600),
        "y": rng.integers(5, size=600),
    }

    def understood(**settings):
        summary = prepared(data, **settings).summary
        return summary.kind, [column.role for column in summary.columns]

    assert understood() == ("multiclass", [*["number"] * 3, "left out", "number"])
    assert understood(kind="regression", drop=["a, 2"], categorical=["zone"]) == (
        "regression",
        ["left out", "left out", "number", "left out", "category"],
    )


@pytest.mark.parametrize(
    ("counts", "kind"),
    [
        ([5, 40, 200, 300, 50, 5], "regression"),
        ([100] * 6, "multiclass"),
        ([5, 200, 40, 300, 50, 5], "multiclass"),
    ],
)
def test_a_rating_is_a_quantity(counts, kind):
    data, rng = columns()
    assert (
        prepared(data | {"y": rng.permutation(np.repeat(range(3, 9), counts))}).summary.kind == kind
    )


def test_the_holdout_is_stratified_and_keeps_copies_together():
    data, rng = columns(300)
    data["y"] = (np.arange(300) % 10 == 0).astype(int)
    rows = rng.integers(300, size=1000)
    table = prepared({name: values[rows] for name, values in data.items()})
    task, sealed = table.task, table.sealed
    assert len(sealed.inputs) == pytest.approx(200, abs=10)
    assert sealed.targets.mean() == pytest.approx(task.targets.mean(), abs=6 / 200)  # A group.
    assert not set(sealed.inputs[:, 0]) & set(task.inputs[:, 0])
    assert len(set(zip(task.inputs[:, 0], task.folds, strict=True))) == len(set(task.inputs[:, 0]))


def test_sealed_rows_touch_neither_preprocessing_nor_search_nor_recommendation():
    data, _ = columns()
    data["y"] = (data["a"] * data["b"] > 0).astype(int)
    table = prepared(data)
    first = table.preprocessing.features[0]
    standard = ((data["a"] - first.center) / first.scale).astype(np.float32)
    is_sealed = np.isin(standard, table.sealed.inputs[:, 0])
    assert is_sealed.sum() == 120
    spoilt = data | {"b": np.where(is_sealed, -50 * data["b"], data["b"])}
    runs = [evod.run(d, "y", name=n, trials=24, workers=0) for n, d in (("a", data), ("b", spoilt))]
    assert history("evod.db", "a") == history("evod.db", "b")
    assert runs[0].front() == runs[1].front()
    assert runs[0].best()["test_score"] > 0.85
    assert runs[1].best()["test_score"] < 0.5
    assert not runs[0].best()["linear_is_as_good"]


def test_on_noise_the_test_score_is_chance():
    data, rng = columns(1500)
    best = evod.run(data, rng.integers(2, size=1500), trials=24, workers=0).best()
    assert best["interval"][0] < 0.5 < best["interval"][1]
    assert best["linear_is_as_good"]


def test_a_rare_class_is_found_and_scored():
    data, _ = columns(3000)
    best = evod.run(data, np.where(data["a"] > 2, "rare", "usual"), trials=10, workers=0).best()
    assert (best["metric"], best["trivial_score"]) == ("balanced accuracy", 0.5)
    assert best["recall"]["rare"] > 0.9


def test_with_no_holdout_there_is_no_test_score():
    data, _ = columns()
    assert (
        evod.run(data, data["a"] + 1, holdout=0, trials=9, workers=0).best()["test_score"] is None
    )


def test_scores_and_the_linear_model_agree_with_scikit_learn():
    data, rng = columns(3000)
    data["y"] = rng.normal([data["a"], data["b"], data["c"]]).argmax(axis=0)
    table = prepared(data)
    task, sealed = table.task, table.sealed
    theirs = (
        LogisticRegression().fit(task.inputs, task.targets.argmax(1)).predict_proba(sealed.inputs)
    )
    np.testing.assert_allclose(sealed.linear, theirs, atol=0.03)
    balanced = balanced_accuracy_score(sealed.targets.argmax(1), sealed.linear.argmax(1))
    assert score("balanced accuracy", sealed.linear, sealed.targets) == pytest.approx(balanced)
    guess, truth = sealed.linear[:, :1], sealed.targets[:, :1]
    assert score("R²", guess, truth) == pytest.approx(r2_score(truth, guess), abs=1e-6)


def test_copies_of_a_few_measurements_are_not_split():
    data, rng = columns(rows=36)
    data["y"] = rng.choice(["u", "v"], 36)
    table = prepared({name: np.tile(values, 4) for name, values in data.items()})
    assert len(table.sealed.inputs) > 20
    assert not {*map(bytes, table.sealed.inputs)} & {*map(bytes, table.task.inputs)}


def test_what_looks_like_a_row_counter_can_be_kept():
    data, _ = columns(rows=100)
    data |= {"temperature": np.arange(20, 120), "y": np.arange(100) / 2 + data["a"]}
    assert "temperature" not in (table := prepared(data)).task.input_names
    assert "--numeric" in table.summary.notes[0]
    assert "temperature" in prepared(data, numeric=["temperature"]).task.input_names
