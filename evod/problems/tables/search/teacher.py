"""The teacher: a blend of models of any size, which labels synthetic rows for the networks.

Each model is trained without one part of the rows, once for each part. The blend is the one that
does best on the rows that were left out.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evod.core.arrays import Floats
from evod.networks.settings import TrainingSettings
from evod.networks.task import Task
from evod.problems.tables.search.bounds import Bounds
from evod.problems.tables.search.graphs import new_graph
from evod.problems.tables.search.rows import Rows
from evod.problems.tables.search.sparse import Layers
from evod.problems.tables.search.student import Student
from evod.problems.tables.search.training_set import TrainingSet
from evod.problems.tables.search.trees import Thresholds, Trees
from evod.training.minibatch import Graph, answers, pack


class Recipe(NamedTuple):
    """How one of the teacher's networks is made."""

    hidden: Layers
    noise: float
    penalty: float
    """Times the usual one."""
    thresholds: bool = False
    pruned: bool = False


RECIPES = (
    Recipe((), 0.1, 10.0),
    Recipe(((32, "elu"), (16, "elu")), 0.2, 4.0),
    Recipe(((48, "relu"), (16, "relu")), 0.35, 1.0),
    Recipe(((24, "tanh"), (16, "tanh")), 0.0, 3.0),
    Recipe(((16, "tanh"), (8, "tanh")), 0.0, 6.0, thresholds=True),
    Recipe(((16, "tanh"), (8, "tanh")), 0.0, 6.0, pruned=True),
)

ROUNDS = 24
"""A model's share of the blend is a multiple of one in this many."""

EVENNESS = 1.5
"""Pulls the shares towards each other, the more so the fewer rows there are to tell them apart."""


class Teacher(NamedTuple):
    answers: Floats
    """`[part, row, output]`: the blend's answers for the synthetic rows."""
    thresholds: dict[int | None, Thresholds]
    """Those found without each part, and under None those found with all."""
    held_out: Floats
    """Its answer for each real row, from the models that did not learn from that row."""


def teach(
    task: Task, settings: TrainingSettings, real: Rows, synthetic: Floats, rng: Generator
) -> Teacher:
    asked = np.concatenate([real.inputs, synthetic])
    trees = Trees(task.kind, real, asked)
    models = [trees.boosted(rng), trees.randomised(rng)]
    thresholds = {part: trees.thresholds(part) for part in (*real.parts, None)}
    blocks = pack(asked, np.empty((len(asked), 0), np.float32), np.ones(len(asked), np.float32))
    found = []
    for part in real.parts:
        data = TrainingSet(task.kind, settings, real.take(real.without(part)), hurried=True)
        networks = _networks(task, data, thresholds[part], rng)
        found.append([answers(g, blocks, np.arange(len(blocks))).T[: len(asked)] for g in networks])
    models += map(np.stack, zip(*found, strict=True))
    held_out = [model[real.part, np.arange(real.count)] for model in models]
    shares = _blend(held_out, real)
    blend = sum(s * model[:, real.count :] for s, model in zip(shares, models, strict=True))
    unseen = sum(share * answer for share, answer in zip(shares, held_out, strict=True))
    return Teacher(np.asarray(blend), thresholds, np.asarray(unseen))


def _networks(
    task: Task, data: TrainingSet, thresholds: Thresholds, rng: Generator
) -> Iterator[Graph]:
    inputs, outputs = task.inputs.shape[1], task.targets.shape[1]
    for hidden, noise, penalty, has_thresholds, is_pruned in RECIPES:
        noise *= min(math.sqrt(1000 / data.count), 1)
        student = Student(data, Bounds(np.arange(inputs)), rng, 1.0, penalty, noise)
        graph = student.found(new_graph(task, hidden, rng), thresholds if has_thresholds else None)
        if is_pruned:
            graph = student.finish(graph, 3 * math.isqrt(data.count * outputs))
        yield graph


def _blend(held_out: list[Floats], real: Rows) -> list[float]:
    """Each model's share, by forward selection with replacement (Caruana et al. 2004)."""
    misses = [(answer - real.targets) * np.sqrt(real.weights)[:, None] for answer in held_out]
    products = np.array([[(a * b).sum(dtype=np.float64) for a in misses] for b in misses])
    products += np.eye(len(misses)) * EVENNESS * products.diagonal().min() / math.sqrt(real.count)
    counts = np.zeros(len(misses))
    for _ in range(ROUNDS):
        counts[(2 * (products * counts).sum(axis=1) + products.diagonal()).argmin()] += 1
    return (counts / ROUNDS).tolist()  # type: ignore[no-any-return]
