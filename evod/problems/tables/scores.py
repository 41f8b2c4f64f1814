"""How good a model's answers are. Nothing here uses BLAS, so scores repeat to the bit."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from evod.core.arrays import Doubles, Floats, Integers
from evod.networks.description import Metric
from evod.networks.model import Model
from evod.networks.task import Task
from evod.problems.tables import intervals
from evod.problems.tables.table import Sealed, Summary

OTHER = "(other)"
"""Stands for the classes that test rows have, and training had not."""


@dataclass(frozen=True)
class Score:
    """How a model does on some rows."""

    score: float
    metric: Metric
    interval: tuple[float, float]
    """With 95% confidence. Where rows are tied together, it counts `groups` and not rows."""
    rows: int
    groups: int | None
    recall: dict[str, float]
    """For each class that has rows, the share of them that the model finds."""
    precision: dict[str, float]
    """For each class that the model answers, the share of those answers that are right."""
    confusion: dict[str, dict[str, int]]
    """The rows by their true class, and then by the answer. Zeros are left out."""
    auc: float | None
    """For two classes: the chance that a row of the second gets a higher probability of it than
    a row of the first."""


def metric(task: Task) -> Metric:
    if task.kind == "regression":
        return "R²"
    return "accuracy" if task.repeats is None else "balanced accuracy"


def classes(outputs: Floats) -> Integers:
    """The class that each row of outputs, or of targets, stands for."""
    if outputs.shape[1] == 1:
        return (outputs[:, 0] > 0.5).astype(np.intp)
    return np.asarray(outputs.argmax(axis=1))


def score(metric: Metric, outputs: Floats, targets: Floats) -> float:
    """A fraction, at most 1; higher is better."""
    return 1 - float(_losses(metric, outputs, targets).mean())


def standard_error(
    metric: Metric, outputs: Floats, targets: Floats, groups: Integers | None = None
) -> float:
    """Of the score of these outputs. Rare classes and groups of tied rows both widen it."""
    return _error(metric, _losses(metric, outputs, targets), targets, groups)


def measure(
    model: Model, inputs: Floats, targets: Floats, groups: Integers | None, metric: Metric
) -> Score:
    """With the model's decision rule, and its bounds."""
    outputs, target = _answers(model, inputs), model.preprocessing.target
    value, error = score(metric, outputs, targets), standard_error(metric, outputs, targets, groups)
    rows, count = len(targets), None if groups is None else len(np.unique(groups))
    if metric == "R²":
        return Score(
            value, metric, intervals.of_r2(value, error, rows, count), rows, count, {}, {}, {}, None
        )

    labels, truth = (*target.labels, OTHER), _truth(targets)
    matrix = np.zeros((len(labels), len(labels)), np.int64)
    np.add.at(matrix, (truth, classes(outputs)), 1)
    found, real, answered = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)
    present = np.flatnonzero(real)
    evidence = (
        rows if metric == "accuracy" else intervals.balanced_rows(found[present], real[present])
    )
    return Score(
        value,
        metric,
        intervals.of_share(value, error, evidence, count),
        rows,
        count,
        recall={labels[c]: float(found[c] / real[c]) for c in present},
        precision={labels[c]: float(found[c] / answered[c]) for c in np.flatnonzero(answered)},
        confusion={
            labels[c]: {labels[a]: int(matrix[c, a]) for a in np.flatnonzero(matrix[c])}
            for c in present
        },
        auc=_auc(model.net(inputs)[:, 0], truth) if target.kind == "binary" else None,
    )


