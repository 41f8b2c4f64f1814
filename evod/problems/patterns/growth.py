"""Growth during training (Boers et al. 1995).

A module that is too small for its job keeps changing its weights. After each stage of training,
the module with the highest such *computational deficiency* gains a unit. A trial's replicates share
one topology, so their deficiencies are pooled.
"""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from evod.core.arrays import Doubles, Floats, Integers
from evod.core.trial import GrowthStep, Result, Trial, derive_seed
from evod.encodings.architecture import HIDDEN, MOST_UNITS, Architectural, Architecture, Block
from evod.encodings.modular import Modular
from evod.networks.network import Network
from evod.problems.patterns.candidates import adopt_best_candidate
from evod.problems.patterns.replicates import Replicates, best_lane, reported
from evod.training import lanes
from evod.training.circuit import lane_tsse
from evod.training.kernel import Circuit, Probes
from evod.training.lane_packing import Cohort, cohorts, start


class GrowingReplicates(Replicates):
    encoding: Architectural

    def evaluate(self, trials: Sequence[Trial]) -> list[Result]:
        return [self._grow(trial)[0] for trial in trials]

    def best_replicate(self, trial: Trial) -> tuple[Network, Floats]:
        return self._grow(trial)[1:]

    def _grow(self, trial: Trial) -> tuple[Result, Network, Floats]:
        settings = self.encoding.settings.growth
        architecture = self.encoding.architecture(trial.genotype)
        network = architecture.network(self.task)
        group = cohorts(trial, network)
        circuits = [start([[cohort]]) for cohort in group]
        path: list[GrowthStep] = []
        module, work = None, 0
        while True:
            tsse: list[float] = []
            unrest = np.zeros(network.connections)
            for cohort, (circuit, (span,)) in zip(group, circuits, strict=True):
                unrest += self._stage(circuit, cohort, len(path))
                tsse += lane_tsse(circuit, span)[: cohort.size].tolist()
            work += network.connections * self.rows * settings.epochs * trial.replicates
            (mean,) = reported([fmean(tsse)])
            number = module.number if module else None
            path.append(GrowthStep(number, architecture.module_sizes(), network.connections, mean))

            module = self._most_deficient(architecture, _links(circuits[0][0]), unrest)
            if (
                module is None
                or mean is None
                or mean < settings.until
                or len(path) > settings.steps
            ):
                weights = best_lane(circuits[0][0], tsse[: group[0].size])
                acquired = self._acquired(trial.genotype, path)
                result = Result(reported(tsse), work, tuple(path), acquired=acquired)
                return result, network, weights

            sizes = architecture.sizes | {module: architecture.sizes[module] + 1}
            architecture = architecture._replace(sizes=sizes)
            network, unit = architecture.network(self.task), architecture.units()[module][-1]
            for index, cohort in enumerate(group):
                seed = derive_seed(cohort.seed, "unit", len(path))
                old, _ = circuits[index]
                circuits[index] = start([[Cohort(network, seed, cohort.size)]])
                updates = self._insert(old, circuits[index][0], unit, self.seen_by(cohort), seed)
                work += updates * cohort.size

    def _acquired(self, genotype: str, path: Sequence[GrowthStep]) -> str | None:
        """Under Lamarckian inheritance, the genotype of what it grew into."""
        if self.encoding.settings.search.inheritance != "lamarckian" or len(path) == 1:
            return None
        assert isinstance(self.encoding, Modular)
        return self.encoding.write_back(genotype, path[-1].sizes)

    def _stage(self, circuit: Circuit, cohort: Cohort, stage: int) -> Doubles:
        """Train for one stage. Returns how restless each connection was."""
        settings = self.encoding.settings.growth
        probes = Probes(lanes.zeros(len(circuit.source)), settings.deficiency == "signs")
        seed = derive_seed(cohort.seed, "stage", stage)
        self.teach(circuit, settings.epochs, self.seen_by(cohort), seed, probes)
        return np.asarray(probes.unrest[:, : cohort.size].sum(axis=1, dtype=np.float64))

    def _most_deficient(
        self, architecture: Architecture, links: tuple[Integers, Integers], unrest: Doubles
    ) -> Block | None:
        sources, destinations = links
        ends = sources if self.encoding.settings.growth.deficiency == "outgoing" else destinations
        # For each unit of the module: in total, the bigger module would take every new unit.
        deficiency = {
            module: unrest[(ends >= units.start) & (ends < units.stop)].sum() / len(units)
            for module, units in architecture.units().items()
            if module.layer == HIDDEN and len(units) < MOST_UNITS
        }
        return max(deficiency, key=deficiency.__getitem__, default=None)

    def _insert(self, old: Circuit, new: Circuit, unit: int, seen: Integers, seed: int) -> int:
        """Carry the weights over to a circuit that has one more unit. Returns the work done."""
        sources, destinations = _links(new)
        incoming, outgoing = destinations == unit, sources == unit
        new.weight[~(incoming | outgoing)] = old.weight
        if (candidates := self.encoding.settings.growth.candidates) == 1:
            return 0
        ends = sources[incoming], destinations[outgoing] - 1  # As the old circuit numbers them.
        new.weight[incoming], signs, work = adopt_best_candidate(
            old, self.task, seen, *ends, candidates, seed
        )
        new.weight[outgoing] = np.copysign(new.weight[outgoing], signs)
        return work


def _links(circuit: Circuit) -> tuple[Integers, Integers]:
    """`Network.links` as an array of sources and one of destinations."""
    units = circuit.units
    destinations = np.repeat(units["slot"], units["last"] - units["first"])
    return circuit.source.astype(np.int64) - 1, destinations.astype(np.int64) - 1
