"""Which columns a model relies on, and what each does to its answer."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from evod.core.arrays import Doubles, Floats
from evod.networks.model import Model
from evod.networks.network import Network
from evod.networks.preprocessing import Feature, Preprocessing
from evod.networks.task import Task
from evod.problems.tables import scores

MOST_ROWS, EFFECT_ROWS, POINTS = 4000, 200, 40

MOST_WORK = 2**29
"""Connections times rows times columns: fewer rows are used where that would be exceeded."""


class Effect(NamedTuple):
    """The model's mean answer if every row had each of some values in one column."""

    column: str
    kind: str
    """`number`, `date` or `category`."""
    values: list[float | str | None]
    """Rising numbers, days since 1970-01-01, or categories; a last None stands for missing."""
    labels: tuple[str, ...]
    """The classes, or the name of the quantity."""
    answers: list[list[float]]
    """`[value][label]`: a probability, or the quantity."""


def columns_read(network: Network, preprocessing: Preprocessing) -> dict[str, list[int]]:
    """For each column that the network reads, all the inputs that are made from it."""
    features, inputs = preprocessing.features, defaultdict(list)
    for number, feature in enumerate(features):
        inputs[feature.column].append(number)
    read = {features[number].column for number in _used(network)}
    return {column: numbers for column, numbers in inputs.items() if column in read}


def importance(model: Model, task: Task) -> dict[str, float]:
    """How far the score falls when each column that is read is shuffled, the greatest first.

    This is Breiman's permutation importance, on a sample of the rows that were searched.
    """
    read, metric, rng = (
        columns_read(model.network, model.preprocessing),
        scores.metric(task),
        np.random.default_rng(0),
    )
    count = min(max(MOST_WORK // (model.network.connections * len(read) + 1), 200), MOST_ROWS)
    rows = np.resize(rng.permutation(len(task.inputs)), count)
    inputs, targets, others = task.inputs[rows], task.targets[rows], rng.permutation(count)
    small, used = model.pruned(), _used(model.network)
    inputs = inputs[:, used]
    whole, falls = scores.score(metric, small.forward(inputs), targets), {}
    for column, numbers in read.items():
        mine = np.flatnonzero(np.isin(used, numbers))
        shuffled = inputs.copy()
        shuffled[:, mine] = inputs[:, mine][others]
        falls[column] = whole - scores.score(metric, small.forward(shuffled), targets)
    return dict(sorted(falls.items(), key=lambda item: -item[1]))


def effect(model: Model, task: Task, column: str) -> Effect:
    """Friedman's partial dependence on a column that the network reads."""
    numbers, rng = (
        columns_read(model.network, model.preprocessing)[column],
        np.random.default_rng(0),
    )
    features = [model.preprocessing.features[number] for number in numbers]
    values, settings = _grid(features, task.inputs[:, numbers])
    rows = task.inputs[rng.permutation(len(task.inputs))[:EFFECT_ROWS]]
    small, used, means = model.pruned(), _used(model.network), []
    for setting in settings:
        rows[:, numbers] = setting
        found = small.answers(rows[:, used])
        answers = found.values[:, None] if found.probabilities is None else found.probabilities
        means.append(answers.mean(axis=0).tolist())
    target, kind = model.preprocessing.target, features[0].kind
    kind = "number" if kind == "missing" else kind
    return Effect(column, kind, values, target.labels or (target.column,), means)


def _used(network: Network) -> list[int]:
    return sorted({source for source, _ in network.links() if 0 <= source < network.inputs})


def _grid(features: list[Feature], inputs: Floats) -> tuple[list[float | str | None], Floats]:
    """Values of one column, and its inputs for each. Numbers are taken at even quantiles."""
    first = features[0]
    if first.kind == "category":
        return [feature.level for feature in features], np.eye(len(features), dtype=np.float32)
    is_missing = inputs[:, -1] * (features[-1].kind == "missing") > 0
    present = inputs[~is_missing]
    places = ((np.arange(POINTS) + 0.5) / POINTS * len(present)).astype(np.intp)
    chosen = present[present[:, 0].argsort()[places]]
    chosen = chosen[np.unique(chosen[:, 0], return_index=True)[1]]
    values: list[float | str | None] = [*_raw(first, chosen[:, 0].astype(np.float64)).tolist()]
    missing = inputs[is_missing][:1]
    return values + [None] * len(missing), np.concatenate([chosen, missing])


def _raw(feature: Feature, inputs: Doubles) -> Doubles:
    """Undoes the standardising and the squashing."""
    values = inputs * feature.scale + feature.center
    if feature.knee:
        values = feature.origin + feature.knee * np.copysign((1 + np.abs(values)) ** 8 - 1, values)
    return np.round(values) if feature.whole else values