def verdict(model: Model, sealed: Sealed, metric: Metric, validation: float) -> dict[str, Any]:
    """The `Score` of the sealed rows, with `score` as `test_score`, beside what it has to beat."""
    targets, groups = sealed.targets, sealed.groups
    found = measure(model, sealed.inputs, targets, groups, metric)
    losses = _losses(metric, _answers(model, sealed.inputs), targets)
    lead = _losses(metric, sealed.linear, targets) - losses
    chance = intervals.reach(found.groups) * _error(metric, lead, targets, groups)
    linear, trivial = (score(metric, guess, targets) for guess in (sealed.linear, sealed.trivial))
    # On a few groups the trivial guess can be unlucky. It counts as no worse than it usually is.
    usual = float(sealed.trivial[0].max())
    usual = max(usual, 1 - usual) if targets.shape[1] == 1 else usual
    floor = {"R²": 0.0, "accuracy": usual if found.groups else 0.0}.get(metric, 0.0)
    low, high = found.interval
    if model.preprocessing.description.split.by == "order":
        low, high = intervals.for_later_rows(found.interval, found.score, validation)
    figures = asdict(found) | {"interval": (low if metric == "R²" else max(low, 0.0), high)}
    figures["test_score"] = figures.pop("score")
    return figures | {
        "linear_score": linear,
        "trivial_score": trivial,
        # Over a few groups even a wide lead can be too uneven to be sure, and is still no tie.
        "linear_is_as_good": bool(lead.mean() <= chance and linear >= low),
        "linear_is_better": bool(lead.mean() < -chance),
        "trivial_is_as_good": found.interval[0] <= max(trivial, floor),
    }


def guess_verdict(validation: float, summary: Summary) -> dict[str, Any]:
    """With no sealed rows, whether guessing could score as much by luck."""
    counts, trivial, luck = [*summary.classes.values()], 0.0, 1 / summary.rows
    if summary.metric == "accuracy":
        trivial = max(counts) / summary.rows
        luck *= intervals.Z**2 * trivial * (1 - trivial)
    elif counts:
        trivial = 1 / len(counts)
        luck = intervals.Z**2 * trivial**3 * (1 - trivial) * sum(1 / count for count in counts)
    return {"trivial_score": trivial, "trivial_is_as_good": validation <= trivial + luck**0.5}


def _answers(model: Model, inputs: Floats) -> Floats:
    """In the shape of targets."""
    answers, target = model.answers(inputs).values, model.preprocessing.target
    if target.kind == "multiclass":
        return np.eye(len(target.labels), dtype=np.float32)[answers]
    return np.asarray((answers[:, None] - target.center) / target.scale, np.float32)


def _truth(targets: Floats) -> Integers:
    """Targets of -1 are of the class after the last."""
    return np.where(targets[:, 0] < 0, max(targets.shape[1], 2), classes(targets))


def _losses(metric: Metric, outputs: Floats, targets: Floats) -> Doubles:
    """A loss for each row, scaled so that the score is 1 less their mean."""
    if metric == "R²":
        errors = outputs[:, 0].astype(np.float64) - targets[:, 0]
        # Targets are standardised, so 1 stands in where these rows have no spread of their own.
        return np.asarray(errors * errors / (float(targets.var(dtype=np.float64)) or 1.0))
    truth = _truth(targets)
    wrong: Doubles = (classes(outputs) != truth).astype(np.float64)
    if metric == "balanced accuracy":
        counts = np.bincount(truth)
        wrong *= len(truth) / np.count_nonzero(counts) / counts[truth]
    return wrong


def _error(metric: Metric, losses: Doubles, targets: Floats, groups: Integers | None) -> float:
    """The standard error of their mean, by the delta method: each score is made of ratios."""
    if metric == "R²":
        spread = _losses("R²", np.full_like(targets, targets.mean()), targets)
        return intervals.error_of_mean(losses - losses.mean() * spread, groups)
    truth = _truth(targets) if metric == "balanced accuracy" else np.zeros(len(losses), np.intp)
    usual = np.bincount(truth, losses) / np.bincount(truth).clip(1)
    return intervals.error_of_mean(losses - usual[truth], groups)


def _auc(net: Floats, truth: Integers) -> float | None:
    no, yes = np.sort(net[truth == 0]), net[truth == 1]
    if not (len(no) and len(yes)):
        return None
    below = np.searchsorted(no, yes, "left") + np.searchsorted(no, yes, "right")
    return float(below.mean() / 2 / len(no))
