"""Scores on the user's own rows, probabilities that are true, and the decision rule."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support import output

import evod
from evod.problems.tables import scores
from evod.problems.tables.verdict_text import verdict_lines

TRIALS = 8


def frauds(rows, seed):
    """About one row in twelve is one, with a chance that is known."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.normal(size=rows), "b": rng.normal(size=rows)})
    chance = 1 / (1 + np.exp(3.3 - 1.5 * frame["a"] + 0.5 * frame["b"]))
    return frame.assign(fraud=rng.random(rows) < chance), chance


NEW, CHANCE = frauds(20_000, 2)


@pytest.fixture(scope="module")
def fraud(tmp_path_factory):
    url = tmp_path_factory.mktemp("fraud") / "evod.db"
    train = frauds(6000, 1)[0]
    return evod.run(train, "fraud", test=NEW, name="fraud", trials=TRIALS, url=url, workers=0)


def command(fraud, *arguments, **options):
    return output(*arguments, "--url", str(fraud.database.url.database), **options)


def test_probabilities_are_true_and_the_rule_is_balanced(fraud):
    found = fraud.model().predictions(NEW)
    assert found.labels == (False, True)
    assert found.probabilities[:, 1].mean() == pytest.approx(CHANCE.mean(), rel=0.1)
    assert np.abs(found.probabilities[:, 1] - CHANCE).mean() < 0.03
    best_possible = metrics.balanced_accuracy_score(NEW["fraud"], CHANCE.gt(CHANCE.mean()))
    assert metrics.balanced_accuracy_score(NEW["fraud"], found.prediction) > best_possible - 0.03


def test_scores_agree_with_scikit_learn_and_with_the_test_score(fraud):
    found, best, truth = fraud.score(NEW), fraud.best(), NEW["fraud"]
    said = fraud.model().predictions(NEW)
    assert (best["rows"], best["test_score"]) == (20_000, found["score"])
    assert fraud.problem.about.summary.searched_rows == 6000
    assert found["score"] == pytest.approx(metrics.balanced_accuracy_score(truth, said.prediction))
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(truth, said.probabilities[:, 1]))
    assert found["precision"]["True"] == pytest.approx(
        metrics.precision_score(truth, said.prediction)
    )
    matrix = [list(row.values()) for row in found["confusion"].values()]
    assert matrix == metrics.confusion_matrix(truth, said.prediction).tolist()


@pytest.mark.parametrize(
    ("rate", "wanted", "label"),
    [("recall", 0.95, None), ("precision", 0.4, None), ("recall", 0.99, False)],
)
def test_the_rule_can_be_set_and_goes_into_the_export(fraud, rate, wanted, label):
    fraud.export("m.json", positive=label, **{rate: wanted})
    model = evod.load_model("m.json")
    found = model.score(NEW)[rate][str(label is None)]
    assert found == pytest.approx(wanted, abs=0.05 if rate == "precision" else 0.02)
    shares = model.predictions(NEW).probabilities
    np.testing.assert_array_equal(shares, fraud.model().predictions(NEW).probabilities)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"recall": 90}, "a share such as 0.9"),
        ({"recall": 0.9, "precision": 0.9}, "either a recall or a precision"),
        ({"recall": 0.9, "positive": "true"}, "Did you mean 'True'"),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused(fraud, rule, message):
    with pytest.raises(evod.InputError, match=message):
        fraud.model(**rule)


def test_the_score_command(fraud):
    NEW.assign(fraud=NEW["fraud"].astype(int)).to_csv("new.csv", index=False)
    smallest = fraud.front()[0]["individual"]
    fraud.export("m.json", smallest)
    found = json.loads(
        command(fraud, "score", "fraud", "new.csv", "--individual", str(smallest), "--json")
    )
    assert found["score"] == fraud.score(NEW, smallest)["score"]
    assert json.loads(output("score", "m.json", "new.csv", "--json")) == found
    shown = command(fraud, "score", "fraud", "new.csv", "--recall", "0.5")
    assert "AUC 0.8" in shown
    assert "true class  recall  precision  as False  as True" in shown
    NEW[["a", "b"]].to_csv("new.csv", index=False)
    assert "no column 'fraud'" in output("score", "m.json", "new.csv", code=2)


def test_rows_of_a_new_class_count_as_wrong(fraud, caplog):
    rows = {"a": [-3, -3, -3], "b": [0, 0, 0], "fraud": ["False", "perhaps", None]}
    assert fraud.score(rows)["confusion"] == {"False": {"False": 1}, "(other)": {"False": 1}}
    assert "1 test rows are left out" in caplog.text


