"""Read individuals, their ancestry and their weights."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, select

from evod.core.blobs import unpack
from evod.core.trial import Individual, Place, State
from evod.store import schema

_IDS_PER_QUERY = 10_000


def by_id(connection: Connection, experiment: int, ids: Iterable[int]) -> dict[int, Individual]:
    """Those of `ids` that exist, without their weights."""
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
            found[row["id"]] = Individual(**row, parents=tuple(sorted(parents[row["id"]])))
    return found


def places(connection: Connection, experiment: int) -> list[Place]:
    c = schema.membership.c
    query = select(c.island, c.individual).where(c.experiment_id == experiment, schema.is_living)
    return sorted(Place(*row) for row in connection.execute(query))


def living(connection: Connection, experiment: int) -> list[Individual]:
    ids = (place.individual for place in places(connection, experiment))
    return list(by_id(connection, experiment, ids).values())


def weights(connection: Connection, experiment: int, only: int | None = None) -> dict[int, State]:
    """By id, those of all the living that have any, or of just one."""
    c = schema.weights.c
    query = select(c.individual, c.content).where(c.experiment_id == experiment)
    if only is not None:
        query = query.where(c.individual == only)
    return {id_: unpack(content) for id_, content in connection.execute(query)}


def confirmations(connection: Connection, experiment: int) -> list[list[float | None]]:
    """The TSSEs of each of the trials that last measured the leader."""
    c = schema.confirmations.c
    query = select(c.trial, c.tsse).where(c.experiment_id == experiment)
    trials: dict[int, list[float | None]] = {}
    for trial, tsse in connection.execute(query.order_by(c.trial, c.replicate)):
        trials.setdefault(trial, []).append(tsse)
    return list(trials.values())


def having_weights(connection: Connection, experiment: int) -> list[int]:
    c = schema.weights.c
    return sorted(connection.scalars(select(c.individual).where(c.experiment_id == experiment)))


def growth(connection: Connection, experiment: int, trial: int) -> list[dict[str, Any]]:
    c = schema.growth.c
    query = select(*c[2:]).where(c.experiment_id == experiment, c.trial == trial).order_by(c.step)
    rows = connection.execute(query).mappings()
    return [{**row, "sizes": [int(size) for size in row["sizes"].split()]} for row in rows]
