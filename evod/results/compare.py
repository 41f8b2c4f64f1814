"""The table for a paper: how each variant did over its seeds, and whether the best is better."""

import math
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any, TypedDict

from evod.core.errors import InputError
from evod.core.objective import Objective
from evod.results.reader import Reader
from evod.results.significance import holm, mann_whitney
from evod.results.status import status_rows
from evod.store import individuals


class Comparison(TypedDict):
    name: str
    variant: dict[str, Any]
    """The values that its study's sweep gave it."""
    objective: str
    runs: int
    """Those that have a result."""
    unfinished: int
    """Those, with a result or not, that are not done. The figures may yet change."""
    confirmed: bool
    """Whether each result had no part in choosing its winner."""
    median: float | None
    q1: float | None
    q3: float | None
    best: bool
    p: float | None
    """Against the best: the Mann-Whitney test, two-sided, with Holm's correction."""
    goal: float
    reached: int
    """The runs that bore an individual as good as the goal."""
    trials_to_goal: float | None
    """The median; None unless most runs got there."""


def quartiles(values: Sequence[float]) -> tuple[float, float, float]:
    """The lower one, the median and the upper one. Values may be infinite."""
    ordered = sorted(values)

    def at(share: float) -> float:
        whole, part = divmod(share * (len(ordered) - 1), 1)
        low, high = ordered[int(whole)], ordered[math.ceil(whole + part)]
        return low if low == high else (1 - part) * low + part * high

    return at(0.25), median(ordered), at(0.75)


def compare(
    variants: Mapping[str, Sequence[Reader]], goal: float | None = None
) -> list[Comparison]:
    """The best first. By default the goal is the runs' `until`, or else the worst median."""
    everyone = [run for runs in variants.values() for run in runs]
    if not everyone:
        raise InputError("Name an experiment, a series or a study. `evod status` lists them.")
    if goal is not None and not math.isfinite(goal):
        raise InputError(f"The goal should be a number, not {goal}.")
    rows = {row["name"]: row for row in status_rows(everyone[0].database)}
    statuses = {name: [rows[run.name] for run in runs] for name, runs in variants.items()}
    objective = _shared_objective([runs[0] for runs in variants.values()])
    results = {
        name: [row["fitness"] for row in found if row["fitness"] is not None]
        for name, found in statuses.items()
    }
    medians = {name: median(values) for name, values in results.items() if values}
    if not medians:
        raise InputError("None of these has a result yet. `evod status` shows how they are doing.")
    best, *others = ranked = sorted(medians, key=lambda name: objective.loss(medians[name]))
    tested = [name for name in others if min(len(results[name]), len(results[best])) > 1]
    p_values = holm([mann_whitney(results[name], results[best]) for name in tested])
    if goal is None:
        goals = {rows[run.name]["until"] for run in everyone}
        goal = goals.pop() if len(goals) == 1 else None
    goal = medians[ranked[-1]] if goal is None else goal

    table = []
    for name in [*ranked, *(name for name in variants if name not in medians)]:
        low, middle, high = quartiles(results[name]) if results[name] else (None, None, None)
        needed = [_trials_to(goal, run, objective) for run in variants[name]]
        table.append(
            Comparison(
                name=name,
                variant=statuses[name][0]["variant"],
                objective=objective.name,
                runs=len(results[name]),
                unfinished=sum(row["status"] != "done" for row in statuses[name]),
                confirmed=all(run.is_confirmed() for run in variants[name]),
                median=middle,
                q1=low,
                q3=high,
                best=name == best,
                p=p_values[tested.index(name)] if name in tested else None,
                goal=goal,
                reached=sum(trials < math.inf for trials in needed),
                trials_to_goal=median(needed) if median(needed) < math.inf else None,
            )
        )
    return table


def _shared_objective(runs: Sequence[Reader]) -> Objective:
    first = runs[0].problem.objective
    for run in runs:
        if (other := run.problem.objective) != first:
            raise InputError(
                f"{runs[0].name!r} and {run.name!r} cannot be compared: one "
                f"{_aim(first)}, and the other {_aim(other)}."
            )
    return first


def _aim(objective: Objective) -> str:
    return f"{'maximizes' if objective.maximize else 'minimizes'} {objective.name}"


def _trials_to(goal: float, run: Reader, objective: Objective) -> float:
    with run.database.reading() as connection:
        trial = individuals.first_to_reach(connection, run.id, goal, objective.maximize)
    return math.inf if trial is None else trial + 1
