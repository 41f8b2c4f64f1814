"""What a network learns from and is judged by: real rows, and the teacher's synthetic ones."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evod.core.arrays import Doubles, Floats, Integers
from evod.networks.settings import TrainingSettings
from evod.networks.task import FOLDS, Kind
from evod.problems.tables.search.graphs import fan_in
from evod.problems.tables.search.rows import Rows
from evod.training.compiling import compiled
from evod.training.lanes import WIDTH, zeros
from evod.training.minibatch import BLOCKS, Graph, Rule, answers, descend, trace

ROWS_PER_LINK, MOST_WORTH = 30, 7000
"""The teacher counts as that many real rows for each link of a network, up to a limit. So a small
network learns mostly from the real rows, and one that could memorise them from the teacher."""

JUDGED_SIZE = 300
"""All networks are judged by the mixture for this size, so that their losses compare."""

CHECKS = 0.75
"""The share of the loss that rows kept from training have, where there are any."""

MOST_STEPS = 2_000_000
"""Batches times connections in an epoch, so that no single large network takes up the budget."""

PENALTY = {"regression": 0.002, "binary": 0.004, "multiclass": 0.004}
"""The L1 penalty, to be divided by the square root of the rows, as for the lasso."""

STEADY_FAN_IN = 12
"""Beyond this many sources a unit's rate falls, since Adam moves all of its weights at once."""

MOST_JUDGED = 2**14
"""Of each kind of row."""


class Fit(NamedTuple):
    losses: Doubles
    """For each fold, its part of the squared error, scaled so that their mean is a row's."""
    real: float
    """The score on the real rows."""
    synthetic: float
    """The score that the teacher expects on the synthetic rows."""

    @property
    def loss(self) -> float:
        return float(self.losses.mean())


class TrainingSet:
    def __init__(
        self,
        kind: Kind,
        settings: TrainingSettings,
        real: Rows,
        synthetic: Rows | None = None,
        floor: float = 0.0,
        hurried: bool = False,
        checks: Rows | None = None,
    ) -> None:
        """`floor` is the teacher's own loss on new rows, which a perfect copy of it would have.

        A `hurried` one is one of the many that come before the first trial. Where there is no
        teacher, `checks` are real rows that take the synthetic ones' place in the loss alone.
        """
        self._most_steps = MOST_STEPS / 8 if hurried else MOST_STEPS
        root = math.isqrt(real.count)
        self._epoch = min(140 + 2 * root if hurried else 380 + root, 10 + real.count)
        self.kind, self.count, self._settings = kind, real.count, settings
        self._floor, self.presented = floor, float(real.weights.sum())
        parts = [rows for rows in (real, synthetic, checks) if rows is not None]
        packed = [rows.blocks() for rows in parts]
        self.blocks = zeros(sum(map(len, packed)), packed[0].shape[1])
        np.concatenate(packed, out=self.blocks)
        self._real, self._synthetic = len(packed[0]), len(packed[1]) if synthetic else 0
        self._judged_share = 1 - CHECKS if checks else self.share(JUDGED_SIZE)
        self._folds = [rows.folds[:MOST_JUDGED].astype(np.uint8) for rows in parts]
        self.work = 0
        """Connection updates so far."""

    def train(
        self,
        graph: Graph,
        length: float,
        rng: Generator,
        pace: float = 1.0,
        penalty: float = 1.0,
        noise: float = 0.0,
        limits: Floats | None = None,
    ) -> Graph:
        """Train for `length` times the epochs, with the rate and the penalty likewise scaled."""
        epoch = min(self._epoch, self._most_steps / (graph.size + 1))
        steps, sources = int(length * self._settings.epochs * epoch), fan_in(graph)[graph.unit]
        # A heavy weight needs longer steps to move at all. A threshold is free to be steep.
        size = np.maximum(np.abs(graph.weight), 1) / np.maximum(sources / STEADY_FAN_IN, 1)
        is_free = (graph.source == 0) | ((sources <= 2) & (graph.unit < graph.first_output))
        penalties = ~is_free * (penalty * PENALTY[self.kind] / math.sqrt(self.count))
        order = self._sample(graph, max(steps, 1) * BLOCKS, rng)
        self.work += graph.size * len(order) * WIDTH
        rates = pace * self._settings.rate * np.sqrt(size)
        rule = Rule(rates, penalties, self._settings.momentum, noise, limits)
        return descend(graph, self.blocks, order, rule)

    def trace(self, graph: Graph, rows: int, rng: Generator, probe: bool) -> tuple[Floats, Floats]:
        return trace(graph, self.blocks, self._sample(graph, rows // WIDTH, rng), probe)

    def fit(self, graph: Graph, most: int = MOST_JUDGED) -> Fit:
        """On up to that many rows of each kind."""
        shares = self._judged_share, 1 - self._judged_share
        losses, scores = np.full(FOLDS, shares[1] * self._floor), []
        for share, first, folds in zip(shares, (0, self._real), self._folds, strict=False):
            order = np.arange(first, first - (-len(folds[:most]) // WIDTH))
            outputs = answers(graph, self.blocks, order)
            errors, merit = _judge(outputs, self.blocks[first:], folds[:most])
            losses += share * FOLDS * errors
            scores.append(1 - errors.sum() if self.kind == "regression" else merit)
        return Fit(losses, float(scores[0]), float(scores[-1]))

    def share(self, size: int) -> float:
        """The real rows' share of the batches of a network of that size."""
        worth = min(ROWS_PER_LINK * size, MOST_WORTH) if self._synthetic else 0
        return self.count / (self.count + worth)

    def _sample(self, graph: Graph, count: int, rng: Generator) -> Integers:
        start = int(rng.random() * 2**31)
        return _mix(self._real, self._synthetic, self.share(graph.size), count, start)


@compiled
def _mix(real: int, synthetic: int, share: float, count: int, start: int) -> Integers:
    """Blocks of the two kinds, evenly mixed. The rows are shuffled, so each kind goes round."""
    order, owed = np.empty(count, np.uint32), 0.5
    one, other = start % real, start % max(synthetic, 1)
    for n in range(count):
        owed += share
        if owed >= 1:
            order[n], one, owed = one, (one + 1) * (one + 1 < real), owed - 1
        else:
            order[n], other = real + other, (other + 1) * (other + 1 < synthetic)
    return order


@compiled
def _judge(outputs: Floats, blocks: Floats, folds: Integers) -> tuple[Doubles, float]:
    """Each fold's part of the mean squared error, and the mean target of the class named."""
    errors, merit, total = np.zeros(FOLDS), 0.0, 0.0
    first = blocks.shape[1] - len(outputs) - 1
    for row in range(len(folds)):
        block, lane, error, named = row // WIDTH, row % WIDTH, 0.0, 0
        for k in range(len(outputs)):
            miss = outputs[k, row] - blocks[block, first + k, lane]
            error += miss * miss
            named = k if outputs[k, row] > outputs[named, row] else named
        weight, target = blocks[block, -1, lane], blocks[block, first + named, lane]
        errors[folds[row]] += weight * error
        merit += weight * (1 - target if len(outputs) == 1 and outputs[0, row] <= 0.5 else target)
        total += weight
    return errors / total, merit / total
