"""The seam between the engine and whatever it evolves.

The engine knows genotypes as text, their losses and sizes, and state that it stores unread. All
else is asked of a problem: patterns, a table or a user's function.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any, ClassVar, NamedTuple, Protocol, Self

from evod.core.budget import Budget
from evod.core.encoding import Encoding
from evod.core.errors import InputError
from evod.core.front import front
from evod.core.objective import Objective
from evod.core.ranking import Ranking
from evod.core.settings import Settings
from evod.core.trial import Individual, Result, Trial
from evod.core.uncertainty import Estimate, student
from evod.core.wording import Row

Parts = Callable[[str], bytes]
"""Reads, by its name, a part of what the database holds of a problem."""

EVIDENCE = 3
"""The fewest evaluations that can show that a goal is reached."""


class Evaluator(Protocol):
    """The side of a problem that runs in a trainer."""

    def evaluate(self, trials: Sequence[Trial]) -> list[Result]:
        """One result for each trial, which depends on that trial alone."""


class Posed(NamedTuple):
    """What is stored of a new problem, besides its settings."""

    parts: Mapping[str, bytes]
    digest: str | None = None
    """Tells its data or its code from any other."""
    source: str | None = None
    """Where its code came from, for messages. Nothing is ever loaded from there."""


class BaseProblem(ABC):
    kind: ClassVar[str]
    settings_model: ClassVar[type[Settings]]
    source_keys: ClassVar[tuple[str, ...]]
    """An experiment's keys that name its data or code. They are not stored as settings."""
    default_budget: ClassVar[Budget]
    budgets: ClassVar[tuple[str, ...]] = Budget._fields
    """The kinds of budget that can end it."""
    runs_foreign_code: ClassVar[bool] = False
    """If so, a crash is an outcome like any other. And since an evaluation may be dear, a pause
    spends none on a playoff."""
    change_of_source: ClassVar[str]
    """What another digest means, in words."""
    failure_advice: ClassVar[str] = ""
    """What to try when every evaluation fails."""

    objective: Objective
    sign = 1
    """-1 if higher evaluations are better."""
    encoding: Encoding
    replicates: int
    """Evaluations in a trial of the search."""
    final_replicates: int
    """Evaluations in a trial of the playoff or the confirmation; 0 if it has neither."""
    fewest_trials = 1
    """A budget of time does not end the search before this many, unless it is overdue."""
    timeout: float | None = None
    """The seconds that one evaluation may take."""
    samples_are_trials = False
    """Whether a trial's replicates depend on each other, so that they count as one sample."""
    selection: Callable[[list[Individual], Random], Individual] | None = None
    """Picks a parent from the ranked members, in place of GENITOR's own rule."""
    code: object = None
    """A user's code, once the user has named it. The database cannot."""
    posed: Posed

    def __init__(self, settings: Settings, parts: Parts) -> None:
        self.settings, self.parts = settings, parts

    @classmethod
    @abstractmethod
    def pose(cls, settings: Any, sources: Mapping[str, Any], folder: Path) -> Self:
        """A new problem, with `posed` set. A source is a value, or a path from `folder`."""

    @classmethod
    def _from(cls, settings: Settings, posed: Posed) -> Self:
        problem = cls(settings, posed.parts.__getitem__)
        problem.posed = posed
        return problem

    def use(self, code: Any) -> None:
        self.code = code

    def reads(self) -> set[str]:
        """The settings that have an effect, besides those of the search and the encoding."""
        return set()

    # How it is searched.

    @abstractmethod
    def evaluator(self) -> Callable[[], Evaluator]:
        """A maker of its evaluator, which is pickled and called in each trainer."""

    def check_portable(self) -> None:  # noqa: B027
        """Raises `InputError` if its evaluator cannot be sent to another process."""

    def loss(self, individual: Individual) -> float | None:
        return None if individual.mean is None else self.sign * individual.mean

    def ranking(self) -> Ranking:
        return Ranking()

    def confirmations(self, trials: int) -> int:
        """How many fresh trials measure the winner of a search of that length."""
        return self.settings.search.confirmations if self.final_replicates else 0

    def has_reached(self, goal: float, leader: Individual, *, can_retry: bool) -> bool:
        """With 95% confidence. A search that never tries anyone again goes by what it has."""
        if (value := self.fitness(leader)) is None:
            return False
        margin, known = self.objective.loss(goal) - self.objective.loss(value), leader.estimate
        if margin < 0 or known.samples < EVIDENCE:
            return margin >= 0 and not can_retry
        return margin >= student(0.95, known.samples - 1) * (known.standard_error or 0.0)

    # How it is read.

    def fitness(self, individual: Individual) -> float | None:
        """Its value of the objective, as the search saw it."""
        return individual.mean

    def estimate(self, individual: Individual) -> Estimate:
        """Of its evaluations in the search."""
        known = individual.estimate
        return Estimate(min(known.samples, 1), known.mean) if self.samples_are_trials else known

    def interval(self, individual: Individual) -> tuple[float, float] | None:
        """Of `fitness`, with 95% confidence."""
        return self.objective.bounded(self.estimate(individual).interval())

    def cost(self, individual: Individual) -> float | None:
        """What its front trades against fitness."""
        return individual.size

    def front(
        self, living: Sequence[Individual], winner: Individual | None = None
    ) -> list[Individual]:
        """A winner is always on it: whoever seems to beat that one lost to it in the playoff."""

        def loss(member: Individual) -> float | None:
            value = None if member.diverged else self.fitness(member)
            return None if value is None else self.objective.loss(value)

        if winner and (least := loss(winner)) is not None:
            if (price := self.cost(winner)) is None:
                return [winner]
            rivals = [m for m in living if (value := loss(m)) is not None and value <= least]
            beaten = {m.id for m in rivals if (self.cost(m) or 0) <= price}
            living = [winner, *(member for member in living if member.id not in beaten)]
        return front(living, self.cost, loss)

    winner_reads_state = False
    """Whether `winner` needs the state of the living, which may be large."""

    def winner(self, leader: Individual, living: Sequence[Individual]) -> Individual:
        """The one to recommend. After a playoff, `leader` is its winner."""
        return leader

    def summary(self) -> list[str]:
        """What was understood of the user's input, to be shown before the search."""
        return []

    @abstractmethod
    def measures(self, individual: Individual, mean: float | None) -> dict[str, Any]:
        """Its figures under this problem's own names, given the mean of its evaluations."""

    @abstractmethod
    def describe(self, individual: Individual) -> dict[str, Any]:
        """What its genotype stands for."""

    @abstractmethod
    def difference(self, parent: str, child: str) -> str:
        """What changed between two genotypes, in words."""

    @property
    def is_tested(self) -> bool:
        """Whether `verdict` measures a winner on data that had no part in choosing it."""
        return False

    def verdict(self, winner: Individual) -> dict[str, Any]:
        """What else is known of the winner, which may overrule its confirmation."""
        return {}

    def model(self, individual: Individual) -> Any:
        raise InputError(
            "This experiment evolved a function's genome, and has no trained network. "
            "`evod best` shows the genome."
        )

    def front_row(self, member: Individual) -> dict[str, Any]:
        """What else a front says of a member."""
        return {}

    # How it is put in words.

    @abstractmethod
    def front_cells(self, row: Row) -> dict[str, str]:
        """A row of the front, by the headings of its columns."""

    @abstractmethod
    def title(self, best: Row) -> str:
        """Such as "winner is individual 7"."""

    @abstractmethod
    def verdict_lines(self, best: Row) -> list[str]:
        """How good the winner is, and how far that can be trusted."""

    @abstractmethod
    def evidence_line(self, shown: Row) -> str:
        """What the search saw of an individual."""

    @abstractmethod
    def body_lines(self, shown: Row, *, brief: bool = False) -> list[str]:
        """The individual itself. If `brief`, a long one is left out."""

    @property
    def has_choice(self) -> bool:
        """Whether users choose from its front, so that a run ends by showing it."""
        return False
