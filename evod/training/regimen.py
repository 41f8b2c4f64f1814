"""How a network is trained on a table: shuffled, jittered rows and a falling rate."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evod.training.compiling import compiled
from evod.training.kernel import UPKEEP, Circuit, Lesson, Probes, Rule, backpropagate
from evod.values.arrays import Floats, Integers
from evod.values.settings import TrainingSettings
from evod.values.task import Task

NOISES = 0.0, 0.03, 0.06, 0.1, 0.15, 0.22, 0.3, 0.4, 0.55
"""Standard deviations of the noise that is added to the inputs."""

SHRINKAGES = 0.04, 0.08, 0.17, 0.35, 0.7, 1.4, 2.8
DECAY = 0.1
"""L1 penalties and the L2 penalty, each for the whole table rather than for a row."""

MUTATION = 0.3
"""The chance that each part of a child's restraint is a step away from its parent's."""

STEADY_FAN_IN = 32
"""Beyond this many sources to a unit the rate falls in proportion, or descent would overshoot."""

MOST_UPDATES = 25_000_000
"""Of one lane in one epoch, so that no single trial on a big table takes up the budget."""

BATCH_VALUES = 2**17
"""How many jittered inputs are made at once: few enough to stay in the processor's cache."""


class Restraint(NamedTuple):
    """What holds a network back from overfitting. No one setting suits all tables, so it is
    inherited and evolves."""

    noise: int
    """An index into `NOISES`, as `shrinkage` is into `SHRINKAGES`."""
    shrinkage: int = 3

    def mutated(self, rng: Generator) -> "Restraint":
        steps = rng.choice([-1, 0, 1], 2, p=[MUTATION / 2, 1 - MUTATION, MUTATION / 2])
        return Restraint(*np.clip(steps + self, 0, [len(NOISES) - 1, len(SHRINKAGES) - 1]).tolist())


class Regimen:
    def __init__(self, task: Task, settings: TrainingSettings, seen: Integers) -> None:
        """`seen` has, for each row, a bit for each lane that learns from it."""
        self._task, self._settings, self._seen = task, settings, seen
        self._rows, width = task.inputs.shape
        repeats = 1 if task.repeats is None else task.repeats
        self.presented = np.repeat(np.arange(self._rows, dtype=np.uint32), repeats)
        """Each row, as often as its class needs."""
        self._batch = UPKEEP * max(BATCH_VALUES // (width + 1) // UPKEEP, 1)
        uniform = np.random.default_rng(0).random(2**14 + width, np.float32)
        self._noise = (2 * uniform - 1) * np.float32(math.sqrt(3))

    def steps(self, circuit: Circuit) -> int:
        """The rows presented to a child. A big table needs more of them, but far fewer passes."""
        epoch = min(1200 + 40 * math.isqrt(self._rows), MOST_UPDATES // (len(circuit.source) + 1))
        return self._settings.epochs * epoch

    def teach(
        self, circuit: Circuit, steps: int, pace: float, restraint: Restraint, rng: Generator
    ) -> None:
        """Descend, at a rate that starts from `pace` times the usual one and falls to 0."""
        fan_in = int((circuit.units["last"] - circuit.units["first"]).max())
        rate = pace * self._settings.rate * STEADY_FAN_IN / max(fan_in, STEADY_FAN_IN)
        rule = Rule(
            rate,
            rate,
            self._settings.momentum,
            cross_entropy=True,
            decay=DECAY / self._rows,
            shrinkage=SHRINKAGES[restraint.shrinkage] / self._rows,
        )
        task, noise = self._task, self._noise * np.float32(NOISES[restraint.noise])
        for rows in self._batches(steps, rng):
            rule = rule._replace(
                rate=rule.final_rate, final_rate=rule.final_rate - rate * len(rows) / steps
            )
            starts = rng.integers(len(noise) - task.inputs.shape[1], size=len(rows))
            inputs = _jittered(task.inputs, rows, circuit.used, noise, starts)
            order = np.arange(len(rows), dtype=np.uint32)
            lesson = Lesson(inputs, task.targets.take(rows, axis=0), self._seen.take(rows), order)
            backpropagate(circuit, lesson, rule, Probes(), 0)

    def _batches(self, steps: int, rng: Generator) -> Iterator[Integers]:
        """That many rows in all, from one shuffled pass after another."""
        pending = self.presented[:0]
        for done in range(0, steps, self._batch):
            count = min(steps - done, self._batch)
            if len(pending) < count:
                passes = np.tile(self.presented, (count // len(self.presented) + 1, 1))
                pending = np.concatenate([pending, rng.permuted(passes, axis=1).ravel()])
            yield pending[:count]
            pending = pending[count:]


@compiled
def _jittered(
    inputs: Floats, rows: Integers, used: Integers, noise: Floats, starts: Integers
) -> Floats:
    """Each of `rows` plus a stretch of `noise`. Only the `used` columns are filled in."""
    batch = np.empty((len(rows), inputs.shape[1]), np.float32)
    for step in range(len(rows)):
        row, start = rows[step], np.uint32(starts[step])
        for column in used:
            batch[step, column] = inputs[row, column] + noise[start + column]
    return batch
