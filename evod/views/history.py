"""What a search did over time, from samples whose size does not grow with the run."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from random import Random
from statistics import median
from typing import NamedTuple

import numpy as np

from evod.core.arrays import Doubles
from evod.core.problem import BaseProblem
from evod.core.trial import Individual
from evod.results.reader import Reader
from evod.store import trends
from evod.store.trends import Birth

LONG = 5_000
"""Most of a longer run's progress comes early, so it is sampled and drawn on a log scale."""
MOMENTS, MEMBERS = 60, 8_000
"""The most populations that are read, and about the most members in all of them."""
DOTS, BIRTHS = 400, 3_000
"""The most individuals that are plotted, and that judge the operators."""
PEDIGREE = 10_000
"""The trials through which the founders' families are followed."""


class Payoff(NamedTuple):
    operator: str
    births: int
    twins: int
    """Breedings that gave someone who was already there."""
    entered: float | None
    """The share of the births that was let into the population."""
    improved: float | None
    """The share with a better mean than the better parent's. Founders have none."""
    gain: float | None
    """The median gain of those."""


def best_first(problem: BaseProblem, members: Iterable[Individual]) -> list[Individual]:
    def standing(member: Individual) -> tuple[float, float, int, int]:
        fitness = problem.fitness(member)
        loss = math.inf if fitness is None else problem.objective.loss(fitness)
        return member.diverged / max(member.evaluations, 1), loss, member.size, member.id

    return sorted(members, key=standing)


class History:
    """An experiment's members at some moments. Each comes with all its evaluations to date."""

    def __init__(self, experiment: Reader, trials: int) -> None:
        self.experiment, self.problem, self.trials = experiment, experiment.problem, trials
        search = self.problem.settings.search
        count = min(max(MEMBERS // (search.population * search.islands), 4), MOMENTS)
        # Midway through a generation, its elite may be gone and not yet back.
        step = search.population if search.algorithm == "generational" else 1
        self.moments = sorted({min(n + -n % step, trials) for n in _spaced(trials, count)})
        """Each as the number of trials that were done."""
        with experiment.database.reading() as connection:
            mine = connection, experiment.id
            self._places = trends.populations(*mine, [moment - 1 for moment in self.moments])
            known = trends.outlines(*mine, {p.individual for one in self._places for p in one})
        self._ranked = best_first(self.problem, known.values())
        self._rank = {member.id: rank for rank, member in enumerate(self._ranked)}
        self.members = [self._in_order(p.individual for p in one) for one in self._places]
        """At each moment, the best first."""
        self.leaders = [members[0] for members in self.members]

    def _in_order(self, ids: Iterable[int]) -> list[Individual]:
        return [self._ranked[rank] for rank in sorted({self._rank[id_] for id_ in ids})]

    def fitness(self, members: Iterable[Individual]) -> Doubles:
        """NaN where there is none."""
        return np.array([self.problem.fitness(member) for member in members], np.float64)

    def island_leaders(self) -> dict[int, dict[int, Individual]]:
        """By island, and then by moment."""
        found: dict[int, dict[int, Individual]] = defaultdict(dict)
        for moment, places in zip(self.moments, self._places, strict=True):
            for island, id_ in sorted(places, key=lambda place: -self._rank[place.individual]):
                found[island][moment] = self._ranked[self._rank[id_]]
        return found

    @cached_property
    def dots(self) -> list[Individual]:
        """A sample of all who were ever born and have a fitness."""
        with self.experiment.database.reading() as connection:
            mine = connection, self.experiment.id
            born = trends.outlines(*mine, _spaced(trends.last_birth(*mine), DOTS))
        return [one for _, one in sorted(born.items()) if self.problem.fitness(one) is not None]

    def families(self) -> tuple[list[int], dict[int, Doubles]]:
        """The early moments, and at those each founder's share of the population's pedigree.

        A child's share is passed back to its parents in equal parts. Those who held the most over
        the whole time come first, since a restart ends every family.
        """
        moments = [moment for moment in self.moments if moment <= PEDIGREE]
        shares: dict[int, Doubles] = defaultdict(lambda: np.zeros(len(moments)))
        for moment, members in enumerate(self.members[: len(moments)]):
            for member in members:
                shares[member.id][moment] = 1 / len(members)
        with self.experiment.database.reading() as connection:
            parents = trends.parents(connection, self.experiment.id, max(shares, default=0))
        for child in sorted(parents, reverse=True):
            if child in shares:
                part = shares.pop(child) / len(parents[child])
                for parent in parents[child]:
                    shares[parent] += part
        order = sorted(shares, key=lambda id_: (-shares[id_].sum(), id_))
        return moments, {founder: shares[founder] for founder in order}

    def payoffs(self) -> list[Payoff]:
        """The commonest operator first. Counts that come from a sample are scaled up."""
        search, sign = self.problem.settings.search, self.problem.sign
        with self.experiment.database.reading() as connection:
            mine = connection, self.experiment.id
            everyone = range(1, trends.last_birth(*mine) + 1)
            ids, trials = _sample(everyone), _sample(range(self.trials))
            births = trends.births(*mine, ids, search.islands, sign)
            twins = trends.twins(*mine, trials)
        groups: dict[str, list[Birth]] = {operator: [] for operator in twins}
        for birth in births:
            groups.setdefault(birth.operator, []).append(birth)
        rows = [
            Payoff(
                operator,
                round(len(group) * len(everyone) / len(ids)),
                round(twins[operator] * self.trials / len(trials)),
                *_success(group, sign),
            )
            for operator, group in groups.items()
        ]
        return sorted(rows, key=lambda row: (-row.births, row.operator))


def _spaced(last: int, count: int) -> list[int]:
    """Up to `count` numbers from 1 to `last`, which lie evenly on its axis."""
    space = np.geomspace if last > LONG else np.linspace
    return sorted(set(np.rint(space(1, last, count)).astype(int).tolist()))


def _sample(numbers: Sequence[int]) -> list[int]:
    """At random, since a stride could match a generation's."""
    return Random(0).sample(numbers, min(len(numbers), BIRTHS))


def _success(births: list[Birth], sign: int) -> tuple[float | None, float | None, float | None]:
    compared = [(b.parent_mean, b.mean) for b in births if b.parent_mean is not None]
    steps = [sign * (before - after) for before, after in compared if after is not None]
    gains = [step for step in steps if step > 0]
    return (
        sum(birth.entered for birth in births) / len(births) if births else None,
        len(gains) / len(compared) if compared else None,
        median(gains) if gains else None,
    )
