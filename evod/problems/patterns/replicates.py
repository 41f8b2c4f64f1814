"""Training from random weights on one of the papers' tasks."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from evod.core.arrays import Floats, Integers
from evod.core.trial import Result, Trial, derive_seed
from evod.encodings.base import NetworkEncoding
from evod.networks.network import Network
from evod.training.circuit import lane_tsse
from evod.training.kernel import Circuit, Lesson, Probes, Rule, backpropagate
from evod.training.lane_packing import Cohort, cohorts, start
from evod.training.lanes import EVERY_LANE, WIDTH

STEPS_PER_CALL = 2**18
"""Bounds the memory that the order of the patterns takes."""

IN_STEP_NETWORKS, IN_STEP_CONNECTIONS = 16, 256
"""As many as hide the processor's latency, and still fit its first-level cache."""

NO_PROBES = Probes()

Item = TypeVar("Item")


def reported(tsse: Sequence[float]) -> list[float | None]:
    return [value if value < math.inf else None for value in tsse]


class Replicates:
    def __init__(self, encoding: NetworkEncoding) -> None:
        self.encoding, self.task = encoding, encoding.task
        self.settings = settings = encoding.settings.training
        self.rows = len(self.task.inputs)
        self._rule = Rule(settings.rate, settings.momentum, settings.derivative_offset)
        longest = max(settings.epochs, encoding.settings.growth.epochs)
        self._epochs_per_call = max(1, min(STEPS_PER_CALL // self.rows, longest))
        self._in_order = np.tile(np.arange(self.rows, dtype=np.uint32), self._epochs_per_call)
        self._all_rows = np.full(self.rows, EVERY_LANE, np.uint16)
        self._same_lessons = not (settings.shuffle or settings.held_out)
        # A zero weight hides only finite values, and at a wild rate they may overflow.
        self._overlays = self._same_lessons and settings.rate <= 100

    def evaluate(self, trials: Sequence[Trial]) -> list[Result]:
        networks = [self.encoding.develop(trial.genotype) for trial in trials]
        pending = [
            cohort for pair in zip(trials, networks, strict=True) for cohort in cohorts(*pair)
        ]
        tsse: list[float] = []
        for groups in self._in_step(self._side_by_side(pending)):
            tsse += self._train(groups)[1]
        results, first = [], 0
        for trial, network in zip(trials, networks, strict=True):
            work = network.connections * self.rows * self.settings.epochs * trial.replicates
            results.append(Result(reported(tsse[first : first + trial.replicates]), work))
            first += trial.replicates
        return results

    def best_replicate(self, trial: Trial) -> tuple[Network, Floats]:
        """The trained network, and the weights of the best of the first sixteen replicates."""
        cohort = cohorts(trial, self.encoding.develop(trial.genotype))[0]
        circuit, tsse = self._train([[cohort]])
        return cohort.network, best_lane(circuit, tsse)

    def _side_by_side(self, pending: list[Cohort]) -> Iterator[list[Cohort]]:
        """Groups of cohorts that share one vector's lanes."""

        def lanes(cohort: Cohort) -> int:
            shares = cohort.size < WIDTH and not any(unit.bounds for unit in cohort.network.units)
            return cohort.size if shares else WIDTH

        return _fill(pending, lanes, WIDTH, WIDTH if self._overlays else 1)

    def _in_step(self, groups: Iterable[list[Cohort]]) -> Iterator[list[list[Cohort]]]:
        """Groups of those that share one circuit."""
        most = IN_STEP_NETWORKS if self._same_lessons else 1
        return _fill(groups, lambda group: group[0].network.connections, IN_STEP_CONNECTIONS, most)

    def _train(self, groups: list[list[Cohort]]) -> tuple[Circuit, list[float]]:
        circuit, spans = start(groups)
        first = groups[0][0]
        self.teach(circuit, self.settings.epochs, self.seen_by(first), first.seed)
        tsse: list[float] = []
        for group, span in zip(groups, spans, strict=True):
            tsse += lane_tsse(circuit, span).tolist()[: sum([cohort.size for cohort in group])]
        return circuit, tsse

    def seen_by(self, cohort: Cohort) -> Integers:
        """For each pattern, the lanes that learn from it. Each lane holds out its own few."""
        if not self.settings.held_out:
            return self._all_rows
        held = min(max(round(self.settings.held_out * self.rows), 1), self.rows - 1)
        seen = np.tile(np.arange(self.rows) >= held, (WIDTH, 1))
        seen = np.random.default_rng(derive_seed(cohort.seed, "held")).permuted(seen, axis=1)
        return np.asarray((1 << np.arange(WIDTH)) @ seen, np.uint16)

    def teach(
        self, circuit: Circuit, epochs: int, seen: Integers, seed: int, probes: Probes = NO_PROBES
    ) -> None:
        """Train, and leave in the circuit the last epoch's TSSE, or else the held-out TSSE."""
        inputs, targets, held_out = self.task.inputs, self.task.targets, self.settings.held_out
        for done in range(0, epochs, self._epochs_per_call):
            order = self._in_order[: min(epochs - done, self._epochs_per_call) * self.rows]
            if self.settings.shuffle:
                rng = np.random.default_rng(derive_seed(seed, "order", done))
                order = rng.permuted(order.reshape(-1, self.rows), axis=1).ravel()
            counts = done + self._epochs_per_call >= epochs and not held_out
            lesson = Lesson(inputs, targets, seen, order)
            backpropagate(circuit, lesson, self._rule, probes, self.rows if counts else 0)
        if held_out:
            lesson = Lesson(inputs, targets, ~seen, self._in_order[: self.rows])
            backpropagate(circuit, lesson, Rule(0.0, learns=False), NO_PROBES, self.rows)


def best_lane(circuit: Circuit, tsse: Sequence[float]) -> Floats:
    return circuit.weight[:, np.argmin(np.nan_to_num(tsse, nan=math.inf))].copy()


def _fill(
    items: Iterable[Item], size: Callable[[Item], int], room: int, most: int
) -> Iterator[list[Item]]:
    """The items in order, in lists of at most `most` that fit `room`, or else of one."""
    group: list[Item] = []
    used = 0
    for item in items:
        needed = size(item)
        if group and (len(group) == most or used + needed > room):
            yield group
            group, used = [], 0
        group.append(item)
        used += needed
    yield group
