"""What a network has to beat: a linear model, and a guess that ignores the inputs."""

import numpy as np

from evod.core.arrays import Array, Floats
from evod.networks.task import Task
from evod.problems.tables.lbfgs import Objective, minimise
from evod.problems.tables.scores import classes

PENALTIES = (1000.0, 100.0, 10.0, 1.0, 0.1)
CELLS = 5_000_000
"""A larger table is sampled down to about this many inputs and weighted outputs."""


def trivial_guess(task: Task, rows: int) -> Floats:
    """The commonest class or the mean, as outputs."""
    return np.tile(task.targets.mean(axis=0, dtype=np.float64).astype(np.float32), (rows, 1))


def linear_model(task: Task, inputs: Floats) -> Floats:
    """The outputs for `inputs` of a ridge or logistic regression that is fitted to the task.

    A quarter of the folds chooses the penalty. Under balanced accuracy, classes weigh the same.
    """
    assert task.folds is not None
    rows, weights = _sample(task)
    center = task.inputs[rows].mean(axis=0)
    x, y = _design(task.inputs[rows], center), np.ascontiguousarray(task.targets[rows].T)
    held = task.folds[rows] % 4 == 3
    fitting = x[~held], y[:, ~held].copy(), weights[~held]
    judge = _objective(task, x[held], y[:, held].copy(), weights[held], 0.0)

    best, chosen, start = np.inf, 1.0, np.zeros((len(y), x.shape[1]))
    for penalty in PENALTIES if held.sum() >= 10 else ():
        fitted = minimise(_objective(task, *fitting, penalty), start)
        loss, _ = judge(fitted)
        if loss >= best:
            break
        best, chosen, start = loss, penalty, fitted
    fitted = minimise(_objective(task, x, y, weights, chosen), start)
    outputs, _ = _link(task, fitted.astype(np.float32) @ _design(inputs, center).T)
    return np.ascontiguousarray(outputs.T)


def _sample(task: Task) -> tuple[Array, Floats]:
    """The rows to fit on, and their weights."""
    rows = np.random.default_rng(0).permutation(len(task.inputs))
    most = max(CELLS // (task.inputs.shape[1] + 8 * task.targets.shape[1]), 5_000)
    if task.repeats is None:
        return rows[:most], np.ones(len(rows[:most]), np.float32)
    truth = classes(task.targets)
    kinds = np.unique(truth)
    share = most // len(kinds) if len(rows) > most else most
    rows = np.concatenate([rows[truth[rows] == kind][:share] for kind in kinds])
    weights = len(rows) / len(kinds) / np.bincount(truth[rows])[truth[rows]]
    return rows, weights.astype(np.float32)


def _design(inputs: Floats, center: Floats) -> Floats:
    return np.hstack([inputs - center, np.ones((len(inputs), 1), np.float32)])


def _link(task: Task, net: Array) -> tuple[Array, Array]:
    """The outputs for net inputs `[output, row]`, and each row's log partition function."""
    if task.kind == "regression":
        return net, net[0] ** 2 / 2
    if task.kind == "binary":
        partition = np.logaddexp(0, net[0])
    else:
        top = net.max(axis=0)
        partition = top + np.log(np.exp(net - top).sum(axis=0))
    # The floor keeps out denormal numbers, which are many times slower to multiply.
    return np.exp(np.maximum(net - partition, -30)), partition


def _objective(task: Task, x: Floats, y: Floats, weights: Floats, penalty: float) -> Objective:
    def objective(coefficients: Array) -> tuple[float, Array]:
        net = coefficients.astype(np.float32) @ x.T
        outputs, partition = _link(task, net)
        if task.kind == "regression":
            losses = (net[0] - y[0]) ** 2 / 2
        else:
            losses = partition - (net * y).sum(axis=0)
        slopes = coefficients.copy()
        slopes[:, -1] = 0
        loss = (losses * weights).sum(dtype=np.float64) + penalty / 2 * np.vdot(slopes, slopes)
        return float(loss), ((outputs - y) * weights) @ x + penalty * slopes

    return objective
