"""How a network is trained on a table: shuffled, jittered rows and a falling rate."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evod.core.arrays import Floats, Integers
from evod.networks.settings import TrainingSettings
from evod.networks.task import Task
from evod.training.compiling import compiled
from evod.training.kernel import UPKEEP, Circuit, Lesson, Probes, Rule, backpropagate

NOISES = 0.0, 0.03, 0.06, 0.1, 0.15, 0.22, 0.3, 0.4, 0.55
"""Standard deviations of the noise that is added to the inputs."""

MUTATION = 0.3
"""The chance that a child's noise is a step away from its parent's."""

PACES = 0.5, 1.0, 1.5
"""A child's rate is one of these times the setting: a low one polishes, a high one explores."""

SHRINKAGE = {"regression": 0.002, "binary": 0.006, "multiclass": 0.024}
"""The L1 penalty, to be divided by the square root of the rows, as for the lasso.

It readies a network for pruning. It does not evolve, since it costs the child and pays only in
the grandchildren, so that selection would wear it away.
"""

STRENGTHS = 0.5, 1.0, 2.0
"""A child's L1 penalty is one of these times the usual one."""

DECAY = 0.1
"""The L2 penalty, to be divided by the rows."""

STEADY_FAN_IN = {"regression": 32, "binary": 128, "multiclass": 128}
"""Beyond this many sources to a unit the rate falls in proportion, or descent would overshoot.
It does so soonest where the error has no bound."""

MOST_UPDATES = 25_000_000
"""Of one lane in one epoch, so that no single trial on a big table takes up the budget."""

BATCH_VALUES = 2**17
"""How many jittered inputs are made at once: few enough to stay in the processor's cache."""


class Hyperparameters(NamedTuple):
    """What differs from one training to the next."""

    noise: int
    """An index into `NOISES`. No one level suits all tables, so it is inherited and evolves."""
    pace: float = 1.0
    strength: float = 1.0


def child_dose(noise: int, rng: Generator) -> Hyperparameters:
    """For a child whose parent was trained with that noise."""
    if rng.random() < MUTATION:
        noise = min(max(noise + int(rng.choice([-1, 1])), 0), len(NOISES) - 1)
    return Hyperparameters(noise, float(rng.choice(PACES)), float(rng.choice(STRENGTHS)))


class SGD:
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

    def founder_doses(self, circuit: Circuit) -> list[Hyperparameters]:
        """Those that a founder tries, the noisiest first."""
        # With many rows to each connection there is little to overfit.
        most = math.sqrt(len(circuit.source) / self._rows)
        return [
            Hyperparameters(level) for level in range(len(NOISES))[::-2] if NOISES[level] <= most
        ]

    def teach(self, circuit: Circuit, steps: int, dose: Hyperparameters, rng: Generator) -> None:
        """Descend, at a rate that falls to 0."""
        fan_in = int((circuit.units["last"] - circuit.units["first"]).max())
        steady = STEADY_FAN_IN[self._task.kind]
        rate = dose.pace * self._settings.rate * steady / max(fan_in, steady)
        rule = Rule(
            rate,
            rate,
            self._settings.momentum,
            cross_entropy=True,
            decay=DECAY / self._rows,
            shrinkage=dose.strength * SHRINKAGE[self._task.kind] / math.sqrt(self._rows),
        )
        task, noise = self._task, self._noise * np.float32(NOISES[dose.noise])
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
