"""scikit-learn estimators. A fit is one call of `evod.run`."""

from collections.abc import Collection, Mapping
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, Self

import numpy as np

from evod.api.predictor import Predictor
from evod.api.running import run
from evod.core.arrays import Array, Doubles
from evod.problems.tables.reading.frames import array_names, as_columns

try:
    from joblib import effective_n_jobs
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import assert_all_finite, check_consistent_length, check_random_state
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data
except ModuleNotFoundError as error:
    raise ImportError("The estimators need evod's `sklearn` extra, for scikit-learn.") from error

TRIALS = 1000
"""The budget if none is given."""

_LABEL_TYPES = {"b": "boolean", "i": "integer", "u": "integer", "f": "number"}


class _Evod(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        *,
        trials: int | None = None,
        time: float | str | None = None,
        settings: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = 1,
        n_jobs: int | None = None,
        url: str | None = None,
    ) -> None:
        """
        trials, time
            Budgets, by default 1,000 trials. Only a budget of trials makes every fit the same.
        settings
            An experiment's other keys, such as `{"search": {"islands": 4}}`.
        random_state
            The experiment's seed, or where to draw it from.
        n_jobs
            Trainer processes, or -1 for one a core. By default, it trains in this process.
        url
            A database that keeps the experiment. By default, a temporary one is used.

        After `fit`, `model_` is the recommended network, `front_` lists the best networks of each
        size, `models_` holds those by individual, and `name_` is the experiment's name.
        """
        self.trials, self.time, self.settings = trials, time, settings
        self.random_state, self.n_jobs, self.url = random_state, n_jobs, url

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.non_deterministic = self.time is not None
        return tags

    def _evolve(
        self,
        X: Any,
        y: Array,
        groups: Any,
        kind: Literal["classification", "regression"],
        labels: Array | None = None,
    ) -> None:
        columns = self._columns(X, fitting=True)
        check_consistent_length(X, y, groups)
        target, group = (_unused(name, columns) for name in ("target", "group"))
        # The caller has chosen the features, so no number is left out as an id or a clock.
        numeric = [
            n for n, c in enumerate(columns.values(), 1) if np.asarray(c).dtype.kind in "iuf"
        ]
        settings = {"holdout": 0.0, "numeric": numeric, **(self.settings or {})}
        columns[target] = y
        if groups is not None:
            codes = np.unique(np.asarray(groups).astype(str), return_inverse=True)[1]
            columns[group], settings["group"] = codes, group
        jobs = effective_n_jobs(self.n_jobs)
        with nullcontext("") if self.url else TemporaryDirectory(prefix="evod-") as folder:
            experiment = run(
                columns,
                target,
                kind=kind,
                seed=self._seed(),
                trials=TRIALS if self.trials is None and self.time is None else self.trials,
                time=self.time,
                url=self.url or Path(folder, "evod.db"),
                quiet=True,
                workers=0 if jobs == 1 else jobs,
                **settings,
            )
            self.name_, self.front_ = experiment.name, experiment.front()
            ids = [row["individual"] for row in self.front_]
            self.models_ = {id_: _labelled(experiment.model(id_), labels) for id_ in ids}
            self.model_ = _labelled(experiment.model(), labels)

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def _columns(self, X: Any, *, fitting: bool = False) -> dict[str, Any]:
        """Named as they were in `fit`. A data frame is not converted, so it keeps its types."""
        if not fitting:
            check_is_fitted(self, "model_")
        if not hasattr(X, "columns"):
            X = check_array(
                X,
                dtype=None,
                ensure_all_finite=False,
                ensure_min_samples=2 if fitting else 1,
                estimator=self,
            )
            if X.dtype == object and any(_is_nested(cell) for cell in X.flat):
                raise TypeError("Each cell of the argument must be a string, a number or a date.")
        validate_data(self, X, reset=fitting, skip_check_array=True)
        names = getattr(self, "feature_names_in_", array_names(self.n_features_in_))
        return dict(zip(names, as_columns(X).values(), strict=True))

    def _target(self, y: Any, dtype: type | None) -> Array:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        values: Array = column_or_1d(y, dtype=dtype, warn=True)
        assert_all_finite(values, input_name="y")
        return values


class EvodClassifier(ClassifierMixin, _Evod):  # type: ignore[misc]
    """The smallest network that tells classes apart about as well as any that the search found."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with one value of `groups`, such as a subject, stay in one fold."""
        y = self._target(y, None)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self._evolve(X, codes, groups, "classification", self.classes_)
        return self

    def predict_proba(self, X: Any) -> Doubles:
        """`[row, class]`, in the order of `classes_`."""
        columns = self._columns(X)
        shares = np.asarray(self.model_.predictions(columns).probabilities, np.float64)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> Array:
        """By the model's decision rule, which answers a rare class before it is the likeliest."""
        columns = self._columns(X)
        return np.asarray(self.classes_[self.model_.predictions(columns).answers.values])


class EvodRegressor(RegressorMixin, _Evod):  # type: ignore[misc]
    """The smallest network that predicts a quantity about as well as any that the search found."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with one value of `groups`, such as a subject, stay in one fold."""
        self._evolve(X, self._target(y, np.float64), groups, "regression")
        return self

    def predict(self, X: Any) -> Doubles:
        columns = self._columns(X)
        return np.asarray(self.model_.predict(columns), np.float64)


def _unused(name: str, columns: Collection[str]) -> str:
    return _unused(f"{name}_", columns) if name in columns else name


def _is_nested(cell: Any) -> bool:
    return isinstance(cell, Collection) and not isinstance(cell, str | bytes)


def _labelled(predictor: Predictor, labels: Array | None) -> Predictor:
    """With the classes' own names in place of their codes, for what is exported."""
    if labels is None:
        return predictor
    label_type = _LABEL_TYPES.get(np.array(labels.tolist()).dtype.kind, "text")
    return Predictor(
        predictor.model.with_target(labels=tuple(map(str, labels)), label_type=label_type)
    )
