"""A genome, with any operators of the user's own, as the search breeds it."""

import math
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from random import Random
from typing import Any

from evod.core.encoding import Genetic
from evod.core.settings import SearchSettings
from evod.core.trial import Child, Individual
from evod.problems.functions.genome import FullGenome, Genome
from evod.problems.functions.networks import NetworkGenome
from evod.problems.functions.surrogate import Surrogate

CANDIDATES = 24
MOST_AXES = 64


class GenomeEncoding(Genetic):
    def __init__(
        self,
        search: SearchSettings,
        genome: FullGenome,
        crossover: Callable[[Any, Any, Random], Any] | None = None,
        mutate: Callable[[Any, Random], Any] | None = None,
        inherits: bool = False,
    ) -> None:
        super().__init__(search)
        self.genome = genome = genome.tuned(search)
        self._crossover, self._mutate = crossover or genome.crossover, mutate or genome.mutate
        self._checks = bool(crossover or mutate)
        self._crosses = getattr(self._crossover, "__func__", None) is not Genome.crossover
        self.breeding_reads = (
            *["search.crossover"] * self._crosses,
            *(() if mutate else genome.reads),
        )
        self._networks = genome.encoding if isinstance(genome, NetworkGenome) else None
        self.inherits = inherits
        # With inherited state, one genotype does not mean one fitness.
        self.merges_twins = not inherits and getattr(self._networks, "merges_twins", True)
        self.memory = genome.memory if self.merges_twins and search.merge_twins else 0
        self._known: set[Hashable] = set()
        self._remembered = 0
        self._surrogate = None
        if 0 < len(genome.axes) <= MOST_AXES:
            self._surrogate = Surrogate(genome.axes, genome.curiosity, genome.memory)

    def _write(self, genotype: Any) -> str:
        return self.genome.write(self.genome.checked(genotype) if self._checks else genotype)

    def random_genotype(self, rng: Random, number: int) -> str:
        return self.genome.write(self.genome.random_genotype(rng))

    def cross(self, a: str, b: str, rng: Random) -> tuple[str, str]:
        return self.crossed(a, b, rng), self.crossed(b, a, rng)

    def crossed(self, a: str, b: str, rng: Random) -> str:
        return self._write(self._crossover(self.genome.read(a), self.genome.read(b), rng))

    def mutate(self, genotype: str, rng: Random) -> str:
        return self._write(self._mutate(self.genome.read(genotype), rng))

    def wants_a_mate(self, rng: Random) -> bool:
        return self._crosses and super().wants_a_mate(rng)

    def most_promising(self, breed: Callable[[], Child], born: Sequence[Individual]) -> Child:
        self._known.update(self.identity(one.genotype) for one in born[self._remembered :])
        self._remembered = len(born)
        novel: list[Child] = []
        for _ in range(CANDIDATES):
            if self.identity((child := breed()).genotype) not in self._known:
                novel.append(child)
                if self._surrogate is None:
                    break
        if len(novel) < 2 or self._surrogate is None:
            return novel[0] if novel else child
        tried = [one for one in born if one.evaluations]
        for one in tried[self._surrogate.count :]:
            self._surrogate.add(self._point(one.genotype))
        losses = [math.inf if one.diverged or one.loss is None else one.loss for one in tried]
        return novel[
            self._surrogate.most_promising([self._point(c.genotype) for c in novel], losses)
        ]

    def _point(self, genotype: str) -> list[float]:
        return self.genome.coordinates(self.genome.read(genotype))

    def parse(self, written: object) -> str:
        """A genotype's value, or its stored text."""
        if isinstance(written, str):
            with suppress(ValueError):
                written = self.genome.read(written)
        return self.genome.write(self.genome.checked(written))

    def identity(self, genotype: str) -> Hashable:
        return self._networks.identity(genotype) if self._networks else genotype

    def size(self, genotype: str) -> int:
        has_size = type(self.genome).size is not FullGenome.size
        return self.genome.size(self.genome.read(genotype)) if has_size else 0
