import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import evod
from evod import EvodClassifier, EvodRegressor

TRIALS = 20


@pytest.fixture
def frame():
    """The answer is `size`, plus 3 in shop 7. `target` is an input like any other."""
    rng = np.random.default_rng(0)
    x = pd.DataFrame(
        {
            "size": rng.normal(size=150),
            "shop": pd.Categorical(rng.choice([1, 7, 9], 150)),
            "colour": rng.choice(["red", "blue", None], 150),
            "target": pd.array(rng.choice([1, 2, 5, None], 150), "Int64"),
        }
    )
    return x, x["size"] + 3 * (x["shop"] == 7)


@parametrize_with_checks([EvodClassifier(trials=1), EvodRegressor(trials=1)])
def test_scikit_learns_own_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Or else one of them is skipped.
    check(estimator)


def test_a_data_frame_keeps_its_categories_and_missing_values(frame):
    x, y = frame
    fitted = EvodRegressor(trials=TRIALS).fit(x, y)
    assert fitted.score(x, y) > 0.98
    features = fitted.model_.model.preprocessing.features
    assert {(f.column, f.level) for f in features} >= {("shop", "7"), ("colour", "red")}
    assert ("target", "missing") in {(f.column, f.kind) for f in features}
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        assert np.array_equal(fitted.predict(x.to_numpy()), fitted.predict(x))


@pytest.mark.parametrize("labels", [["NA", "a", "A"], [10, 2, -1], [True, False], [2.0, 1.0]])
def test_labels_come_back_as_they_were_given(labels):
    which = np.arange(90) % len(labels)
    x = which[:, None] + np.random.default_rng(0).normal(0, 0.05, (90, 1))
    y = np.array(labels)[which]
    fitted = EvodClassifier(trials=TRIALS).fit(x, y)
    assert fitted.predict(x).dtype == y.dtype
    assert fitted.predict(x).tolist() == y.tolist()
    assert fitted.model_.predict(x).tolist() == y.tolist()


def test_a_fit_repeats_leaves_no_files_and_can_be_pickled(frame):
    x, y = frame
    fitted = pickle.loads(pickle.dumps(EvodRegressor(trials=TRIALS).fit(x, y)))
    assert not list(Path().iterdir())
    again = EvodRegressor(trials=TRIALS, n_jobs=2).fit(x, y)
    assert fitted.front_ == again.front_
    assert np.array_equal(fitted.predict(x), again.predict(x))
    assert fitted.front_ != EvodRegressor(trials=TRIALS, random_state=2).fit(x, y).front_
    for row in fitted.front_:
        model = fitted.models_[row["individual"]]
        assert model.model.network.connections == row["connections"]
        assert not row["recommended"] or np.allclose(model.predict(x), fitted.predict(x))


def test_a_database_keeps_each_fit(frame):
    x, y = frame
    settings = {"holdout": 0.2, "drop": ["colour"]}
    fitted = EvodClassifier(trials=TRIALS, url="fits.db", settings=settings).fit(x, y > 1)
    assert evod.open("fits.db")[fitted.name_].best()["rows"] == 30
    EvodClassifier(trials=TRIALS, url="fits.db").fit(x[:100], y[:100] > 1)
    assert [row["trials"] for row in evod.open("fits.db").status()] == [TRIALS, TRIALS]


def test_a_fit_that_diverges_says_so(frame):
    with pytest.raises(evod.EvodError, match="diverged"):
        EvodRegressor(trials=2, settings={"training": {"rate": 1e38}}).fit(*frame)


def test_in_a_pipeline_and_a_search():
    x = np.random.default_rng(0).normal(size=(150, 2))
    y = np.hypot(*x.T) > 1.2
    pipeline = make_pipeline(StandardScaler(), EvodClassifier(trials=TRIALS))
    assert cross_val_score(pipeline, x, y, cv=3).mean() > 0.85
    search = GridSearchCV(EvodClassifier(), {"trials": np.array([1, TRIALS])}, cv=2).fit(x, y)
    assert search.best_params_ == {"trials": TRIALS}  # The first founder is a linear model.


def test_groups_stay_in_one_fold(frame):
    x, y = frame
    groups = [f"g{n % 20}" if n % 20 else None for n in range(len(y))]
    fitted = EvodRegressor(trials=2, url="fits.db").fit(x, y, groups=groups)
    assert "20 groups are kept whole" in "".join(evod.open("fits.db")[fitted.name_].summary())
    assert set(fitted.model_.columns) <= set(x)
