"""How a small network for a table is found with scikit-learn and Optuna.

Each choice is made on a quarter of the training rows, and the winner is refitted on all of them.
"""

import warnings
from copy import deepcopy
from itertools import islice

import numpy as np
import optuna
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

NEAR = 0.01
"""How far a small network's validation score may fall short of the tuned one's."""

WIDTHS = 1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 96, 128
KEPT = 0.8
"""The share of the weights that survives a round of pruning."""

BATCH, UPDATES = 64, 12_000


class Masked:
    """Weights that were pruned stay at zero."""

    masks = None

    def _backprop(self, *arguments):
        loss, weights, biases = super()._backprop(*arguments)
        for gradient, mask in zip(weights, self.masks or (), strict=False):
            gradient *= mask
        return loss, weights, biases


class Classifier(Masked, MLPClassifier):
    pass


class Regressor(Masked, MLPRegressor):
    pass


def connections(mlp):
    """Weights and biases, less those of the units that cannot reach an output."""
    total, heard = 0, np.ones(len(mlp.intercepts_[-1]), bool)
    for weights in reversed(mlp.coefs_):
        links = weights[:, heard] != 0
        total, heard = total + links.sum() + heard.sum(), links.any(axis=1)
    return int(total)


def pruned(mlp, x, y):
    """The network, and then each round of global magnitude pruning and retraining."""
    epochs = mlp.max_iter // 4 + 1
    while True:
        yield mlp
        sizes = np.concatenate([np.abs(weights[weights != 0]) for weights in mlp.coefs_])
        if len(sizes) < 2:
            return
        mlp = deepcopy(mlp).set_params(warm_start=True, max_iter=epochs, n_iter_no_change=10**6)
        mlp.masks = [np.abs(weights) > np.quantile(sizes, 1 - KEPT) for weights in mlp.coefs_]
        mlp.coefs_ = [weights * mask for weights, mask in zip(mlp.coefs_, mlp.masks, strict=True)]
        mlp.fit(x, y)


def mlps(train, test, regression, seconds, seed):
    """For each kind of MLP: its label, its answers for the test rows, and its connections."""
    scaler = StandardScaler()
    x, y = scaler.fit_transform(train.drop(columns="target")), np.array(train["target"].tolist())
    unseen = scaler.transform(test.drop(columns="target"))
    if regression:
        center, scale = y.mean(), y.std()
        y = (y - center) / scale
    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore", ConvergenceWarning)
        found = _choose(x, y, regression, seconds, seed)
    for label, mlp in found.items():
        answers = mlp.predict(unseen)
        yield label, answers * scale + center if regression else answers, connections(mlp)


def _choose(x, y, regression, seconds, seed):
    x_fit, x_check, y_fit, y_check = train_test_split(
        x, y, random_state=seed, stratify=None if regression else y
    )

    def fit(x, y, width, depth, **settings):
        kind, epochs = Regressor if regression else Classifier, UPDATES * BATCH // len(x) + 1
        return kind(
            hidden_layer_sizes=(width,) * depth,
            batch_size=BATCH,
            max_iter=epochs,
            random_state=seed,
            **settings,
        ).fit(x, y)

    def validated(settings):
        return fit(x_fit, y_fit, **settings).score(x_check, y_check)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(lambda trial: validated(_suggest(trial)), timeout=seconds)
    tuned, enough = study.best_params, study.best_value - NEAR

    narrower = (tuned | {"width": width} for width in WIDTHS if width < tuned["width"])
    dense = next((settings for settings in narrower if validated(settings) >= enough), tuned)

    rounds = 0
    for number, mlp in enumerate(pruned(fit(x_fit, y_fit, **tuned), x_fit, y_fit)):
        if mlp.score(x_check, y_check) >= enough:
            rounds = number
        elif number >= rounds + 3:
            break
    sequence = list(islice(pruned(fit(x, y, **tuned), x, y), rounds + 1))
    return {
        "Optuna-tuned MLP": sequence[0],
        "smallest dense MLP near it": fit(x, y, **dense),
        "magnitude pruning": sequence[-1],
    }


def _suggest(trial):
    return {
        "width": trial.suggest_int("width", 4, 128, log=True),
        "depth": trial.suggest_int("depth", 1, 2),
        "activation": trial.suggest_categorical("activation", ["relu", "tanh"]),
        "alpha": trial.suggest_float("alpha", 1e-5, 1, log=True),
        "learning_rate_init": trial.suggest_float("learning_rate_init", 5e-4, 2e-2, log=True),
    }
