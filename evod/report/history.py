"""What a search did over time, from samples whose size does not grow with the run."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from random import Random
from statistics import median
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from evod.core.arrays import Doubles
from evod.core.trial import Individual, derive_seed
from evod.encodings.base import NetworkEncoding as Encoding
from evod.networks.network import Network
from evod.store import individuals, trends
from evod.store.trends import Birth

LONG = 5_000
"""Most of a longer run's progress comes early, so it is sampled and drawn on a log scale."""
MOMENTS, MEMBERS = 80, 20_000
"""The most populations that are read, and about the most members in all of them."""
DOTS, BIRTHS, GENOTYPES = 800, 10_000, 50
"""The most individuals that are plotted, that judge the operators, and developed at a moment."""
LINKS = 28

Link = tuple[str, str]
"""A connection, by the names of its ends."""


class Payoff(NamedTuple):
    operator: str
    births: int
    entered: float
    """The share that was let into the population."""
    improved: float | None
    """The share with a lower TSSE than the better parent's. Founders have none."""
    gain: float | None
    """The median gain of those."""


class Populations:
    """An experiment's members at some moments. Each comes with all its evaluations to date."""

    def __init__(self, connection: Connection, id_: int, encoding: Encoding, trials: int) -> None:
        search = encoding.settings.search
        self.encoding = encoding
        count = min(max(MEMBERS // (search.population * search.islands), 4), MOMENTS)
        # Midway through a generation, its elite may be gone and not yet back.
        step = search.population if search.algorithm == "generational" else 1
        self.moments = sorted({min(n + -n % step, trials) for n in _spaced(trials, count)})
        """Each as the number of trials that were done."""
        places = trends.populations(connection, id_, [moment - 1 for moment in self.moments])
        known = individuals.by_id(connection, id_, (p.individual for one in places for p in one))
        self.members = [[known[i] for i in sorted({p.individual for p in one})] for one in places]
        self.leaders = [self._leader(members) for members in self.members]
        homes: dict[int, list[list[Individual]]] = defaultdict(lambda: [[] for _ in places])
        for moment, population in enumerate(places):
            for island, individual in population:
                homes[island][moment].append(known[individual])
        self.islands = [list(map(self._leader, home)) for home in homes.values()]
        """The leaders of each."""

    def _leader(self, members: list[Individual]) -> Individual | None:
        if self.encoding.task.is_table:
            scored = (member for member in members if member.score is not None)
            return max(scored, key=lambda m: (m.score, -m.size), default=None)
        return min(members, key=lambda member: member.standing, default=None)

    def fitness(self, members: Iterable[Individual | None]) -> Doubles:
        """For a table the validation score, and else the TSSE. NaN where there is none."""
        key = "score" if self.encoding.task.is_table else "mean"
        return np.array([getattr(member, key, None) for member in members], np.float64)

    def frequencies(self, winner: Network) -> dict[Link, Doubles]:
        """At each moment, the share of members with a connection: the winner's, then the commonest.

        Only a matrix gives each unit a fixed place. Elsewhere, like units count as one.
        """
        shares: dict[Link, Doubles] = defaultdict(lambda: np.zeros(len(self.moments)))
        links: dict[str, set[Link]] = {}
        for moment, members in enumerate(self.members):
            # By a hash, so that the sample changes only as the population does.
            some = sorted(members, key=lambda member: derive_seed(member.id))[:GENOTYPES]
            for genotype in {member.genotype for member in some} - links.keys():
                links[genotype] = self.link_names(self.encoding.develop(genotype))
            counts = Counter(name for member in some for name in links[member.genotype])
            for name, count in counts.items():
                shares[name][moment] = count / len(some)
        kept = self.link_names(winner)
        order = sorted(shares, key=lambda name: (name not in kept, -shares[name].sum(), name))
        return {name: shares[name] for name in order[:LINKS]}

    def link_names(self, network: Network) -> set[Link]:
        names = network.names(*self._ends)
        if self.encoding.settings.network.encoding != "matrix":
            names[network.inputs : network.inputs + network.hidden] = ["hidden"] * network.hidden
        return {(names[source], names[destination]) for source, destination in network.links()}

    @cached_property
    def _ends(self) -> list[Sequence[str]]:
        """The names of inputs and outputs. Modules connect the papers' numbered units en bloc."""
        task = self.encoding.task
        if task.is_table or self.encoding.settings.network.encoding == "matrix":
            return [task.input_names, task.output_names]
        sides = task.input_names, task.output_names
        return [[re.sub(r"\d+$", "", name) for name in side] for side in sides]


def _spaced(last: int, count: int) -> list[int]:
    """Up to `count` numbers from 1 to `last`, which lie evenly on its axis."""
    space = np.geomspace if last > LONG else np.linspace
    return sorted(set(np.rint(space(1, last, count)).astype(int).tolist()))


def dots(connection: Connection, id_: int, islands: int) -> list[Birth]:
    ids = _spaced(trends.last_birth(connection, id_), DOTS)
    return trends.births(connection, id_, ids, islands)


def payoffs(connection: Connection, id_: int, islands: int) -> list[Payoff]:
    """The commonest operator first. The sample is random: a stride could match a generation's."""
    everyone = range(1, trends.last_birth(connection, id_) + 1)
    ids = Random(0).sample(everyone, min(len(everyone), BIRTHS))
    groups: dict[str, list[Birth]] = defaultdict(list)
    for birth in trends.births(connection, id_, ids, islands):
        groups[birth.operator].append(birth)
    return sorted((_payoff(*group) for group in groups.items()), key=lambda row: -row.births)


def _payoff(operator: str, births: list[Birth]) -> Payoff:
    compared = [(b.parent_tsse, b.tsse) for b in births if b.parent_tsse is not None]
    gains = [before - after for before, after in compared if after is not None and after < before]
    return Payoff(
        operator,
        len(births),
        entered=sum(birth.entered for birth in births) / len(births),
        improved=len(gains) / len(compared) if compared else None,
        gain=median(gains) if gains else None,
    )
