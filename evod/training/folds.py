"""Training on a table: each lane holds out one fold, so cross-validation costs one training."""

import math
from collections.abc import Sequence

import numpy as np

from evod.encodings import Encoding
from evod.tasks.tables import scores
from evod.training.circuit import assemble
from evod.training.course import NO_PROBES, STEPS_PER_CALL, reported
from evod.training.kernel import Circuit, Lesson, Probes, Rule, backpropagate
from evod.training.lanes import EVERY_LANE, WIDTH
from evod.training.saliency import survey
from evod.values.arrays import Floats, Integers
from evod.values.trial import Result, Trial

FOUNDER_STEPS = 4
"""How many times longer a network trains from random weights than from inherited ones."""

MOST_VALIDATED, MOST_SURVEYED = 20_000, 2_000
"""The rows on which a network is scored, and those that guide the breeding from it."""

MEASURE = Rule(0.0, 0.0, backward=False)
DIFFERENTIATE = Rule(0.0, 0.0, cross_entropy=True)


class Folds:
    def __init__(self, encoding: Encoding) -> None:
        self.encoding, self.task = encoding, encoding.task
        self.settings = encoding.settings.training
        task, rows = self.task, len(self.task.inputs)
        assert task.folds is not None
        self._folds = task.folds.astype(np.uint8)
        self._held_out = (1 << task.folds.astype(np.int64)).astype(np.uint16)
        self._seen = ~self._held_out
        self._all_lanes = np.full(rows, EVERY_LANE, np.uint16)
        repeats = 1 if task.repeats is None else task.repeats
        self._epoch = np.repeat(np.arange(rows, dtype=np.uint32), repeats)
        chosen = self._sample(MOST_VALIDATED, np.random.default_rng(0))
        self._validated, self._counts = np.unique(chosen, return_counts=True)
        self._steps = int(self.settings.epochs * 50 * math.sqrt(rows))

    def train(self, trials: Sequence[Trial]) -> list[Result]:
        with np.errstate(all="ignore"):
            return [self._train(trial) for trial in trials]

    def _train(self, trial: Trial) -> Result:
        rng = np.random.default_rng(trial.seed)
        circuit, _ = assemble([self.encoding.develop(trial.genotype)])
        if trial.weights is None:
            steps, rate = FOUNDER_STEPS * self._steps, self.settings.rate
            _randomise(circuit, rng)
        else:
            steps, rate = self._steps, self.settings.rate / (1 << rng.integers(3))
            circuit.weight[:] = trial.weights["lanes"]
        self._teach(circuit, steps, float(rate), rng)
        work = len(circuit.source) * steps * WIDTH

        rows, outputs = self._validated, self.task.targets.shape[1]
        answers = self._trace(circuit, rows, MEASURE, outputs)[:, :, 0]
        targets = self.task.targets[rows]
        misses = (answers - targets).astype(np.float64)
        errors = (misses * misses).sum(axis=1) * self._counts
        tsse = np.bincount(self._folds[rows], errors, WIDTH)
        if not (np.isfinite(tsse).all() and np.isfinite(circuit.weight).all()):
            return Result([None] * WIDTH, work)
        score = scores.score(scores.metric(self.task), answers, targets)

        rows = self._sample(MOST_SURVEYED, rng)
        trace = self._trace(circuit, rows, DIFFERENTIATE, len(circuit.units))
        weights = survey(circuit, self.task.inputs[rows], trace)
        weights["lanes"] = circuit.weight.copy()
        weights["model"] = self._shipped(circuit, rows)
        return Result(reported(tsse.tolist()), work, score=score, weights=weights)

    def _sample(self, most: int, rng: np.random.Generator) -> Integers:
        """An epoch's rows, or as many as `most` of them."""
        epoch = self._epoch
        return epoch if len(epoch) <= most else np.sort(rng.choice(epoch, most, replace=False))

    def _teach(self, circuit: Circuit, steps: int, rate: float, rng: np.random.Generator) -> None:
        """Descend with a rate that falls to 0."""
        decay = 0.1 / len(self.task.inputs)
        for done in range(0, steps, STEPS_PER_CALL):
            count = min(steps - done, STEPS_PER_CALL)
            epochs = np.tile(self._epoch, (-(-count // len(self._epoch)), 1))
            order = rng.permuted(epochs, axis=1).ravel()[:count]
            first, final = rate * (1 - done / steps), rate * (1 - (done + count) / steps)
            rule = Rule(first, final, self.settings.momentum, cross_entropy=True, decay=decay)
            backpropagate(circuit, self._lesson(self._seen, order), rule, NO_PROBES, 0)

    def _trace(self, circuit: Circuit, rows: Integers, rule: Rule, units: int) -> Floats:
        """The last units' outputs and deltas on each row, in the lane that never learnt from it."""
        probes = Probes(
            trace=np.empty((len(rows), units, 2), np.float32), watched=self._folds[rows]
        )
        backpropagate(circuit, self._lesson(self._held_out, rows), rule, probes, 0)
        return probes.trace

    def _shipped(self, circuit: Circuit, rows: Integers) -> Floats:
        """The mean of the lanes, unless they have drifted so far apart that one alone is better."""
        circuit.weight[:, 0] = circuit.weight.mean(axis=1)
        circuit.tsse[:] = 0
        backpropagate(circuit, self._lesson(self._all_lanes, rows), MEASURE, NO_PROBES, len(rows))
        return circuit.weight[:, circuit.tsse.sum(axis=0).argmin()].copy()

    def _lesson(self, lanes: Integers, order: Integers) -> Lesson:
        return Lesson(self.task.inputs, self.task.targets, lanes, order)


def _randomise(circuit: Circuit, rng: np.random.Generator) -> None:
    """LeCun's uniform weights, the same in all lanes so that the lanes can be pooled."""
    fan_in = (circuit.units["last"] - circuit.units["first"]).astype(np.int64)
    reach = np.sqrt(3 / np.repeat(fan_in, fan_in))
    weights = (2 * rng.random(len(reach)) - 1) * reach
    if len(circuit.bounds):
        weights = weights.clip(*circuit.bounds.T)
    circuit.weight[:] = weights[:, None]
