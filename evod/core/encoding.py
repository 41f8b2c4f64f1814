"""What a search needs to breed. A genotype is always readable text."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from random import Random

from evod.core.errors import InputError
from evod.core.settings import SearchSettings
from evod.core.trial import Child, Individual


class Encoding(ABC):
    merges_twins = True
    """Whether two genotypes with one `identity` may count as one individual."""
    inherits = False
    """Whether a child starts from the state of its first parent."""
    memory = 0
    """For this many births, GENITOR breeds by `most_promising`."""
    reads: tuple[str, ...] = ()
    """The settings that shape a genotype."""
    breeding_reads: tuple[str, ...] = ()
    """Those that only breeding reads."""

    def __init__(self, search: SearchSettings) -> None:
        self.search = search
        self.founders = search.population
        """How many of an island's first trials are of random genotypes."""

    @abstractmethod
    def random_genotype(self, rng: Random, number: int) -> str:
        """For an island's random founder of that `number`."""

    @abstractmethod
    def breed(self, select: Callable[[], Individual], rng: Random) -> Child:
        """One child. Each call of `select` gives another parent."""

    def most_promising(self, breed: Callable[[], Child], born: Sequence[Individual]) -> Child:
        """One of several children, picked by how everyone so far has fared."""
        return breed()

    def parse(self, written: object) -> str:
        """A genotype that a user wrote. Raises `InputError` if it is none."""
        if not isinstance(written, str):
            raise InputError(f"A genotype is text, unlike {written!r}.")
        self.identity(written)
        return written

    def identity(self, genotype: str) -> Hashable:
        """What the genotypes that stand for one and the same thing have in common."""
        return genotype

    def size(self, genotype: str) -> int:
        return 0


class Genetic(Encoding):
    """An encoding that breeds by crossover and mutation."""

    breeding_reads: tuple[str, ...] = "search.crossover", "search.mutation"

    @abstractmethod
    def cross(self, a: str, b: str, rng: Random) -> tuple[str, str]:
        """`a` and `b` with a part swapped."""

    @abstractmethod
    def mutate(self, genotype: str, rng: Random) -> str: ...

    def crossed(self, a: str, b: str, rng: Random) -> str:
        """One child of the two."""
        return self.cross(a, b, rng)[0]

    def wants_a_mate(self, rng: Random) -> bool:
        return rng.random() < self.search.crossover

    def breed(self, select: Callable[[], Individual], rng: Random) -> Child:
        parent = select()
        crossed, mate = parent.genotype, None
        if self.wants_a_mate(rng):
            mate = select()
            crossed = self.crossed(parent.genotype, mate.genotype, rng)
        genotype = self.mutate(crossed, rng)
        return self.offspring(genotype, parent, mate, mutated=genotype != crossed)

    def offspring(
        self, genotype: str, parent: Individual, mate: Individual | None, mutated: bool
    ) -> Child:
        """A child, named after the operators that made it."""
        state = parent.state if self.inherits else None
        if mate is None or mate is parent:
            return Child(genotype, "mutation" if mutated else "copy", (parent.id,), state)
        operator = "crossover+mutation" if mutated else "crossover"
        return Child(genotype, operator, tuple(sorted((parent.id, mate.id))), state)


def mutated_genes(genes: int, rate: float, rng: Random) -> Iterator[int]:
    """Each of `range(genes)` with that chance, found by skipping geometrically."""
    gene = -1.0
    while rate:
        gene += 1 if rate == 1 else 1 + math.log1p(-rng.random()) // math.log1p(-rate)
        if not gene < genes:
            return
        yield int(gene)