def test_predict_keeps_columns_as_text_and_marks_rows(fraud):
    Path("new.csv").write_text('id,a,b,prediction\n007,3,0,"=1,\x1b[2J"\n008,-50,0,\n')
    fraud.export("m.json")
    printed = output("predict", "m.json", "new.csv", "--keep", "id,prediction", "--mark")
    first, second = csv.DictReader(io.StringIO(printed[printed.index("id,") :]))
    assert (first["id"], first["prediction_2"]) == ("007", "'=1,\\x1b[2J")
    assert [(row["prediction"], row["outside"]) for row in (first, second)] == [
        ("True", "0"),
        ("False", "1"),
    ]
    Path("new.csv").write_text("a,b\n3,0\n")
    (row,) = json.loads(output("predict", "m.json", "new.csv", "--json"))
    assert row["probability of True"] == float(first["probability of True"])


def test_a_test_file_goes_with_its_experiment():
    for name, seed in ("train", 1), ("test", 2):
        frauds(300, seed)[0].to_csv(f"{name}.csv", index=False)
    submit = "submit", "train.csv", "--target", "fraud", "--test", "test.csv"
    assert "600 rows: 300 to search on, 300 sealed" in output(*submit)
    output(*submit)
    frauds(300, 3)[0].to_csv("test.csv", index=False)
    assert "data has changed" in output(*submit, code=2)
    assert "given 2 times" in output(*submit, "--target", "a", code=2)


def test_a_count_is_never_predicted_below_zero():
    x = np.random.default_rng(0).normal(size=(300, 1))
    experiment = evod.run(x, np.maximum(x[:, 0], 0) * 10, trials=1, workers=0)
    assert experiment.model().predict(np.array([[-6.0]])).tolist() == [0]


def test_new_subjects_show_that_nothing_was_learnt():
    rng, who = np.random.default_rng(0), np.arange(900) // 30
    x = rng.normal(size=(30, 4))[who] + rng.normal(0, 0.3, (900, 4))
    y = rng.normal(size=30)[who] + rng.normal(0, 0.1, 900)
    best = evod.run(x, y, groups=who, trials=TRIALS, workers=0).best()
    assert best["groups"] == 6
    assert "no better than the trivial guess" in "".join(verdict_lines(best))
    assert evod.run(x, y, split="random", trials=TRIALS, workers=0).best()["interval"][0] > 0.4


def test_under_a_drift_the_interval_holds_the_rows_to_come():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1250, 2))
    y = x[:, 0] + np.linspace(0, 1.25, 1250) + rng.normal(0, 0.2, 1250)
    experiment = evod.run(x[:1000], y[:1000], trials=4, workers=0)
    later = experiment.score({"x1": x[1000:, 0], "x2": x[1000:, 1], "target": y[1000:]})["score"]
    best = experiment.best()
    assert best["interval"][0] < later < best["test_score"] - 0.1


def test_with_no_sealed_rows_guessing_is_still_named():
    rng = np.random.default_rng(0)
    best = evod.run(
        rng.normal(size=(400, 2)), rng.integers(2, size=400), holdout=0, trials=1, workers=0
    ).best()
    assert "no better than guessing" in verdict_lines(best)[1]


def test_a_linear_model_that_is_better_is_called_so():
    rng, labels = np.random.default_rng(0), np.arange(600) % 20
    x = rng.normal(size=(20, 5))[labels] + rng.normal(0, 0.05, (600, 5))
    experiment = evod.run(x, labels, trials=1, workers=0)
    model = experiment.model().model
    spoilt = model.with_target(leans=(99.0,) + (0.0,) * 19)
    found = scores.verdict(spoilt, experiment.problem.sealed, "accuracy", 1.0)
    assert "The linear model is better" in "".join(verdict_lines(experiment.best() | found))


def test_the_standard_error_with_a_rare_class_is_the_spread_of_the_score():
    rng = np.random.default_rng(0)
    truth = (np.arange(3000) < 40).astype(np.float32)[:, None]
    draws = [np.where(rng.random(truth.shape) < 0.8, truth, 1 - truth) for _ in range(300)]
    spread = np.std([scores.score("balanced accuracy", said, truth) for said in draws])
    errors = [scores.standard_error("balanced accuracy", said, truth) for said in draws]
    assert np.mean(errors) == pytest.approx(spread, rel=0.15)
