"""Genomes that are a fixed row of genes: by name in a `Space`, by place in a `Vector`."""

from collections.abc import Sequence
from copy import copy
from random import Random
from typing import Any, Self

import numpy as np
from pydantic_core import from_json, to_json

from evod.core.arrays import Doubles
from evod.core.encoding import mutated_genes
from evod.core.errors import InputError
from evod.core.settings import SearchSettings
from evod.problems.functions.genes import Gene, Real
from evod.problems.functions.genome import FullGenome

MOST_GENES = 100_000

REACH = 0.5
"""A child's number may lie beyond its parents' by this share of their distance, as in BLX-0.5
(Eshelman and Schaffer 1993). So steps shrink as the population closes in, and no sooner."""

IN_LINE = 0.4
"""The chance that all numbers move by one share, along the line through the parents. That follows
a valley which lies across the axes."""


class Genes(FullGenome):
    reads = ("search.mutation",)

    def __init__(self, genes: Sequence[Gene]) -> None:
        self.genes, self._rate = list(genes), 0.0
        self.axes = [gene.categories > 0 for gene in genes]

    def tuned(self, search: SearchSettings) -> Self:
        tuned = copy(self)
        tuned._rate = search.mutation
        return tuned

    def values(self, genotype: Any) -> list[Any]:
        """One for each gene."""
        return list(genotype)

    def _genotype(self, values: list[Any]) -> Any:
        return values

    def coordinates(self, genotype: Any) -> list[float]:
        return [g.position(x) for g, x in zip(self.genes, self.values(genotype), strict=True)]

    def write(self, genotype: Any) -> str:
        """Genes are plain values, so the quicker library will do."""
        return to_json(genotype).decode()

    def read(self, text: str) -> Any:
        return from_json(text)

    def random_genotype(self, rng: Random) -> Any:
        return self._genotype([gene.draw(rng) for gene in self.genes])

    def crossover(self, a: Any, b: Any, rng: Random) -> Any:
        draw, width = rng.random, 1 + 2 * REACH
        line = width * draw() - REACH if draw() < IN_LINE else None
        return self._genotype(
            [
                gene.blend(
                    x, y, width * draw() - REACH if line is None or gene.categories else line
                )
                for gene, x, y in zip(self.genes, self.values(a), self.values(b), strict=True)
            ]
        )

    def mutate(self, genotype: Any, rng: Random) -> Any:
        """Each gene with the chance of mutation, or else one."""
        values, count = self.values(genotype), len(self.genes)
        chosen = list(mutated_genes(count, self._rate, rng))
        for gene in chosen or ([int(rng.random() * count)] if self._rate else []):
            values[gene] = self.genes[gene].mutate(values[gene], rng)
        return self._genotype(values)


class Space(Genes):
    """Genes by name. The function is given a dict."""

    def __init__(self, **genes: Gene) -> None:
        if not genes:
            raise InputError("A Space needs a gene, such as Space(width=Integer(4, 256)).")
        for name, gene in genes.items():
            if not isinstance(gene, Gene):
                raise InputError(f"{name}: a gene is an Integer, a Real or a Choice, not {gene!r}.")
        super().__init__(list(genes.values()))
        self.names = list(genes)

    def values(self, genotype: Any) -> list[Any]:
        return list(map(genotype.__getitem__, self.names))

    def _genotype(self, values: list[Any]) -> dict[str, Any]:
        return dict(zip(self.names, values, strict=True))

    def develop(self, genotype: Any) -> dict[str, Any]:
        return {
            n: gene.develop(genotype[n]) for n, gene in zip(self.names, self.genes, strict=True)
        }

    def checked(self, genotype: Any) -> dict[str, Any]:
        if not isinstance(genotype, dict) or genotype.keys() != set(self.names):
            raise InputError(
                f"{genotype!r} should have a value for each of {', '.join(self.names)}."
            )
        return {
            n: gene.checked(genotype[n]) for n, gene in zip(self.names, self.genes, strict=True)
        }

    def description(self) -> dict[str, Any]:
        return {"type": "Space", "genes": self._genotype([repr(gene) for gene in self.genes])}


class Vector(Genes):
    """`n` real numbers, given to the function as a NumPy array. A bound may be one for each."""

    def __init__(self, n: int, low: float | Sequence[float], high: float | Sequence[float]) -> None:
        if not (isinstance(n, int | np.integer) and 0 < n <= MOST_GENES):
            raise InputError(f"A Vector has 1 to {MOST_GENES:,} numbers, not {n!r}.")
        self._bounds = np.asarray(low).tolist(), np.asarray(high).tolist()
        if any(np.shape(bound) not in ((), (n,)) for bound in self._bounds):
            raise InputError(f"A bound of this Vector is one number, or {n:,} of them.")
        lows, highs = (np.broadcast_to(bound, n).tolist() for bound in self._bounds)
        super().__init__(list(map(Real, lows, highs)))

    def develop(self, genotype: Any) -> Doubles:
        return np.array(genotype, np.float64)

    def checked(self, genotype: Any) -> list[float]:
        if np.shape(genotype) != (len(self.genes),):
            raise InputError(f"{genotype!r} should be a list of {len(self.genes):,} numbers.")
        return [gene.checked(value) for gene, value in zip(self.genes, genotype, strict=True)]

    def description(self) -> dict[str, Any]:
        return {"type": "Vector", "n": len(self.genes), "bounds": self._bounds}
