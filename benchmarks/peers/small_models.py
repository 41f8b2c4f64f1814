"""The best model of each size from scikit-learn and LightGBM.

The families are single trees, boosted trees, L1 linear models, and MLPs that are pruned by
magnitude. A tree's size is its nodes, and a network's its weights and biases. The choice is made by
cross-validation on the training rows, and the chosen model is the one fitted to all of them.
"""

import math
import warnings
from collections import defaultdict

import lightgbm
import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, neural_network, svm, tree
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight
from threadpoolctl import threadpool_limits

FOLDS = 3
LAYERS = (8,), (32,), (32, 16)
KEPT = 0.7
"""The least share of an MLP's connections that survives a round of pruning."""

BATCH, UPDATES = 128, 3000
"""Of an MLP's first training. Each round of pruning has a quarter as many."""


class Masked:
    """Weights that were pruned stay at zero."""

    masks = None

    def _backprop(self, *arguments):
        loss, weights, biases = super()._backprop(*arguments)
        for gradient, mask in zip(weights, self.masks or (), strict=False):
            gradient *= mask
        return loss, weights, biases


class Classifier(Masked, neural_network.MLPClassifier):
    pass


class Regressor(Masked, neural_network.MLPRegressor):
    pass


def connections(layers):
    """Weights and biases, less those of the units that cannot reach an output."""
    total, heard = 0, np.ones(layers[-1].shape[1], bool)
    for weights in reversed(layers):
        links = weights[:, heard] != 0
        total, heard = total + links.sum() + heard.sum(), links.any(axis=1)
    return int(total)


def _trees(x, y, weights, regression, sizes):
    kind = tree.DecisionTreeRegressor if regression else tree.DecisionTreeClassifier
    for size in sizes:
        model = kind(max_leaf_nodes=(size + 1) // 2, min_samples_leaf=2, random_state=0)
        yield size, size, model.fit(x, y, weights).predict


def _boosted(x, y, weights, regression, sizes):
    kind = lightgbm.LGBMRegressor if regression else lightgbm.LGBMClassifier
    classes = 1 if regression else len(np.unique(y))
    for leaves in 2, 4, 8, 16, 32:
        nodes = (2 * leaves - 1) * (classes if classes > 2 else 1)
        for size in *sizes, math.inf:
            rounds = 400 if size == math.inf else size // nodes
            for rate in (2, 6) if size < math.inf and rounds else (20,) * bool(rounds):
                settings = {"n_estimators": rounds, "learning_rate": min(rate / rounds**0.8, 1)}
                model = kind(num_leaves=leaves, min_child_samples=5, n_jobs=1, verbose=-1)
                model.set_params(**settings).fit(x, y, sample_weight=weights)
                yield (leaves, size, rate), size, model.predict


def _linear(x, y, weights, regression, _):
    for penalty in np.geomspace(1e-4, 0.3, 10):
        model = linear_model.Lasso(penalty)
        if not regression:
            strength = 1 / penalty / len(x)
            model = linear_model.LogisticRegression(C=strength, l1_ratio=1, solver="saga", tol=0.01)
        model.fit(x, y, sample_weight=weights)
        yield penalty, connections([np.atleast_2d(model.coef_).T]), model.predict


def _pruned(x, y, weights, regression, sizes):
    epochs = UPDATES * BATCH // len(x) + 1
    for layers in LAYERS:
        mlp = (Regressor if regression else Classifier)(
            layers, "tanh", alpha=10 / len(x), batch_size=min(BATCH, len(x)), random_state=0
        )
        mlp.set_params(learning_rate_init=0.01, max_iter=epochs, n_iter_no_change=10**9)
        mlp.fit(x, y, weights).set_params(warm_start=True, max_iter=epochs // 4 + 1)
        for size in sorted(sizes, reverse=True):
            while size < (now := connections(mlp.coefs_)) and any(map(np.any, mlp.coefs_)):
                mlp.masks = _masks(mlp.coefs_, max(size, int(KEPT * now)))
                mlp.coefs_ = [w * mask for w, mask in zip(mlp.coefs_, mlp.masks, strict=True)]
                mlp.fit(x, y, weights)
            yield (layers, size), now, mlp.predict


def _masks(layers, size):
    """Those that keep the heaviest weights, as many as fit in that size."""
    for least in np.unique(np.abs(np.concatenate(layers, axis=None))):
        masks = [np.abs(weights) > least for weights in layers]
        if connections(masks) <= size:
            break
    return masks


def _large(x, y, weights, regression, _):
    forest = ensemble.ExtraTreesRegressor if regression else ensemble.ExtraTreesClassifier
    yield "extra trees", math.inf, forest(200, random_state=0).fit(x, y, weights).predict
    for cost in 1, 10:
        model = (svm.SVR if regression else svm.SVC)(C=cost)
        yield f"svm {cost}", math.inf, model.fit(x[:5000], y[:5000], weights[:5000]).predict


FAMILIES = {
    "tree": _trees,
    "boosted": _boosted,
    "linear": _linear,
    "pruned": _pruned,
    "large": _large,
}


def rivals(train, test, metric, score, sizes):
    """Test scores, as a row of a folder's scores.csv: `rival_SIZE`, `linear` and `large`."""
    regression = metric == "r2"
    both = pd.get_dummies(pd.concat([train, test]).drop(columns="target"), dtype=float)
    scaler = StandardScaler().fit(both[: len(train)])
    x, unseen = np.split(np.nan_to_num(scaler.transform(both)), [len(train)])
    y, truth = np.array(train["target"].tolist()), np.array(test["target"].tolist())
    if regression:
        y, truth = (y - y.mean()) / y.std(), (truth - y.mean()) / y.std()
    weights = compute_sample_weight("balanced" if metric == "balanced" else None, y)

    def scores(rows, asked, answers):
        for family, models in FAMILIES.items():
            for key, size, predict in models(x[rows], y[rows], weights[rows], regression, sizes):
                yield (family, key), size, score(answers, predict(asked))

    validated = defaultdict(float)
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        for seen, held in KFold(FOLDS, shuffle=True, random_state=0).split(x):
            for key, _, value in scores(seen, x[held], y[held]):
                validated[key] += value
        tested = sorted(scores(slice(None), unseen, truth), key=lambda found: -validated[found[0]])
    found = {f"rival_{most}": next(t for _, size, t in tested if size <= most) for most in sizes}
    linear = next(value for (family, _), _, value in tested if family == "linear")
    return found | {"linear": linear, "large": tested[0][2]}
