"""What is made of a table once, before its first trial: a training set, and a way to score.

A network that has learnt from all rows has none left to be scored on. What can be seen of it is how
well it agrees with the teacher. To learn what that is worth, the whole method is rehearsed without
each part of the rows in turn: a teacher, and networks of all sizes that learn from it. Their scores
on the missing part, against their agreement, give a line from which every network's score is read.

A table that is too large for a teacher has rows to spare, and is simply scored on some of those.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evod.core.arrays import Floats, Integers
from evod.networks.settings import TrainingSettings
from evod.networks.task import FOLDS, Task
from evod.problems.tables import scores
from evod.problems.tables.search.bounds import Bounds
from evod.problems.tables.search.graphs import new_graph
from evod.problems.tables.search.pruning import Surgeon
from evod.problems.tables.search.rows import Rows, real_rows, synthetic_rows
from evod.problems.tables.search.student import HEALING, Student
from evod.problems.tables.search.teacher import Teacher, teach
from evod.problems.tables.search.training_set import Fit, TrainingSet
from evod.problems.tables.search.trees import Thresholds, Trees
from evod.training.minibatch import Graph, answers

MOST_CELLS, MOST_ANSWERS, FEW_ROWS = 2**21, 2**19, 2000
"""A table has a teacher if its inputs and its outputs are within these; or its outputs are, and it
has few rows."""

SYNTHETIC_ROWS, SYNTHETIC_CELLS = 2**14, 2**22
"""The most, but a table of any width has 1,024 of them."""

REAL_EVIDENCE = 30_000
"""With this many rows, a network's score on them says as much as its agreement with the teacher."""

REHEARSED = 600, 400, 270, 180, 120, 80, 54, 36, 24, 16, 10, 5, 2, 0
"""The sizes of the networks in a rehearsal. Each is pruned from the one before."""

TYPICAL = slice(6)
"""The rehearsed networks through whose mean the line passes: 600 connections down to 80."""

SLOPES = 0.01, 1.5
"""The line's least and greatest. It always rises, so that the front keeps its order."""


class Preparation(NamedTuple):
    data: TrainingSet
    thresholds: Thresholds | None
    score: Callable[[Graph, Fit], tuple[float, float]]
    """What a network will score on new rows, and the standard error of that."""


def prepare(
    task: Task, settings: TrainingSettings, columns: Integers, rng: Generator
) -> Preparation:
    real, (inputs, outputs) = real_rows(task, rng), (task.inputs.shape[1], task.targets.shape[1])
    is_small = real.count <= FEW_ROWS or real.count * (inputs + 4 * outputs) <= MOST_CELLS
    if not is_small or real.count * outputs > MOST_ANSWERS:
        return _without_teacher(task, settings, real, rng)

    count = max(SYNTHETIC_CELLS // (inputs + 16 * outputs), 1024)
    synthetic = synthetic_rows(real, columns, min(count, SYNTHETIC_ROWS, 64 * real.count), rng)
    usual = TrainingSettings(epochs=min(settings.epochs, 10), rate=0.02)
    teacher = teach(task, usual, real, synthetic.inputs, rng)
    trust = real.count / (real.count + REAL_EVIDENCE)

    shortfall = 1 - scores.score(scores.metric(task), teacher.held_out, real.targets)

    def agreement(size: int, fit: Fit) -> float:
        # As in Mallows's Cp, each link is taken to have memorised two rows' worth of the noise.
        memorised = shortfall * 2 * size / (2 * size + real.count)
        return trust * (fit.real - memorised) + (1 - trust) * fit.synthetic

    rehearsals = [_rehearse(task, usual, real, synthetic, teacher, p, rng) for p in real.parts]
    points = [[(agreement(size, fit), held) for size, fit, held in found] for found in rehearsals]
    shares = [real.weights[real.within(part)].sum() for part in real.parts]
    seen, unseen = np.average(points, axis=0, weights=shares).T
    x, y = seen - seen[TYPICAL].mean(), unseen - unseen[TYPICAL].mean()
    slope = np.clip((x * y).sum() / ((x * x).sum() + 1e-12), *SLOPES)
    offset = unseen[TYPICAL].mean() - slope * seen[TYPICAL].mean()
    error = _standard_error(task, teacher.held_out, real)

    floor = np.average(np.square(teacher.held_out - real.targets).sum(axis=1), weights=real.weights)
    labelled = replace(synthetic, targets=teacher.answers.mean(axis=0))
    return Preparation(
        TrainingSet(task.kind, settings, real, labelled, float(floor)),
        teacher.thresholds[None],
        lambda graph, fit: (min(float(offset + slope * agreement(graph.size, fit)), 1.0), error),
    )


def _rehearse(
    task: Task,
    settings: TrainingSettings,
    real: Rows,
    synthetic: Rows,
    teacher: Teacher,
    part: int,
    rng: Generator,
) -> list[tuple[int, Fit, float]]:
    """Ever smaller networks that know nothing of one part: their sizes, fits and scores on it."""
    labelled = replace(synthetic, targets=teacher.answers[part]).take(synthetic.without(part))
    data = TrainingSet(task.kind, settings, real.take(real.without(part)), labelled, hurried=True)
    test = TrainingSet(task.kind, settings, real.take(real.within(part)))
    student = Student(data, Bounds(np.arange(task.inputs.shape[1])), rng, penalty=1.0)
    graph = student.found(
        new_graph(task, [(20, "tanh"), (10, "tanh")], rng), teacher.thresholds[part]
    )
    found = []
    for size in REHEARSED:
        while graph.size > size:
            smaller = Surgeon(graph, data, rng).prune(max(size, graph.size // 2))
            graph = student.train(smaller, HEALING, penalty=0.5)
        found.append((graph.size, data.fit(graph, 4096), test.fit(graph).real))
    return found


def _without_teacher(
    task: Task, settings: TrainingSettings, real: Rows, rng: Generator
) -> Preparation:
    is_huge = real.count > 2**16
    is_spare = real.folds % (FOLDS if is_huge else FOLDS // 2) == 1
    # A wide table can be memorised, so selection needs rows of its own.
    is_check = (real.folds == 2) & (not is_huge)
    spare = real.take(np.flatnonzero(is_spare)[: 2**14])
    checks = real.take(np.flatnonzero(is_check)) if is_check.any() else None
    real = real.take(np.flatnonzero(~is_spare & ~is_check))
    blocks = spare.blocks()

    def score(graph: Graph, _: Fit) -> tuple[float, float]:
        outputs = answers(graph, blocks, np.arange(len(blocks))).T[: spare.count]
        value = scores.score(scores.metric(task), outputs, spare.targets)
        return value, _standard_error(task, outputs, spare)

    thresholds, width = None, real.inputs.shape[1] + 4 * real.targets.shape[1]
    sample = real.take(np.arange(min(real.count, MOST_CELLS // width, 2**14)))
    if sample.count > 20 * real.targets.shape[1]:
        trees = Trees(task.kind, sample, sample.inputs)
        trees.boosted(rng)
        thresholds = trees.thresholds(None)
    return Preparation(TrainingSet(task.kind, settings, real, checks=checks), thresholds, score)


def _standard_error(task: Task, outputs: Floats, rows: Rows) -> float:
    return scores.standard_error(scores.metric(task), outputs, rows.targets, rows.groups)
