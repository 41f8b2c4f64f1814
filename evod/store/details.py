"""The latest evaluations, children and failures: a page of each, however many there are."""

from typing import Any

from sqlalchemy import Connection, and_, exists, func, select

from evod.store import schema


def evaluations(
    connection: Connection, experiment: int, individual: int, most: int
) -> list[tuple[int, float | None]]:
    """The trial and the value of its latest in the search, oldest first."""
    c, tried = schema.evaluations.c, schema.trials.c
    its = select(tried.trial).where(
        tried.experiment_id == experiment, tried.individual == individual
    )
    latest = its.order_by(tried.trial.desc()).limit(most)
    query = select(c.trial, c.tsse).where(c.experiment_id == experiment, c.trial.in_(latest))
    rows = connection.execute(query.order_by(c.trial.desc(), c.replicate.desc()).limit(most))
    return [(trial, value) for trial, value in reversed(rows.all())]


def children(
    connection: Connection, experiment: int, parent: int, most: int
) -> tuple[int, dict[int, bool]]:
    """How many it has, and for the latest whether each has children of its own."""
    c, onward = schema.lineage.c, schema.lineage.alias().c
    its = and_(c.experiment_id == experiment, c.parent == parent)
    bred = exists().where(onward.experiment_id == experiment, onward.parent == c.child)
    latest = connection.execute(
        select(c.child, bred).where(its).order_by(c.child.desc()).limit(most)
    )
    return connection.scalar(select(func.count()).where(its)) or 0, dict(latest.all())


def failures(connection: Connection, experiment: int, most: int) -> tuple[int, list[Any]]:
    """How many evaluations of the search failed, and the latest, newest first."""
    c = schema.failures.c
    its = and_(c.experiment_id == experiment, c.stage == "search")
    query = select(c.trial, c.individual, c.kind, c.message, c.traceback).where(its)
    latest = connection.execute(query.order_by(c.trial.desc(), c.replicate.desc()).limit(most))
    return connection.scalar(select(func.count()).where(its)) or 0, list(latest.all())
