"""How experiments are getting on."""

import time
from typing import Any, TypedDict

from evod.store import experiments, lock, space
from evod.store.database import Database
from evod.store.experiments import Record, Status


class StatusRow(TypedDict):
    name: str
    status: Status
    reason: str | None
    """Why it failed, or why it waits."""
    series: str | None
    """The name that it shares with its repeats."""
    study: str | None
    variant: dict[str, Any]
    """The values that its study's sweep gave it."""
    origin: str | None
    """The experiment that it is a fork of, from `origin_trial` on."""
    origin_trial: int | None
    problem: str
    """Its kind: patterns, table or function."""
    objective: str
    trials: int
    evaluations: int
    """Those of the search, without the playoff and the confirmation."""
    seconds: float
    work: int
    max_trials: int | None
    max_seconds: float | None
    max_work: int | None
    max_evaluations: int | None
    until: float | None
    ended_by: str | None
    """Once it is done: trials, seconds, work, evaluations or goal."""
    progress: float
    """The share of the budget that is used."""
    rate: float | None
    """Trials a second, while it runs."""
    seconds_left: float | None
    result: float | None
    """Once it has ended or paused, the `fitness` that `best` gives."""
    fitness: float | None
    """That, or until then the leader's."""
    leader: int | None
    """The best individual so far. Its figures follow; selection flatters them."""
    connections: int | None
    tsse: float | None
    score: float | None
    daemon_alive: bool
    trainers: int
    busy: float | None
    """The share of their time that the daemon's trainers lately spent training."""
    database_bytes: int
    database_growth: float | None
    """Bytes a second, lately, of all experiments together."""


class DaemonState(TypedDict):
    host: str
    pid: int
    trainers: int
    busy: float
    silence: float
    """Seconds since its last heartbeat. Over a minute, it is frozen or cannot write."""


def daemon_state(database: Database) -> DaemonState | None:
    if not lock.is_served(database):
        return None
    with database.reading() as connection:
        row = lock.daemon_row(connection)
    return row and DaemonState(
        host=row.host,
        pid=row.pid,
        trainers=row.workers,
        busy=row.busy,
        silence=max(time.time() - row.heartbeat, 0.0),
    )


def status_rows(database: Database, name: str | None = None) -> list[StatusRow]:
    daemon, room = daemon_state(database), space.measure(database)
    with database.reading() as connection:
        records = experiments.named(connection, name)
        leaders = experiments.leaders(connection)
    is_working = daemon is not None and daemon["trainers"] > 0
    rows = []
    for record in records:
        rate = record.rate if is_working and record.status == "running" else None
        connections, mean, score = leaders.get(record.id, (None, None, None))
        done = record.status == "done"
        rows.append(
            StatusRow(
                name=record.name,
                status=record.status,
                reason=record.reason,
                study=record.study,
                variant=record.variant,
                origin=record.origin,
                origin_trial=record.origin_trial,
                problem=record.problem,
                objective=record.objective.name,
                series=record.series,
                trials=record.progress.trials,
                evaluations=record.progress.evaluations,
                seconds=record.progress.seconds,
                work=record.progress.work,
                max_trials=record.budget.trials,
                max_seconds=record.budget.seconds,
                max_work=record.budget.work,
                max_evaluations=record.budget.evaluations,
                until=record.goal,
                ended_by=record.ended_by,
                progress=1.0 if done else min(record.budget.share_used(record.progress), 1.0),
                rate=rate,
                seconds_left=_seconds_left(record, rate) if rate else None,
                leader=record.leader,
                connections=connections,
                result=record.result,
                fitness=next((v for v in (record.result, score, mean) if v is not None), None),
                tsse=None if record.problem == "function" else mean,
                score=score,
                daemon_alive=daemon is not None,
                trainers=daemon["trainers"] if daemon else 0,
                busy=daemon["busy"] if daemon else None,
                database_bytes=room["bytes"],
                database_growth=room["growth"],
            )
        )
    return rows


def _seconds_left(record: Record, rate: float) -> float:
    progress = record.progress
    work, evaluations = (rate * max(n, 1) / progress.trials for n in progress[2:])
    speeds = rate, 1.0, work, evaluations
    budgets = zip(record.budget, progress, speeds, strict=True)
    return max(min((limit - used) / speed for limit, used, speed in budgets if limit), 0.0)
