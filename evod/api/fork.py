"""Go on from a trial of a stored run, under a new name and other search settings."""

from functools import partial
from typing import Any

from evod.api.plan import check_budget, check_name, settings_read
from evod.core.errors import InputError
from evod.core.settings import Limits
from evod.core.validation import check, merge
from evod.daemon.admission import check_room
from evod.problems import stored_problem
from evod.store import datasets, experiments, forks
from evod.store.database import Database

_FIXED = "search.islands", "search.inheritance", "search.connection_cost"
"""What is stored of the members so far depends on these."""


def fork(database: Database, name: str, new: str, at: int | None, changes: dict[str, Any]) -> None:
    """`changes` are search settings, a seed and limits. By default it has its origin's limits."""
    check_name(new)
    limits = check(Limits, {key: changes.pop(key) for key in Limits.model_fields if key in changes})
    with database.writing() as connection:
        origin, *others = experiments.named(connection, name)
        if others or origin.name != name:
            raise InputError(f"{name!r} has several experiments. Name one, like {origin.name!r}.")
        done = origin.progress.trials
        if not 0 <= (at := done if at is None else at) <= done:
            raise InputError(f"{name!r} has had {done:,} trials. Fork it at one from 0 to that.")
        parts = partial(datasets.read, connection, origin.id)
        old = stored_problem(origin.problem, origin.settings, parts).settings
        settings = old.resolve(merge(old.model_dump(), changes))
        problem = stored_problem(origin.problem, settings.model_dump_json(), parts)
        before, read = old.flat(), settings_read(problem)
        for key in (key for key, value in settings.flat().items() if value != before[key]):
            if key in _FIXED or not key.startswith(("search.", "seed")):
                raise InputError(
                    f"{key}: a fork can change the seed and the search's settings, except "
                    f"{', '.join(_FIXED)}. For this, start a new experiment."
                )
            # Without a user's code, it is not known what that reads.
            if key not in read and not problem.runs_foreign_code:
                raise InputError(f"{key}: no effect on {name!r}. Take it out.")
        is_limited = any(limits.budget)
        budget = limits.budget if is_limited else origin.budget
        goal = limits.until if is_limited or limits.until is not None else origin.goal
        check_budget(problem, budget)
        check_room({problem: 1}, timed=True)
        if (budget.trials or at) < at:
            raise InputError(f"trials: a budget is the total, so give at least {at:,}.")
        forks.create(connection, origin, new, at, settings, budget, goal)
