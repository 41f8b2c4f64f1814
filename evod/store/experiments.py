"""Experiments as rows: finding them and steering them.

Steering needs no message to the daemon. It commits an experiment's work only while the status is
as it left it, so to change the status is to take the experiment away from it.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection, Row, and_, delete, or_, select, update

from evod.core.budget import Budget, Progress
from evod.core.errors import InputError, suggest
from evod.store.schema import experiments, individuals, metadata

Status = Literal["queued", "running", "paused", "done", "failed"]


@dataclass(frozen=True)
class Record:
    id: int
    name: str
    status: Status
    reason: str | None
    series: str | None
    settings: str
    """As JSON."""
    data_digest: str | None
    budget: Budget
    progress: Progress
    evaluations: int
    leader: int | None
    is_confirmed: bool
    """Whether the confirmations are of today's leader."""
    rate: float | None


def _record(row: Row[Any]) -> Record:
    return Record(
        *(row.id, row.name, row.status, row.reason, row.series, row.settings, row.data_digest),
        Budget(row.max_trials, row.max_seconds, row.max_work),
        Progress(row.trials, row.seconds, row.work),
        *(row.evaluations, row.leader, row.confirmed_trials == row.trials, row.rate),
    )


def records(connection: Connection, *conditions: Any) -> list[Record]:
    query = select(experiments).where(*conditions).order_by(experiments.c.id)
    return [_record(row) for row in connection.execute(query)]


def lookup(connection: Connection, name: str) -> Record | None:
    return next(iter(records(connection, experiments.c.name == name)), None)


def named(connection: Connection, name: str | None) -> list[Record]:
    """The experiment of that name, or else the repeats of that series. With no name, all."""
    if name is None:
        return records(connection)
    if record := lookup(connection, name):
        return [record]
    if repeats := records(connection, experiments.c.series == name):
        return repeats
    names = connection.scalars(select(experiments.c.name)).all()
    hint = suggest(name, names) if names else "Start one with `evod run`."
    raise InputError(f"There is no experiment named {name!r}. {hint}")


def leaders(connection: Connection) -> dict[int, tuple[int, float | None, float | None]]:
    """By experiment, its leader's connections, mean TSSE and score."""
    c, leader = experiments.c, individuals.c
    query = select(c.id, leader.connections, leader.mean, leader.score).join(
        individuals, and_(leader.experiment_id == c.id, leader.id == c.leader)
    )
    return {id_: (size, mean, score) for id_, size, mean, score in connection.execute(query)}


def needing_a_daemon(connection: Connection) -> dict[int, tuple[str, Status]]:
    """By id, the name and status of those that are unfinished, or paused and not yet confirmed."""
    c = experiments.c
    to_confirm = and_(c.status == "paused", c.confirmed_trials != c.trials)
    query = select(c.id, c.name, c.status).where(
        or_(c.status.in_(("queued", "running")), to_confirm)
    )
    return {id_: (name, status) for id_, name, status in connection.execute(query.order_by(c.id))}


def budget_columns(budget: Budget) -> dict[str, float | None]:
    return dict(zip(("max_trials", "max_seconds", "max_work"), budget, strict=True))


def set_status(
    connection: Connection, id_: int, status: Status, reason: str | None = None, **columns: Any
) -> None:
    values = {"status": status, "reason": reason, "rate": None, **columns}
    connection.execute(update(experiments).where(experiments.c.id == id_).values(values))


def start(connection: Connection, ids: Collection[int]) -> None:
    queued = update(experiments).where(experiments.c.id.in_(ids), experiments.c.status == "queued")
    connection.execute(queued.values(status="running"))


def pause(connection: Connection, record: Record) -> None:
    if record.status in ("queued", "running"):
        set_status(connection, record.id, "paused")


def resume(connection: Connection, record: Record, budget: Budget) -> None:
    """Queue it with that budget, unless it is done and stays so."""
    if record.status != "done" or not budget.is_spent(record.progress):
        set_status(connection, record.id, "queued", None, **budget_columns(budget))


def remove(connection: Connection, record: Record) -> None:
    for table in metadata.tables.values():
        if "experiment_id" in table.c:
            connection.execute(delete(table).where(table.c.experiment_id == record.id))
    connection.execute(delete(experiments).where(experiments.c.id == record.id))
