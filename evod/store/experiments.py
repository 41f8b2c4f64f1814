"""Experiments as rows: finding them and steering them.

Steering needs no message to the daemon. It commits an experiment's work only while the status is
as it left it, so to change the status is to take the experiment away from it.
"""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Row, and_, delete, or_, select, update

from evod.core.budget import Budget, Progress
from evod.core.errors import InputError, suggest
from evod.core.objective import Objective
from evod.store.schema import experiments, individuals, metadata

Status = Literal["queued", "running", "paused", "done", "failed"]


@dataclass(frozen=True)
class Record:
    id: int
    name: str
    status: Status
    reason: str | None
    """Why it failed, or why it waits."""
    series: str | None
    problem: str
    """The kind of problem."""
    objective: Objective
    settings: str
    """As JSON."""
    chosen: list[str]
    """The settings that were not at their defaults when it was stored."""
    digest: str | None
    source: str | None
    """Where its code came from, if it has any."""
    budget: Budget
    goal: float | None
    progress: Progress
    ended_by: str | None
    """If it is done, a field of `Budget`, or "goal"."""
    leader: int | None
    is_confirmed: bool
    """Whether the stored playoff and confirmation are of the search as it stands."""
    rate: float | None
    result: float | None
    """Once the search has ended or paused, its winner's figure."""
    study: str | None
    variant: dict[str, Any]
    """The values that its study's sweep gave it."""
    origin: str | None
    origin_trial: int | None
    stages: list["Stage"]
    """For a fork, the settings under which its first trials are done."""

    @property
    def stage(self) -> "Stage | None":
        """The one that it is in, unless it has reached its own settings."""
        return next((stage for stage in self.stages if self.progress.trials < stage.until), None)

    @property
    def used(self) -> Progress:
        """Its progress, with the limit that ended it as used up.

        A search stops short of some limits, to leave room for its playoff.
        """
        limits = zip(Budget._fields, self.budget, self.progress, strict=True)
        return Progress._make(
            max(used, limit or 0) if name == self.ended_by else used for name, limit, used in limits
        )


class Stage(NamedTuple):
    until: int
    settings: str


class Request(NamedTuple):
    """An experiment that needs a daemon."""

    name: str
    status: Status
    reason: str | None
    source: str | None
    digest: str | None


def _record(row: Row[Any]) -> Record:
    return Record(
        *(row.id, row.name, row.status, row.reason, row.series, row.problem),
        objective=Objective(row.objective, row.direction == "maximize"),
        settings=row.settings,
        chosen=json.loads(row.chosen),
        digest=row.data_digest,
        source=row.source,
        budget=Budget(row.max_trials, row.max_seconds, row.max_work, row.max_evaluations),
        goal=row.goal,
        progress=Progress(row.trials, row.seconds, row.work, row.evaluations),
        ended_by=row.ended_by,
        leader=row.leader,
        is_confirmed=row.confirmed_trials == row.trials,
        rate=row.rate,
        result=row.result,
        study=row.study,
        variant=json.loads(row.variant or "{}"),
        origin=row.origin,
        origin_trial=row.origin_trial,
        stages=[Stage(**stage) for stage in json.loads(row.stages or "[]")],
    )


def records(connection: Connection, *conditions: Any) -> list[Record]:
    query = select(experiments).where(*conditions).order_by(experiments.c.id)
    return [_record(row) for row in connection.execute(query)]


def lookup(connection: Connection, name: str) -> Record | None:
    return next(iter(records(connection, experiments.c.name == name)), None)


def named(connection: Connection, name: str | None) -> list[Record]:
    """The experiment of that name, or else all of that series or study. With no name, all."""
    if name is None:
        return records(connection)
    if record := lookup(connection, name):
        return [record]
    if repeats := records(
        connection, or_(experiments.c.series == name, experiments.c.study == name)
    ):
        return repeats
    names = connection.scalars(select(experiments.c.name)).all()
    hint = suggest(name, names) if names else "Start one with `evod run`."
    raise InputError(f"There is no experiment named {name!r}. {hint}")


def leaders(connection: Connection) -> dict[int, tuple[int, float | None, float | None]]:
    """By experiment, its leader's size, mean and score. The outer join fixes SQLite's plan."""
    c, leader = experiments.c, individuals.c
    query = select(c.id, leader.connections, leader.mean, leader.score).outerjoin(
        individuals, and_(leader.experiment_id == c.id, leader.id == c.leader)
    )
    return {id_: (size, mean, score) for id_, size, mean, score in connection.execute(query)}


def needing_a_daemon(connection: Connection) -> dict[int, Request]:
    """By id, those that are unfinished, or paused and not yet confirmed."""
    c = experiments.c
    to_confirm = and_(c.status == "paused", c.confirmed_trials != c.trials)
    query = select(c.id, c.name, c.status, c.reason, c.source, c.data_digest).where(
        or_(c.status.in_(("queued", "running")), to_confirm)
    )
    return {id_: Request(*rest) for id_, *rest in connection.execute(query.order_by(c.id))}


def limit_columns(budget: Budget, goal: float | None) -> dict[str, float | None]:
    return {f"max_{name}": limit for name, limit in budget._asdict().items()} | {"goal": goal}


def set_status(
    connection: Connection, id_: int, status: Status, reason: str | None = None, **columns: Any
) -> None:
    values = {"status": status, "reason": reason, "rate": None, **columns}
    connection.execute(update(experiments).where(experiments.c.id == id_).values(values))


def start(connection: Connection, ids: Collection[int]) -> None:
    queued = update(experiments).where(experiments.c.id.in_(ids), experiments.c.status == "queued")
    connection.execute(queued.values(status="running", reason=None))


def explain_wait(connection: Connection, id_: int, reason: str) -> None:
    unfinished = experiments.c.id == id_, experiments.c.status.in_(("queued", "running"))
    connection.execute(update(experiments).where(*unfinished).values(reason=reason))


def pause(connection: Connection, record: Record) -> None:
    if record.status in ("queued", "running"):
        set_status(connection, record.id, "paused")


def resume(connection: Connection, record: Record, budget: Budget, goal: float | None) -> bool:
    """Queue it with those limits. False if it is done, and they leave it so."""
    has_met_goal = record.ended_by == "goal" and goal == record.goal
    if record.status == "done" and (has_met_goal or budget.is_spent(record.used)):
        return False
    set_status(connection, record.id, "queued", None, ended_by=None, **limit_columns(budget, goal))
    return True


def remove(connection: Connection, record: Record) -> None:
    for table in metadata.tables.values():
        if "experiment_id" in table.c:
            connection.execute(delete(table).where(table.c.experiment_id == record.id))
    connection.execute(delete(experiments).where(experiments.c.id == record.id))
