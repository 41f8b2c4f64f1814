"""Training from random weights on one of the papers' tasks."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evod.encodings import Encoding
from evod.training.circuit import Span, assemble, lane_tsse, randomise
from evod.training.kernel import Circuit, Lesson, Probes, Rule, backpropagate
from evod.training.lanes import EVERY_LANE, WIDTH
from evod.values.arrays import Floats, Integers
from evod.values.network import Network
from evod.values.trial import Result, Trial, derive_seed

STEPS_PER_CALL = 2**18
"""Bounds the memory that the order of the patterns takes."""

IN_STEP_NETWORKS, IN_STEP_CONNECTIONS = 8, 256
"""As many as hide the processor's latency, and still fit its first-level cache."""

NO_PROBES = Probes()


class Cohort(NamedTuple):
    """Up to sixteen of a trial's replicates, one in each lane."""

    network: Network
    seed: int
    size: int


def cohorts(trial: Trial, network: Network) -> list[Cohort]:
    return [
        Cohort(network, derive_seed(trial.seed, first), min(WIDTH, trial.replicates - first))
        for first in range(0, trial.replicates, WIDTH)
    ]


def reported(tsse: Sequence[float]) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in tsse]


class Course:
    def __init__(self, encoding: Encoding) -> None:
        self.encoding, self.task = encoding, encoding.task
        self.settings = settings = encoding.settings.training
        self.rows = len(self.task.inputs)
        self._rule = Rule(
            settings.rate, settings.rate, settings.momentum, settings.derivative_offset
        )
        longest = max(settings.epochs, encoding.settings.growth.epochs)
        self._epochs_per_call = max(1, min(STEPS_PER_CALL // self.rows, longest))
        self._in_order = np.tile(np.arange(self.rows, dtype=np.uint32), self._epochs_per_call)
        self._all_rows = np.full(self.rows, EVERY_LANE, np.uint16)

    def train(self, trials: Sequence[Trial]) -> list[Result]:
        networks = [self.encoding.develop(trial.genotype) for trial in trials]
        pending = [
            cohort for pair in zip(trials, networks, strict=True) for cohort in cohorts(*pair)
        ]
        tsse = [value for group in self._in_step(pending) for value in self._train(group)[1]]
        results, first = [], 0
        for trial, network in zip(trials, networks, strict=True):
            work = network.connections * self.rows * self.settings.epochs * trial.replicates
            results.append(Result(reported(tsse[first : first + trial.replicates]), work))
            first += trial.replicates
        return results

    def best_replicate(self, trial: Trial) -> tuple[Network, Floats]:
        """The trained network, and the weights of the best of the first sixteen replicates."""
        cohort = cohorts(trial, self.encoding.develop(trial.genotype))[0]
        circuit, tsse = self._train([cohort])
        return cohort.network, best_lane(circuit, tsse)

    def _in_step(self, pending: list[Cohort]) -> Iterator[list[Cohort]]:
        """Cohorts can share a circuit if they see the same patterns in the same order."""
        most = 1 if self.settings.shuffle or self.settings.held_out else IN_STEP_NETWORKS
        group: list[Cohort] = []
        connections = 0
        for cohort in pending:
            size = cohort.network.connections
            if group and (len(group) == most or connections + size > IN_STEP_CONNECTIONS):
                yield group
                group, connections = [], 0
            group.append(cohort)
            connections += size
        yield group

    def _train(self, group: list[Cohort]) -> tuple[Circuit, list[float]]:
        circuit, spans = start(group)
        self.teach(circuit, self.settings.epochs, self.seen_by(group[0]), group[0].seed)
        tsse: list[float] = []
        for cohort, span in zip(group, spans, strict=True):
            tsse += lane_tsse(circuit, span)[: cohort.size].tolist()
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
            backpropagate(circuit, lesson, Rule(0.0, 0.0, backward=False), NO_PROBES, self.rows)


def start(group: Sequence[Cohort]) -> tuple[Circuit, list[Span]]:
    """The cohorts' circuit, with their random first weights."""
    circuit, spans = assemble([cohort.network for cohort in group])
    for cohort, (mine, _) in zip(group, spans, strict=True):
        randomise(circuit.weight[mine], circuit.bounds[mine], np.uint64(cohort.seed))
    return circuit, spans


def best_lane(circuit: Circuit, tsse: Sequence[float]) -> Floats:
    return circuit.weight[:, np.argmin(np.nan_to_num(tsse, nan=math.inf))].copy()
