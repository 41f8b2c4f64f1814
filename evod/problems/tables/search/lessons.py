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
from evod.training.lanes import WIDTH, zeros
from evod.training.minibatch import BLOCKS, Graph, Rule, answers, descend, trace

ROWS_PER_LINK, MOST_WORTH = 30, 7000
"""The teacher counts as that many real rows for each link of a network, up to a limit. So a small
network learns mostly from the real rows, and one that could memorise them from the teacher."""

JUDGED_SIZE = 300
"""All networks are judged by the mixture for this size, so that their losses compare."""

MOST_STEPS = 800_000
"""Batches times connections in an epoch, so that no single large network takes up the budget."""

PENALTY = {"regression": 0.002, "binary": 0.004, "multiclass": 0.004}
"""The L1 penalty, to be divided by the square root of the rows, as for the lasso."""

STEADY_FAN_IN = 12
"""Beyond this many sources a unit's rate falls, since Adam moves all of its weights at once."""

MOST_JUDGED = 1024
"""Blocks of each kind of row."""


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


class Lesson:
    def __init__(
        self,
        kind: Kind,
        settings: TrainingSettings,
        real: Rows,
        synthetic: Rows | None = None,
        floor: float = 0.0,
    ) -> None:
        """`floor` is the teacher's own loss on new rows, which a perfect copy of it would have."""
        self.kind, self.count, self._settings = kind, real.count, settings
        self._floor, self.presented = floor, float(real.weights.sum())
        parts = [real] if synthetic is None else [real, synthetic]
        packed = [rows.blocks() for rows in parts]
        self.blocks = zeros(sum(map(len, packed)), packed[0].shape[1])
        np.concatenate(packed, out=self.blocks)
        self._real, self._synthetic = np.split(np.arange(len(self.blocks)), [len(packed[0])])
        self._judged = []
        for rows, blocks in zip(parts, (self._real, self._synthetic), strict=False):
            rows = rows.take(np.arange(min(rows.count, MOST_JUDGED * WIDTH)))
            weights = rows.weights / rows.weights.sum()
            self._judged.append((blocks[:MOST_JUDGED], rows.targets.T.copy(), weights, rows.folds))
        _, targets, weights, _ = self._judged[0]
        misses = targets - (targets * weights).sum(axis=1, keepdims=True)
        self.guessing = float((misses * misses * weights).sum())
        """The loss of always giving the mean answer."""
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
        epoch = min(
            100 + 2 * math.isqrt(self.count), 10 + self.count, MOST_STEPS / (graph.size + 1)
        )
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

    def fit(self, graph: Graph) -> Fit:
        shares = self.share(JUDGED_SIZE), 1 - self.share(JUDGED_SIZE)
        losses, scores = np.full(FOLDS, shares[1] * self._floor), []
        for share, (blocks, targets, weights, folds) in zip(shares, self._judged, strict=False):
            outputs = answers(graph, self.blocks, blocks)[:, : len(folds)]
            errors = ((outputs - targets) ** 2).sum(axis=0)
            losses += share * FOLDS * np.bincount(folds, errors * weights, FOLDS)
            if self.kind == "regression":
                merits = 1 - errors
            elif self.kind == "binary":
                merits = np.where(outputs[0] > 0.5, targets[0], 1 - targets[0])
            else:
                merits = targets[outputs.argmax(axis=0), np.arange(len(folds))]
            scores.append(float((merits * weights).sum(dtype=np.float64)))
        return Fit(losses, scores[0], scores[-1])

    def share(self, size: int) -> float:
        """The real rows' share of the batches of a network of that size."""
        worth = min(ROWS_PER_LINK * size, MOST_WORTH) if len(self._synthetic) else 0
        return self.count / (self.count + worth)

    def _sample(self, graph: Graph, count: int, rng: Generator) -> Integers:
        """That many blocks: each kind in a shuffled round, and the kinds evenly mixed."""
        is_real = np.diff((np.arange(count + 1) * self.share(graph.size)).astype(np.intp)) > 0
        order = np.empty(count, np.uint32)
        for blocks, places in (self._real, is_real), (self._synthetic, ~is_real):
            if needed := np.count_nonzero(places):
                drawn = rng.choice(blocks, min(needed, len(blocks)), replace=False)
                order[places] = drawn.take(np.arange(needed) % len(drawn))
        return order
