"""The genetic algorithm of Miller, Todd and Hegde (1989), as GENESIS runs it.

Select, mutate, cross, keep the elite, and evaluate everybody again. Each place in a generation is
a new individual, even an unchanged copy, so that no evaluation carries over.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from random import Random

from evod.core.encoding import Genetic
from evod.core.problem import BaseProblem
from evod.core.trial import Change, Child, Individual, SearchState, Trial
from evod.search.base import Algorithm
from evod.search.island import Island

SCALING_WINDOW = 5
"""Fitness is measured from the worst loss of this many generations."""


def universal_sample(weights: Sequence[float], rng: Random) -> list[int]:
    """As many indexes as weights, each within one of its expected count (Baker's sampling)."""
    edges = list(accumulate(weights if any(weights) else [1.0] * len(weights)))
    spacing, start = edges[-1] / len(edges), rng.random()
    last = len(edges) - 1
    return [bisect_right(edges, (start + n) * spacing, hi=last) for n in range(len(edges))]


def _loss(member: Individual) -> float | None:
    return None if member.diverged else member.loss


class Generational(Algorithm):
    def __init__(self, problem: BaseProblem, state: SearchState) -> None:
        super().__init__(problem, state)
        self._by_birth = {member.born_trial: member for member in self.living()}

    def reads(self) -> set[str]:
        return super().reads() | {*self.encoding.breeding_reads}

    def ask(self) -> list[Trial]:
        if self.state.waiting:
            return []
        rng, parents = self._rng(), self.islands[0].ranking.members
        if parents:
            children = self._reproduce(parents, rng)
        else:
            children = [self._founder(rng, n) for n in range(self.settings.population)]
        return [self._plan(child) for child in children]

    def _reproduce(self, parents: list[Individual], rng: Random) -> list[Child]:
        assert isinstance(self.encoding, Genetic)
        if select := self.problem.selection:
            selected = [select(parents, rng) for _ in parents]
        else:
            selected = [parents[index] for index in universal_sample(self._fitness(parents), rng)]
        rng.shuffle(selected)

        genotypes = [self.encoding.mutate(parent.genotype, rng) for parent in selected]
        mutated = [new != old.genotype for new, old in zip(genotypes, selected, strict=True)]
        mates: list[Individual | None] = [None] * len(selected)
        for a in range(0, len(selected) - 1, 2):
            if self.encoding.wants_a_mate(rng):
                b = a + 1
                genotypes[a], genotypes[b] = self.encoding.cross(genotypes[a], genotypes[b], rng)
                mates[a], mates[b] = selected[b], selected[a]
        children = list(map(self.encoding.offspring, genotypes, selected, mates, mutated))

        elite = parents[0]
        if elite.genotype not in genotypes:
            children[-1] = self.encoding.offspring(elite.genotype, elite, None, False)._replace(
                operator="elite"
            )
        return children

    def _fitness(self, parents: list[Individual]) -> list[float]:
        losses = [_loss(parent) for parent in parents]
        worst = max((loss for loss in losses if loss is not None), default=0.0)
        self.state.worst = [*self.state.worst, worst][-SCALING_WINDOW:]
        baseline = max(self.state.worst)
        return [0.0 if loss is None else baseline - loss for loss in losses]

    def _receive(self, newcomer: Individual, island: Island, change: Change) -> bool:
        """A child takes over from the member that had its place a generation ago."""
        elder = self._by_birth.pop(change.trial - self.settings.population, None)
        if elder and elder in island.ranking:
            self._expel(elder, island, change)
        self._by_birth[change.trial] = newcomer
        return super()._receive(newcomer, island, change)
