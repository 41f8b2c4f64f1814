"""How far chance may have moved an individual's fitness, even if it was evaluated only once."""

import math
from collections.abc import Iterable
from functools import cached_property

from evod.core.trial import Individual
from evod.core.uncertainty import student
from evod.results.reader import Reader
from evod.store import trends

ENOUGH = 5
"""With this many evaluations, an individual's own spread is used."""
LATEST = 3_000
"""The trials that are searched for individuals with more than one evaluation."""


class Noise:
    def __init__(self, experiment: Reader, trials: int) -> None:
        self._experiment, self._trials, self.problem = experiment, trials, experiment.problem

    @cached_property
    def _margin(self) -> float | None:
        """Of one evaluation, by the pooled variance of those who were tried again."""
        with self._experiment.database.reading() as connection:
            mine = connection, self._experiment.id
            retried = trends.outlines(*mine, trends.retried(*mine, self._trials - LATEST))
        known = [self.problem.estimate(one) for one in retried.values()]
        if (freedom := sum(max(one.samples - 1, 0) for one in known)) < 2:
            return None
        return student(0.975, freedom) * math.sqrt(sum(one.squares for one in known) / freedom)

    def is_borrowed(self, members: Iterable[Individual]) -> bool:
        """Whether any of their intervals rests on the others' spread."""
        has_few = any(0 < self.problem.estimate(one).samples < ENOUGH for one in members)
        return has_few and self._margin is not None

    def interval(self, member: Individual) -> tuple[float, float] | None:
        """With 95% confidence."""
        if member.score is not None or not self.is_borrowed([member]):
            return self.problem.interval(member)
        samples, mean, _ = self.problem.estimate(member)
        margin = (self._margin or 0.0) / math.sqrt(samples)
        return max(mean - margin, self.problem.objective.least), mean + margin
