"""When a search ends: at a budget, at its goal, or where a fork's settings change."""

import math

from evod.core.budget import Progress
from evod.search import Algorithm, playoff
from evod.store.experiments import Record

FIRST_GRACE, FINAL_GRACE = 10.0, 2.0
"""Seconds past a budget of time, or a quarter of it if that is more, that a run waits for its very
first result, and for its playoff and confirmation."""

STAGE = "stage"
"""A fork that is repeating its origin has no other limit. After it, the fork is loaded again."""


class StoppingRule:
    def __init__(self, record: Record, search: Algorithm) -> None:
        self._budget, self._goal, self._stage = record.budget, record.goal, record.stage
        self._search, self._loaded_at = search, record.progress.seconds
        counts = {"trials": record.budget.trials or math.inf}
        if evaluations := record.budget.evaluations:
            counts["evaluations"] = max(playoff.affordable_trials(search.problem, evaluations), 1)
        if self._stage:
            counts = {STAGE: self._stage.until}
        self._counted = min(counts, key=counts.__getitem__)
        self.most_trials = counts[self._counted]
        """No later trial is worth beginning."""

    def limit_reached(self, progress: Progress) -> str | None:
        """Its name, as in `Record.ended_by`."""
        budget, problem, trials = self._budget, self._search.problem, progress.trials
        if trials and not self._stage:
            if self._goal is not None and self._has_reached(self._goal):
                return "goal"
            if budget.work and progress.work >= budget.work:
                return "work"
            if budget.seconds and problem.fewest_trials <= trials < self.most_trials:
                # The final trials must fit in too, but the search gets half of the time at least.
                in_all = trials + min(playoff.final_trials(problem, trials), trials)
                return "seconds" if progress.seconds * in_all >= budget.seconds * trials else None
        return self._counted if trials >= self.most_trials else None

    def _has_reached(self, goal: float) -> bool:
        search, leader = self._search, self._search.leader()
        return bool(leader and search.problem.has_reached(goal, leader, can_retry=search.can_retry))

    def is_overdue(self, progress: Progress) -> bool:
        """Whether what is still under way must be given up, to keep a budget of time."""
        if self._stage or not (limit := self._budget.seconds):
            return False
        grace = max(FINAL_GRACE if progress.trials else FIRST_GRACE, limit / 4)
        return progress.seconds > max(limit, self._loaded_at) + grace
