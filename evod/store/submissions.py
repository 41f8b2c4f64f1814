"""Take in an experiment: as a new one, or as the continuation of a stored one."""

from dataclasses import dataclass

from pydantic import ValidationError
from sqlalchemy import Connection, func, insert, select

from evod.core.budget import Budget
from evod.core.defaults import differences
from evod.core.errors import InputError
from evod.networks.settings import Settings
from evod.problems.tables.table import Table
from evod.store import datasets
from evod.store.experiments import Record, budget_columns, lookup, records, resume, set_status
from evod.store.schema import experiments

TASK_BUDGET, TABLE_BUDGET = Budget(trials=2000), Budget(seconds=30.0)


@dataclass(frozen=True)
class Submission:
    name: str
    settings: Settings
    budget: Budget
    """With no limit in it, a new experiment gets the default and a stored one keeps its own."""
    table: Table | None = None
    """May be left out if the database has it."""
    series: str | None = None


def take_in(connection: Connection, submission: Submission, *, restart: bool) -> str | None:
    """With `restart`, a paused or failed experiment goes on too. May return news of its budget."""
    stored = lookup(connection, submission.name)
    _check_series(connection, submission, stored)
    if stored is None:
        _create(connection, submission)
        return None
    _refuse_if_different(stored, submission)
    budget = stored.budget.raised_to(submission.budget, stored.progress)
    if restart or stored.status not in ("paused", "failed"):
        resume(connection, stored, budget)
    else:
        set_status(connection, stored.id, stored.status, stored.reason, **budget_columns(budget))
    if budget != stored.budget:
        return f"{stored.name}: the budget is now {budget}, not {stored.budget}."
    if any(submission.budget) and submission.budget != budget:
        return f"{stored.name}: the stored budget of {budget} stands. `evod resume` can change it."
    return None


def _check_series(connection: Connection, submission: Submission, stored: Record | None) -> None:
    """A name means one experiment or one series, whose repeats differ in their seeds alone."""
    name, series = submission.name, submission.series
    if (series and lookup(connection, series)) or (not stored and _a_repeat(connection, name)):
        raise InputError(
            f"{series or name!r} cannot name both a series and a single experiment. "
            f"Give it another name, or remove the stored one with `evod delete {series or name}`."
        )
    if series and stored and stored.series != series:
        raise InputError(f"{name!r} is stored already, outside the series {series!r}. Rename one.")
    if series and not stored and (sibling := _a_repeat(connection, series)):
        _refuse_if_different(sibling, submission, any_seed=True)


def _a_repeat(connection: Connection, series: str) -> Record | None:
    first = select(func.min(experiments.c.id)).where(experiments.c.series == series)
    return next(iter(records(connection, experiments.c.id == connection.scalar(first))), None)


def _create(connection: Connection, submission: Submission) -> None:
    table, budget = submission.table, submission.budget
    if table is None and submission.settings.task is None:
        raise InputError(f"The data of {submission.name!r} is neither in its file nor stored.")
    if not any(budget):
        budget = TABLE_BUDGET if table else TASK_BUDGET
    row = insert(experiments).values(
        name=submission.name,
        status="queued",
        series=submission.series,
        settings=submission.settings.model_dump_json(),
        data_digest=table.digest if table else None,
        **budget_columns(budget),
    )
    id_ = connection.execute(row.returning(experiments.c.id)).scalar_one()
    if table:
        datasets.save(connection, id_, table)


def _refuse_if_different(stored: Record, submission: Submission, *, any_seed: bool = False) -> None:
    try:
        settings = Settings.model_validate_json(stored.settings)
        if any_seed:
            settings = settings.model_copy(update={"seed": submission.settings.seed})
        found = differences(settings, submission.settings)
    except ValidationError:
        found = ["its stored settings cannot be read"]
    if not found and submission.table and submission.table.digest != stored.data_digest:
        found = ["the table's data has changed"]
    if found:
        raise InputError(
            f"The experiment {stored.name!r} differs from the stored one: {'; '.join(found[:6])}. "
            f"Give it another name, or remove the stored one with `evod delete {stored.name}`."
        )
