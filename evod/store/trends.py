"""A history in outline. Nothing here reads the evaluations, or brings back more than a sample."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, case, exists, func, literal, or_, select

from evod.core.trial import Place
from evod.store import schema


class Birth(NamedTuple):
    operator: str
    trial: int
    connections: int
    tsse: float | None
    score: float | None
    parent_tsse: float | None
    """That of its better parent."""
    entered: bool
    """Whether it was let into the population."""


def populations(connection: Connection, experiment: int, trials: list[int]) -> list[list[Place]]:
    """Who was alive after each of `trials`, which ascend. It takes one pass, in the database."""
    c = schema.membership.c
    query = select(c.island, c.individual, c.entered_trial, c.left_trial).where(
        c.experiment_id == experiment,
        or_(schema.is_living, c.left_trial > _first_from(c.entered_trial, trials)),
    )
    found: list[list[Place]] = [[] for _ in trials]
    for island, individual, entered, left in connection.execute(query):
        end = None if left is None else bisect_left(trials, left)
        for population in found[bisect_left(trials, entered) : end]:
            population.append(Place(island, individual))
    return [sorted(population) for population in found]


def _first_from(trial: ColumnElement[int], trials: Sequence[int]) -> ColumnElement[int]:
    """The first of `trials` that is not before `trial`, or else the last: bisection in SQL."""
    if not (half := len(trials) // 2):
        return literal(trials[0])
    earlier, later = _first_from(trial, trials[:half]), _first_from(trial, trials[half:])
    return case((trial <= trials[half - 1], earlier), else_=later)


def last_birth(connection: Connection, experiment: int) -> int:
    c = schema.individuals.c
    return connection.scalar(select(func.max(c.id)).where(c.experiment_id == experiment)) or 0


def births(
    connection: Connection, experiment: int, ids: Sequence[int], islands: int
) -> list[Birth]:
    """How those of `ids` that exist fared.

    One whose growth was written back at once has no evaluations. It fared as what it grew into.
    """
    child, parent, heir, tried = (schema.individuals.alias().c for _ in range(4))
    link, place = schema.lineage.c, schema.membership.c
    family = link.experiment_id == experiment
    grown = select(heir.id).where(
        *(family, link.parent == child.id),
        *(heir.experiment_id == experiment, heir.id == link.child),
    )
    parent_tsse = select(func.min(parent.mean)).where(
        *(family, link.child == child.id),
        *(parent.experiment_id == experiment, parent.id == link.parent),
    )
    entered = exists().where(
        place.experiment_id == experiment,
        place.island == tried.born_trial % islands,
        place.individual == tried.id,
    )
    columns: list[Any] = [child.operator, *tried["born_trial", "connections", "mean", "score"]]
    query = select(*columns, parent_tsse.scalar_subquery(), entered).where(
        *(child.experiment_id == experiment, child.id.in_(ids), tried.experiment_id == experiment),
        tried.id == case((child.evaluations > 0, child.id), else_=grown.scalar_subquery()),
    )
    found = map(Birth._make, connection.execute(query.order_by(child.id)))
    return [b for b in found if b.operator != "write-back" or b.parent_tsse is not None]
