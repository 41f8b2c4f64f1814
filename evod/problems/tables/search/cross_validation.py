"""Training on a table: each lane holds out one fold, so cross-validation costs one training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evod.core.arrays import Doubles, Floats, Integers
from evod.core.trial import Result, State, Trial
from evod.encodings.base import NetworkEncoding
from evod.problems.tables import scores
from evod.problems.tables.search.saliency import saliency, wanted
from evod.problems.tables.search.sgd import SGD, Hyperparameters, child_dose
from evod.training.circuit import assemble
from evod.training.kernel import Circuit, Lesson, Probes, Rule, backpropagate
from evod.training.lanes import EVERY_LANE, WIDTH

FOUNDER_STAGE = 2
"""How many times longer each stage of a founder's training is than a child's training."""

PRACTICE = 0.02
"""The share of its error that a founder may shed in a stage merely by training for longer."""

MOST_VALIDATED, MOST_SURVEYED, MOST_CHECKED = 20_000, 4_000, 2_000
"""The rows that score a network, that guide the breeding from it, and that check its model."""

MEASURE = Rule(0.0, 0.0, backward=False)
DIFFERENTIATE = Rule(0.0, 0.0, cross_entropy=True)


class Stage(NamedTuple):
    """Where some training left a network."""

    lanes: Floats
    noise: int
    answers: Floats
    """For each validated row, from the lane that never learnt from it."""
    tsse: Doubles


class CrossValidation:
    def __init__(self, encoding: NetworkEncoding) -> None:
        self.encoding, self.task = encoding, encoding.task
        assert self.task.folds is not None
        self._folds = self.task.folds.astype(np.uint8)
        self._held_out = np.uint16(1) << self._folds
        self._sgd = SGD(self.task, encoding.settings.training, ~self._held_out)
        chosen = self._sample(MOST_VALIDATED, np.random.default_rng(0))
        self._validated, self._counts = np.unique(chosen, return_counts=True)
        self._targets = self.task.targets[self._validated]

    def evaluate(self, trials: Sequence[Trial]) -> list[Result]:
        with np.errstate(all="ignore"):
            return [self._train(trial) for trial in trials]

    def _train(self, trial: Trial) -> Result:
        rng = np.random.default_rng(trial.seed)
        circuit, _ = assemble([self.encoding.develop(trial.genotype)])
        steps = self._sgd.steps(circuit)
        if trial.state is None:
            steps *= FOUNDER_STAGE
            best, stages = self._found(circuit, steps, rng)
        else:
            circuit.weight[:] = trial.state["lanes"]
            dose = child_dose(trial.state["noise"].item(), rng)
            best, stages = self._stage(circuit, steps, dose, rng), 1
        work = len(circuit.source) * steps * stages * WIDTH
        if not (np.isfinite(best.tsse).all() and np.isfinite(best.lanes).all()):
            return Result([None] * WIDTH, work)

        circuit.weight[:] = best.lanes
        weights = {"lanes": best.lanes, "noise": np.array([best.noise], np.int32)}
        weights |= self._survey(circuit, self._sample(MOST_SURVEYED, rng), rng)
        weights["model"] = self._shipped(circuit, self._sample(MOST_CHECKED, rng))
        score = scores.score(scores.metric(self.task), best.answers, self._targets)
        return Result(best.tsse.tolist(), work, score=score, state=weights)

    def _found(self, circuit: Circuit, steps: int, rng: Generator) -> tuple[Stage, int]:
        """Train from random weights, in stages of less and less noise for as long as that helps.

        Returns the last stage that helped, and how many there were in all.
        """
        _randomise(circuit, rng)
        first, *later = self._sgd.founder_doses(circuit)
        best = self._stage(circuit, steps, first, rng)
        for count, dose in enumerate(later, 2):
            stage = self._stage(circuit, steps, dose, rng)
            if not stage.tsse.sum() < (1 - PRACTICE) * best.tsse.sum():
                return best, count
            best = stage
        return best, 1 + len(later)

    def _stage(self, circuit: Circuit, steps: int, dose: Hyperparameters, rng: Generator) -> Stage:
        self._sgd.teach(circuit, steps, dose, rng)
        rows, task = self._validated, self.task
        lesson = Lesson(task.inputs, task.targets, self._held_out, rows)
        answers, _ = _trace(circuit, lesson, MEASURE, self._folds[rows], task.targets.shape[1])
        misses = (answers - self._targets).astype(np.float64)
        errors = (misses * misses).sum(axis=1) * self._counts
        tsse = np.bincount(self._folds[rows], errors, WIDTH).astype(np.float64)
        return Stage(circuit.weight.copy(), dose.noise, answers, tsse)

    def _survey(self, circuit: Circuit, rows: Integers, rng: Generator) -> State:
        """What breeding needs to know: which links to cut, and which to add."""
        lesson, folds = self._excerpt(rows, self._held_out[rows]), self._folds[rows]
        outputs, deltas = _trace(circuit, lesson, DIFFERENTIATE, folds, len(circuit.units))
        values = np.hstack([np.ones((len(rows), 1), np.float32), lesson.inputs, outputs])
        lesson = lesson._replace(targets=lesson.targets[rng.permutation(len(rows))])
        _, random_deltas = _trace(circuit, lesson, DIFFERENTIATE, folds, len(circuit.units))
        return {
            "wanted": wanted(circuit, values, np.ascontiguousarray(deltas)),
            "saliency": saliency(circuit, values, random_deltas),
        }

    def _shipped(self, circuit: Circuit, rows: Integers) -> Floats:
        """The mean of the lanes, unless they have drifted so far apart that one alone is better.

        The mean takes the place of the first lane, so that one pass compares them all.
        """
        circuit.weight[:, 0] = circuit.weight.mean(axis=1)
        circuit.tsse[:] = 0
        lesson = self._excerpt(rows, np.full(len(rows), EVERY_LANE, np.uint16))
        backpropagate(circuit, lesson, MEASURE, Probes(), len(rows))
        return circuit.weight[:, circuit.tsse.sum(axis=0).argmin()].copy()

    def _sample(self, most: int, rng: Generator) -> Integers:
        rows = self._sgd.presented
        return rows if len(rows) <= most else rng.choice(rows, most, replace=False)

    def _excerpt(self, rows: Integers, lanes: Integers) -> Lesson:
        order = np.arange(len(rows), dtype=np.uint32)
        return Lesson(self.task.inputs[rows], self.task.targets[rows], lanes, order)


def _trace(
    circuit: Circuit, lesson: Lesson, rule: Rule, lanes: Integers, units: int
) -> tuple[Floats, Floats]:
    """The outputs and the deltas of the last units, `[step, unit]`, in one lane for each step."""
    trace = np.empty((len(lanes), units, 2), np.float32)
    backpropagate(circuit, lesson, rule, Probes(trace=trace, watched=lanes), 0)
    return trace[:, :, 0], trace[:, :, 1]


def _randomise(circuit: Circuit, rng: Generator) -> None:
    """LeCun's uniform weights, the same in all lanes so that the lanes can be pooled."""
    fan_in = (circuit.units["last"] - circuit.units["first"]).astype(np.intp)
    reach = np.sqrt(3 / np.repeat(fan_in, fan_in))
    circuit.weight[:] = ((2 * rng.random(len(reach)) - 1) * reach)[:, None]
