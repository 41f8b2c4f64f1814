"""How good a network's answers are. Nothing here uses BLAS, so scores repeat to the bit."""

import math
from dataclasses import dataclass

import numpy as np

from evod.core.arrays import Doubles, Floats, Integers
from evod.networks.model import Model
from evod.networks.task import Task
from evod.problems.tables.table import Metric, Sealed

Z = 1.96
"""Standard errors on each side of a 95% interval."""


@dataclass(frozen=True)
class Verdict:
    """How a model does on the sealed rows."""

    test_score: float
    interval: tuple[float, float]
    """With 95% confidence."""
    linear_score: float
    trivial_score: float
    linear_is_as_good: bool
    """True unless the network's lead, taken row by row, is more than chance would give."""
    rows: int
    recall: dict[str, float]
    """For each class that has sealed rows, the share of them that the model finds."""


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
    losses = _losses(metric, outputs, targets)
    if metric == "R²":
        spread = _losses("R²", np.full_like(targets, targets.mean()), targets)
        deviations = losses - losses.mean() * spread
    else:
        truth = classes(targets) if metric == "balanced accuracy" else np.zeros(len(losses), int)
        deviations = losses - (np.bincount(truth, losses) / np.bincount(truth).clip(1))[truth]
    sums = deviations if groups is None else np.bincount(groups, deviations)[np.unique(groups)]
    return _standard_error(sums) * len(sums) / len(losses)


def verdict(model: Model, sealed: Sealed, metric: Metric) -> Verdict:
    outputs, targets = model.forward(sealed.inputs), sealed.targets
    losses = _losses(metric, outputs, targets)
    lead = _losses(metric, sealed.linear, targets) - losses
    test_score = score(metric, outputs, targets)
    recall = {}
    if metric == "R²":
        interval = _r2_interval(losses, targets)
    else:
        truth = classes(targets)
        present, counts = np.unique(truth, return_counts=True)
        found = np.bincount(truth, classes(outputs) == truth)[present].astype(float)
        labels = model.preprocessing.target.labels
        recall = {labels[c]: float(share) for c, share in zip(present, found / counts, strict=True)}
        rows = len(truth) if metric == "accuracy" else _effective_rows(found, counts)
        interval = _wilson(test_score, rows)
    return Verdict(
        test_score=test_score,
        interval=interval,
        linear_score=score(metric, sealed.linear, targets),
        trivial_score=score(metric, sealed.trivial, targets),
        linear_is_as_good=bool(lead.mean() <= Z * _standard_error(lead)),
        rows=len(targets),
        recall=recall,
    )


def _losses(metric: Metric, outputs: Floats, targets: Floats) -> Doubles:
    """A loss for each row, scaled so that the score is 1 less their mean."""
    if metric == "R²":
        errors = outputs[:, 0].astype(np.float64) - targets[:, 0]
        # Targets are standardised, so 1 stands in where these rows have no spread of their own.
        return np.asarray(errors * errors / (float(targets.var(dtype=np.float64)) or 1.0))
    truth = classes(targets)
    wrong: Doubles = (classes(outputs) != truth).astype(np.float64)
    if metric == "balanced accuracy":
        counts = np.bincount(truth)
        wrong *= len(truth) / np.count_nonzero(counts) / counts[truth]
    return wrong


def _standard_error(values: Doubles) -> float:
    return float(values.std()) / math.sqrt(max(len(values) - 1, 1))


def _wilson(share: float, rows: float) -> tuple[float, float]:
    """Wilson's interval, which stays wide when few rows are all right."""
    center = share * rows + Z * Z / 2
    margin = Z * math.sqrt(max(share * (1 - share), 0) * rows + Z * Z / 4)
    low, high = (center - margin) / (rows + Z * Z), (center + margin) / (rows + Z * Z)
    return max(min(low, share), 0.0), min(max(high, share), 1.0)


def _effective_rows(found: Doubles, counts: Integers) -> float:
    """The rows on which a plain accuracy would be as uncertain as this mean of recalls."""
    recalls = (found + 1) / (counts + 2)
    variance = (recalls * (1 - recalls) / counts).sum() / len(counts) ** 2
    return float(recalls.mean() * (1 - recalls.mean()) / variance)


def _r2_interval(losses: Doubles, targets: Floats) -> tuple[float, float]:
    """By the delta method on the logarithm of 1 - R², which is a ratio of two means."""
    unexplained = float(losses.mean())
    spread = _losses("R²", np.full_like(targets, targets.mean()), targets)
    error = _standard_error(losses / (unexplained or 1.0) - spread)
    factor = math.exp(Z * max(error, 2 / len(losses)))  # A row or two show no spread.
    return 1 - unexplained * factor, 1 - unexplained / factor
