"""What passes between search, trainers and store."""

import math
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

from evod.core.arrays import Array

State = dict[str, Array]
"""What training leaves behind, by name. `"model"` is the weight of each connection in the model
that ships; the rest is for the encoding that breeds from it."""


def derive_seed(*parts: int | str) -> int:
    """64 bits that depend on all of `parts`. All of evod's randomness starts here."""
    return int.from_bytes(blake2b(repr(parts).encode(), digest_size=8).digest())


class Trial(NamedTuple):
    """One piece of work: train one individual `replicates` times."""

    number: int
    individual: int
    genotype: str
    seed: int
    replicates: int
    weights: State | None = None
    """What the individual inherits; None if it starts from random weights."""


class GrowthStep(NamedTuple):
    """One stage of training in a network that grows."""

    module: int | None
    """The module, from 1, that gained a unit before the stage; None for the first stage."""
    sizes: tuple[int, ...]
    connections: int
    tsse: float | None


class Result(NamedTuple):
    """What a trial found."""

    tsse: list[float | None]
    """One for each replicate; None where training diverged."""
    work: int
    """Connection updates, over all replicates."""
    growth: tuple[GrowthStep, ...] = ()
    score: float | None = None
    """For a table, the cross-validated score; higher is better."""
    weights: State | None = None

    @property
    def finite(self) -> list[float]:
        return [tsse for tsse in self.tsse if tsse is not None]

    @property
    def mean(self) -> float | None:
        """Of the replicates that did not diverge."""
        return math.fsum(finite) / len(finite) if (finite := self.finite) else None


@dataclass(slots=True, eq=False)
class Individual:
    """One birth, and the running summary of all its evaluations."""

    id: int
    genotype: str
    connections: int
    operator: str
    parents: tuple[int, ...]
    born_trial: int
    evaluations: int = 0
    diverged: int = 0
    mean: float | None = None
    """Of the evaluations that did not diverge."""
    squares: float = 0.0
    """The sum of their squared distances from `mean`."""
    loss: float | None = None
    """What selection minimises: `mean` plus the cost of the connections."""
    score: float | None = None
    weights: State | None = None

    @property
    def standing(self) -> tuple[float, float, int]:
        """Lower ranks first: by the share of trainings that diverged, then loss, then id."""
        loss = math.inf if self.loss is None else self.loss
        return self.diverged / self.evaluations, loss, self.id

    def record(self, result: Result, connection_cost: float) -> None:
        """Merge a trial's evaluations into the summary, by Chan's pairwise formula."""
        finite = result.finite
        before, added = self.evaluations - self.diverged, len(finite)
        self.evaluations += len(result.tsse)
        self.diverged += len(result.tsse) - added
        self.score, self.weights = result.score, result.weights
        if finite:
            mean = math.fsum(finite) / added
            shift, share = mean - (self.mean or 0.0), added / (before + added)
            self.squares += math.dist(finite, [mean] * added) ** 2 + shift * shift * before * share
            self.mean = (self.mean or 0.0) + shift * share
            self.loss = self.mean + connection_cost * self.connections


class Place(NamedTuple):
    """An individual's place in an island's population."""

    island: int
    individual: int


class Move(NamedTuple):
    place: Place
    enters: bool
    """If not, the individual leaves."""


class Migration(NamedTuple):
    individual: int
    source: int
    destination: int


@dataclass(slots=True)
class Change:
    """What absorbing one result changed."""

    trial: int
    island: int
    result: Result
    evaluated: Individual
    born: list[Individual] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    migrations: list[Migration] = field(default_factory=list)


@dataclass
class SearchState:
    """All that a search needs to go on from where it was."""

    absorbed: int = 0
    """Trials are numbered from 0, so this is also the number of the next one to absorb."""
    births: int = 0
    """Individuals are numbered from 1, so this is also the last id given."""
    individuals: dict[int, Individual] = field(default_factory=dict)
    """The living, and those that a waiting trial is for."""
    places: list[Place] = field(default_factory=list)
    """The population, as it was when the state was loaded."""
    waiting: list[Trial] = field(default_factory=list)
    """Planned and not yet absorbed, in order."""
    worst: list[float] = field(default_factory=list)
    """The generational GA's scaling window: the worst loss of each recent generation."""
