"""What a search needs from an encoding. A genotype is always readable text."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import lru_cache
from random import Random
from typing import NamedTuple

from evod.core.trial import Individual, State
from evod.networks.network import Network
from evod.networks.settings import Settings
from evod.networks.task import Task


class Child(NamedTuple):
    genotype: str
    operator: str
    parents: tuple[int, ...] = ()
    weights: State | None = None


class Encoding(ABC):
    merges_twins = True
    """Whether two genotypes with one network may count as one individual."""

    def __init__(self, settings: Settings, task: Task) -> None:
        self.settings, self.task = settings, task
        self.founders = settings.search.population
        """How many of an island's first trials are of founders."""
        self.develop = lru_cache(maxsize=256)(self._develop)

    @abstractmethod
    def _develop(self, genotype: str) -> Network:
        """The genotype's network, less the units that cannot reach an output.

        Raises `InputError` if the text is not a genotype.
        """

    @abstractmethod
    def random_genotype(self, rng: Random, number: int) -> str:
        """A random genotype, for an island's trial of that `number`."""

    @abstractmethod
    def breed(self, select: Callable[[], Individual], rng: Random) -> Child:
        """One child. Each call of `select` gives another parent."""


class Genetic(Encoding):
    """An encoding that breeds by crossover and mutation, and inherits nothing that was learnt."""

    @abstractmethod
    def cross(self, a: str, b: str, rng: Random) -> tuple[str, str]:
        """`a` and `b` with a part swapped."""

    @abstractmethod
    def mutate(self, genotype: str, rng: Random) -> str: ...

    def breed(self, select: Callable[[], Individual], rng: Random) -> Child:
        parent = select()
        crossed, mate = parent.genotype, None
        if rng.random() < self.settings.search.crossover:
            mate = select()
            crossed, _ = self.cross(parent.genotype, mate.genotype, rng)
        genotype = self.mutate(crossed, rng)
        return offspring(genotype, parent, mate, mutated=genotype != crossed)

    def mutated_genes(self, genes: int, rng: Random) -> Iterator[int]:
        """Each of `range(genes)` with the chance of mutation, found by skipping geometrically."""
        rate = self.settings.search.mutation
        gene = -1.0
        while rate:
            gene += 1 if rate == 1 else 1 + math.log1p(-rng.random()) // math.log1p(-rate)
            if not gene < genes:
                return
            yield int(gene)


def offspring(genotype: str, parent: Individual, mate: Individual | None, mutated: bool) -> Child:
    """A child, named after the operators that made it."""
    if mate is None or mate is parent:
        return Child(genotype, "mutation" if mutated else "copy", (parent.id,))
    return Child(
        genotype,
        "crossover+mutation" if mutated else "crossover",
        tuple(sorted((parent.id, mate.id))),
    )
