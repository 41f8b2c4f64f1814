"""What passes between search, trainers and store."""

import math
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, Literal, NamedTuple

from evod.core.uncertainty import Estimate

State = dict[str, Any]
"""Arrays, by name, that an evaluation leaves for children to inherit, such as trained weights.
The engine stores them for the living, and never looks inside."""


def derive_seed(*parts: int | str) -> int:
    """64 bits that depend on all of `parts`. All of evod's randomness starts here."""
    return int.from_bytes(blake2b(repr(parts).encode(), digest_size=8).digest())


class Trial(NamedTuple):
    """One piece of work: evaluate one individual `replicates` times."""

    number: int
    """From 0 in the search, and below 0 in the playoff and the confirmation."""
    individual: int
    genotype: str
    seed: int
    replicates: int
    state: State | None = None
    """What the individual inherits."""


class Child(NamedTuple):
    """What a breeding yields."""

    genotype: str
    operator: str
    parents: tuple[int, ...] = ()
    state: State | None = None


class GrowthStep(NamedTuple):
    """One stage of an individual that grows during its evaluation."""

    module: int | None
    """The module, from 1, that grew before the stage; None for the first stage."""
    sizes: tuple[int, ...]
    connections: int
    tsse: float | None


class Failure(NamedTuple):
    """Why an evaluation has no value."""

    replicate: int
    kind: Literal["exception", "nan", "crash", "timeout"]
    message: str
    traceback: str = ""


class Result(NamedTuple):
    """What a trial found."""

    values: list[float | None]
    """One for each replicate; None where it failed."""
    work: int
    growth: tuple[GrowthStep, ...] = ()
    score: float | None = None
    """A figure for the trial as a whole, such as a cross-validated accuracy."""
    state: State | None = None
    acquired: str | None = None
    """What the individual grew into, if that is to be born as its child."""
    genotype: str | None = None
    """The newborn's own genotype, where breeding only began it and the trial finished it."""
    cost: float | None = None
    """The second objective."""
    metrics: tuple[tuple[int, str, float | None], ...] = ()
    """Other numbers, each with its replicate and its name."""
    failures: tuple[Failure, ...] = ()

    @property
    def estimate(self) -> Estimate:
        """Of the replicates that did not fail."""
        return Estimate.of([value for value in self.values if value is not None])


@dataclass(slots=True, eq=False)
class Individual:
    """One birth, and the running summary of all its evaluations."""

    id: int
    genotype: str
    size: int
    operator: str
    parents: tuple[int, ...]
    born_trial: int
    evaluations: int = 0
    diverged: int = 0
    """The evaluations that failed."""
    mean: float | None = None
    """Of the others."""
    squares: float = 0.0
    """The sum of their squared distances from `mean`."""
    loss: float | None = None
    """What selection minimises."""
    score: float | None = None
    cost: float | None = None
    state: State | None = None

    @property
    def standing(self) -> tuple[float, float, int]:
        """Lower ranks first: by the share of evaluations that failed, then loss, then id."""
        loss = math.inf if self.loss is None else self.loss
        return self.diverged / self.evaluations, loss, self.id

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.evaluations - self.diverged, self.mean or 0.0, self.squares)

    def record(self, result: Result) -> Estimate:
        """Merge a trial's evaluations into the summary. Returns the trial's own."""
        added = result.estimate
        if added.samples:
            known = self.estimate.pooled(added) if self.evaluations else added
            samples, self.mean, self.squares = known
            self.score, self.state = result.score, result.state
            if result.cost is not None:
                cost = result.cost if self.cost is None else self.cost
                self.cost = cost + (result.cost - cost) * added.samples / samples
        self.evaluations += len(result.values)
        self.diverged += len(result.values) - added.samples
        return added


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
    twin: Child | None = None
    """The child that this trial was planned for, if it equalled `evaluated`."""
    mean: float | None = None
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
    twins: dict[int, Child] = field(default_factory=dict)
    """By waiting trial, the children that turned out to be twins."""
    archive: list[Individual] = field(default_factory=list)
    """Everyone ever born, for as long as the encoding looks back."""
    restarted: int = 0
    """The first trial of GENITOR's latest fresh start."""
    worst: list[float] = field(default_factory=list)
    """The generational GA's scaling window: the worst loss of each recent generation."""


class Outcome(NamedTuple):
    """How a search ended: the winner, and the trials that picked it and measured it."""

    winner: int | None
    playoff: list[tuple[Trial, Result]]
    confirmation: list[tuple[Trial, Result]]
