"""Take in an experiment: as a new one, or as the continuation of a stored one."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from sqlalchemy import Connection, func, insert, or_, select

from evod.core.budget import Budget
from evod.core.errors import InputError
from evod.core.problem import BaseProblem
from evod.core.settings import Settings
from evod.store import datasets
from evod.store.experiments import Record, limit_columns, lookup, records, resume, set_status
from evod.store.schema import experiments


@dataclass(frozen=True)
class Submission:
    name: str
    kind: str
    settings: Settings
    problem: BaseProblem | None
    """May be left out if the database has it."""
    budget: Budget
    """With no limit in it, a new experiment gets the default and a stored one keeps its own."""
    goal: float | None = None
    series: str | None = None
    study: str | None = None
    variant: Mapping[str, Any] | None = None
    idle_keys: Collection[str] = ()
    """Settings that were chosen and have no effect. Only a stored experiment may have any."""


def take_in(connection: Connection, submission: Submission, *, restart: bool) -> str | None:
    """With `restart`, a paused or failed experiment goes on too. May return news of its budget."""
    stored = lookup(connection, submission.name)
    _check_series(connection, submission, stored)
    if stored is None:
        _create(connection, submission)
        return None
    _refuse_if_different(stored, submission)
    budget = stored.budget.raised_to(submission.budget, stored.used)
    goal = submission.goal if any(submission.budget) or submission.goal is not None else stored.goal
    if restart or stored.status not in ("paused", "failed"):
        if not resume(connection, stored, budget, goal) and stored.ended_by == "goal":
            return f"{stored.name}: it has reached its goal. To go on, change or remove `until`."
    else:
        set_status(
            connection, stored.id, stored.status, stored.reason, **limit_columns(budget, goal)
        )
    if budget != stored.budget:
        return f"{stored.name}: the budget is now {budget}, not {stored.budget}."
    if any(submission.budget) and submission.budget != budget:
        return f"{stored.name}: the stored budget of {budget} stands. `evod resume` can change it."
    return None


def _check_series(connection: Connection, submission: Submission, stored: Record | None) -> None:
    """A name means one experiment or one series, whose repeats differ in their seeds alone."""
    name, series = submission.name, submission.series
    if not stored:
        for role, claimed in ("name", name), ("series", series), ("study", submission.study):
            refuse_if_taken(connection, claimed, but_as=role)
    if series and stored and stored.series != series:
        raise InputError(f"{name!r} is stored already, outside the series {series!r}. Rename one.")
    if series and not stored and (sibling := _a_repeat(connection, series)):
        _refuse_if_different(sibling, submission, any_seed=True)


def refuse_if_taken(connection: Connection, name: str | None, but_as: str | None = None) -> None:
    columns = (experiments.c[role] for role in ("name", "series", "study") if role != but_as)
    taken = select(experiments.c.id).where(or_(*(column == name for column in columns)))
    if name is not None and connection.scalar(taken.limit(1)):
        raise InputError(
            f"{name!r} names an experiment, a series or a study already, and cannot name both. "
            f"Give it another name, or remove the stored one with `evod delete {name}`."
        )


def _a_repeat(connection: Connection, series: str) -> Record | None:
    first = select(func.min(experiments.c.id)).where(experiments.c.series == series)
    return next(iter(records(connection, experiments.c.id == connection.scalar(first))), None)


def _create(connection: Connection, submission: Submission) -> None:
    problem, budget = submission.problem, submission.budget
    if problem is None:
        raise InputError(f"The data of {submission.name!r} is neither in its file nor stored.")
    refuse_idle_keys(submission)
    row = insert(experiments).values(
        name=submission.name,
        status="queued",
        series=submission.series,
        study=submission.study,
        variant=json.dumps(submission.variant, default=str) if submission.variant else None,
        problem=submission.kind,
        objective=problem.objective.name,
        direction="maximize" if problem.objective.maximize else "minimize",
        settings=submission.settings.model_dump_json(),
        chosen=json.dumps(submission.settings.chosen()),
        data_digest=problem.posed.digest,
        source=problem.posed.source,
        **limit_columns(budget if any(budget) else problem.default_budget, submission.goal),
    )
    id_ = connection.execute(row.returning(experiments.c.id)).scalar_one()
    datasets.save(connection, id_, problem.posed.parts)


def refuse_idle_keys(submission: Submission) -> None:
    if keys := submission.idle_keys:
        raise InputError(
            f"{', '.join(keys)}: no effect on {submission.name!r}, given its problem, algorithm "
            f"and encoding. Take {'them' if len(keys) > 1 else 'it'} out."
        )


def _refuse_if_different(stored: Record, submission: Submission, *, any_seed: bool = False) -> None:
    if found := differences(stored, submission, any_seed):
        raise InputError(
            f"The experiment {stored.name!r} differs from the stored one: {'; '.join(found[:6])}. "
            f"Give it another name, or remove the stored one with `evod delete {stored.name}`."
        )


def differences(stored: Record, submission: Submission, any_seed: bool = False) -> list[str]:
    """A default that has changed since is none: the stored experiment keeps the one it had."""
    if stored.problem != submission.kind:
        return [f"its problem was of the kind {stored.problem!r}, now {submission.kind!r}"]
    try:
        old = submission.settings.stored(stored.settings).flat()
    except ValidationError:
        return ["its stored settings cannot be read"]
    new = submission.settings.flat()
    chosen = {*stored.chosen, *submission.settings.chosen()} - ({"seed"} if any_seed else set())
    if keys := [key for key in new if key in chosen and old[key] != new[key]]:
        return [f"{key} was {old[key]!r}, now {new[key]!r}" for key in keys]
    if (problem := submission.problem) and problem.posed.digest != stored.digest:
        return [problem.change_of_source]
    return []
