"""How alike a population's members are, and which traits spread through it.

A trait is a connection, a gene's value, or a range of a gene that has many values.
"""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import Any

import numpy as np

from evod.core.arrays import Doubles
from evod.problems.functions.text import short
from evod.store import trends
from evod.views.genomes import LINK, genes
from evod.views.history import History

SAMPLE, GENES = 20, 100_000
"""The most members that are read at a moment, and about the most genes in all of them."""
RANGES = 5
SHOWN = 24


class Traits:
    def __init__(self, history: History, winner: str) -> None:
        """`winner` is a genotype. Where they are long, fewer are read, and at fewer moments."""
        problem = history.problem
        size = fmean(member.size for members in history.members for member in members)
        affordable = int(GENES / max(size, len(genes(problem, winner)), 1))
        stride = math.ceil(len(history.moments) / max(affordable // 6, 4))
        self.moments = history.moments[::-stride][::-1]
        count = min(max(affordable // len(self.moments), 3), SAMPLE)
        samples = [_some([m.id for m in some], count) for some in history.members[::-stride][::-1]]
        with history.experiment.database.reading() as connection:
            ids = {id_ for sample in samples for id_ in sample}
            texts = trends.genotypes(connection, history.experiment.id, ids)
        self._samples = [[texts[id_] for id_ in sample] for sample in samples]
        read = {text: genes(problem, text) for text in {winner, *texts.values()}}
        earliest = sorted(texts)[: max(problem.settings.search.population, SAMPLE)]
        self._edges = _edges(read[texts[id_]] for id_ in earliest)
        traits = {text: [self._trait(*gene) for gene in one.items()] for text, one in read.items()}
        self.winning = set(traits[winner])
        self._counts = [
            Counter(trait for text in sample for trait in traits[text]) for sample in self._samples
        ]

    def _trait(self, name: str, value: Any) -> str:
        if value is LINK:
            return name
        if name not in self._edges or type(value) not in (int, float):
            return f"{name} = {value if type(value) is int else short(value, 40)}"
        edges = self._edges[name]
        if not (above := bisect_right(edges, value)):
            return f"{name} < {edges[0]:g}"
        if above == len(edges):
            return f"{name} ≥ {edges[-1]:g}"
        return f"{edges[above - 1]:g} ≤ {name} < {edges[above]:g}"

    def distance(self) -> list[float | None]:
        """At each moment, the share of a member's traits that another member lacks."""
        found: list[float | None] = []
        for sample, counts in zip(self._samples, self._counts, strict=True):
            possible = (len(sample) - 1) * counts.total()
            shared = sum(count * (count - 1) for count in counts.values())
            found.append(1 - shared / possible if possible else None)
        return found

    def distinct(self) -> list[float | None]:
        """At each moment, the share of the genotypes that differ."""
        return [len(set(some)) / len(some) if len(some) > 1 else None for some in self._samples]

    def frequencies(self) -> dict[str, Doubles]:
        """At each moment, the share of members with a trait: the winner's, then the commonest."""
        total: Counter[str] = Counter()
        for counts in self._counts:
            total.update(counts)
        order = sorted(total, key=lambda trait: (trait not in self.winning, -total[trait], trait))
        sizes = np.array([len(sample) for sample in self._samples])
        return {
            trait: np.array([c[trait] for c in self._counts]) / sizes for trait in order[:SHOWN]
        }


def _some(ids: list[int], count: int) -> list[int]:
    """By a multiplicative hash, so that the sample changes only as the population does."""
    return sorted(ids, key=lambda id_: id_ * 2654435761 % 2**32)[:count]


def _edges(earliest: Iterable[dict[str, Any]]) -> dict[str, list[float]]:
    """For each gene with many numbers, what splits the earliest members into equal parts."""
    values = defaultdict(list)
    for one in earliest:
        for name, value in one.items():
            if type(value) in (int, float):
                values[name].append(value)
    edges = {}
    for name, numbers in values.items():
        if len(set(numbers)) > RANGES or float in map(type, numbers):
            numbers.sort()
            cuts = (numbers[len(numbers) * n // RANGES] for n in range(1, RANGES))
            edges[name] = sorted({float(f"{cut:.3g}") for cut in cuts})
    return edges
