"""Read individuals, with their ancestry, their state and their evaluations."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Row, Table, and_, func, select

from evod.core.blobs import unpack
from evod.core.trial import Individual, Place, State
from evod.store import schema

_IDS_PER_QUERY = 10_000


def by_id(connection: Connection, experiment: int, ids: Iterable[int]) -> dict[int, Individual]:
    """Those of `ids` that exist, without their state."""
    c, links = schema.individuals.c, schema.lineage.c
    wanted, found = sorted(set(ids)), {}
    for start in range(0, len(wanted), _IDS_PER_QUERY):
        some = wanted[start : start + _IDS_PER_QUERY]
        parents: dict[int, list[int]] = {id_: [] for id_ in some}
        mine = links.experiment_id == experiment, links.child.in_(some)
        for child, parent in connection.execute(select(links.child, links.parent).where(*mine)):
            parents[child].append(parent)
        query = select(*c[1:]).where(c.experiment_id == experiment, c.id.in_(some))
        for row in connection.execute(query).mappings():
            fields = {"size" if key == "connections" else key: row[key] for key in row}
            found[row["id"]] = Individual(**fields, parents=tuple(sorted(parents[row["id"]])))
    return found


def everyone(
    connection: Connection, experiment: int, columns: list[str]
) -> Iterable[Sequence[Any]]:
    """Each id with those columns, read as they are needed."""
    c = schema.individuals.c
    query = select(c.id, *(c[name] for name in columns)).where(c.experiment_id == experiment)
    return connection.execute(query.order_by(c.id).execution_options(yield_per=_IDS_PER_QUERY))


def descent(connection: Connection, experiment: int) -> Iterable[Row[int, int]]:
    """Each parent with its child."""
    c = schema.lineage.c
    query = select(c.parent, c.child).where(c.experiment_id == experiment)
    return connection.execute(
        query.order_by(c.child, c.parent).execution_options(yield_per=_IDS_PER_QUERY)
    )


def first_to_reach(
    connection: Connection, experiment: int, goal: float, maximize: bool
) -> int | None:
    """The trial that bore the first individual whose score, or else its mean, is that good."""
    c = schema.individuals.c
    fitness = func.coalesce(c.score, c.mean)
    query = select(c.born_trial).where(
        c.experiment_id == experiment,
        c.diverged == 0,
        fitness >= goal if maximize else fitness <= goal,
    )
    trial: int | None = connection.scalar(query.order_by(c.id).limit(1))
    return trial


def places(connection: Connection, experiment: int) -> list[Place]:
    c = schema.membership.c
    query = select(c.island, c.individual).where(c.experiment_id == experiment, schema.is_living)
    return sorted(Place(*row) for row in connection.execute(query))


def living(connection: Connection, experiment: int) -> list[Individual]:
    ids = (place.individual for place in places(connection, experiment))
    return list(by_id(connection, experiment, ids).values())


def states(connection: Connection, experiment: int, only: int | None = None) -> dict[int, State]:
    """By id, those of all the living that have any, or of just one."""
    c = schema.weights.c
    query = select(c.individual, c.content).where(c.experiment_id == experiment)
    if only is not None:
        query = query.where(c.individual == only)
    return {id_: unpack(content) for id_, content in connection.execute(query)}


def final_trials(
    connection: Connection, experiment: int, table: Table
) -> list[tuple[int, list[float | None]]]:
    """The individual and the values of each trial of the last playoff, or confirmation."""
    c = table.c
    query = select(c.trial, c.individual, c.tsse).where(c.experiment_id == experiment)
    trials: dict[int, tuple[int, list[float | None]]] = {}
    for trial, individual, value in connection.execute(query.order_by(c.trial, c.replicate)):
        trials.setdefault(trial, (individual, []))[1].append(value)
    return list(trials.values())


def metrics(connection: Connection, experiment: int, individual: int) -> dict[str, float | None]:
    """The mean of each other number that its evaluations returned."""
    c, tried = schema.metrics.c, schema.trials.c
    query = (
        select(c.name, func.avg(c.value))
        .join(schema.trials, and_(tried.experiment_id == c.experiment_id, tried.trial == c.trial))
        .where(tried.experiment_id == experiment, tried.individual == individual)
    )
    return dict(connection.execute(query.group_by(c.name).order_by(c.name)).all())


def failure(connection: Connection, experiment: int, individual: int) -> dict[str, Any] | None:
    """The first failure among its evaluations in the search."""
    c, tried = schema.failures.c, schema.trials.c
    its = select(tried.trial).where(
        tried.experiment_id == experiment, tried.individual == individual
    )
    query = select(c.trial, c.kind, c.message, c.traceback).where(
        c.experiment_id == experiment, c.stage == "search", c.trial.in_(its)
    )
    found = connection.execute(query.order_by(c.trial, c.replicate).limit(1)).mappings().first()
    return dict(found) if found else None


def having_state(connection: Connection, experiment: int) -> list[int]:
    c = schema.weights.c
    return sorted(connection.scalars(select(c.individual).where(c.experiment_id == experiment)))


def growth(connection: Connection, experiment: int, trial: int) -> list[dict[str, Any]]:
    c = schema.growth.c
    query = select(*c[2:]).where(c.experiment_id == experiment, c.trial == trial).order_by(c.step)
    rows = connection.execute(query).mappings()
    return [{**row, "sizes": [int(size) for size in row["sizes"].split()]} for row in rows]
