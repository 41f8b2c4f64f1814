"""A history in outline. Nothing here reads the evaluations, or brings back more than a sample."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Connection,
    case,
    cast,
    func,
    literal,
    literal_column,
    or_,
    select,
)

from evod.core.trial import Individual, Place
from evod.store import schema


class Birth(NamedTuple):
    operator: str
    individual: int
    """The child or, if its growth was written back at once, what it grew into."""
    mean: float | None
    parent_mean: float | None
    """That of its better parent."""
    entered: bool
    """Whether it was let into the population."""


def populations(connection: Connection, experiment: int, trials: list[int]) -> list[list[Place]]:
    """Who was alive after each of `trials`, which ascend. It takes one pass, in the database."""
    c = schema.membership.c
    query = select(c.island, c.individual, c.entered_trial, c.left_trial).where(
        c.experiment_id == experiment,
        or_(schema.is_living, c.left_trial > _first_after_entry(trials)),
    )
    found: list[list[Place]] = [[] for _ in trials]
    for island, individual, entered, left in connection.execute(query):
        end = None if left is None else bisect_left(trials, left)
        for population in found[bisect_left(trials, entered) : end]:
            population.append(Place(island, individual))
    return [sorted(population) for population in found]


def _first_after_entry(trials: Sequence[int]) -> ColumnElement[int]:
    """The first of `trials` that is not before a stay's start, or else the last.

    A long run's lie on a log scale, so the latest few settle most stays. It is written as text,
    since SQLAlchemy would take longer to build it than a short run takes to answer.
    """
    steps = reversed(list(pairwise([-1, *trials])))
    cases = " ".join(f"WHEN entered_trial > {before:d} THEN {after:d}" for before, after in steps)
    return literal_column(f"CASE {cases} END")


def last_birth(connection: Connection, experiment: int) -> int:
    c = schema.individuals.c
    return connection.scalar(select(func.max(c.id)).where(c.experiment_id == experiment)) or 0


def outlines(
    connection: Connection, experiment: int, ids: Collection[int]
) -> dict[int, Individual]:
    """Those of `ids` that exist, without their genotypes and parents."""
    c = schema.individuals.c
    figures = c["born_trial", "evaluations", "diverged", "mean", "squares", "loss", "score", "cost"]
    query = select(c.id, c.connections, c.operator, *figures)
    rows = connection.execute(
        query.where(c.experiment_id == experiment, _among(connection, c.id, ids))
    )
    return {row[0]: Individual(row[0], "", row[1], row[2], (), *row[3:]) for row in rows.all()}


def genotypes(connection: Connection, experiment: int, ids: Collection[int]) -> dict[int, str]:
    c = schema.individuals.c
    query = select(c.id, c.genotype).where(
        c.experiment_id == experiment, _among(connection, c.id, ids)
    )
    return dict(connection.execute(query).all())


def _among(
    connection: Connection, column: ColumnElement[int], numbers: Collection[int]
) -> ColumnElement[bool]:
    """They travel as one parameter. A plain list makes Postgres scan a run that it thinks small."""
    listed = ",".join(map(str, sorted(numbers)))
    if connection.dialect.name == "sqlite":
        return column.in_(select(func.json_each(f"[{listed}]").table_valued("value")))
    array = select(cast(literal(f"{{{listed}}}"), ARRAY(BigInteger))).scalar_subquery()
    return column.in_(select(func.unnest(array)))


def parents(connection: Connection, experiment: int, last: int) -> dict[int, list[int]]:
    """Of everyone up to the individual `last`."""
    c, found = schema.lineage.c, defaultdict(list)
    query = select(c.child, c.parent).where(c.experiment_id == experiment, c.child <= last)
    for child, parent in connection.execute(query).all():
        found[child].append(parent)
    return found


def twins(connection: Connection, experiment: int, trials: Collection[int]) -> Counter[str]:
    """By operator, how many of those trials were of a child that already existed."""
    c = schema.twins.c
    query = select(c.operator).where(
        c.experiment_id == experiment, _among(connection, c.trial, trials)
    )
    return Counter(connection.scalars(query))


def retried(connection: Connection, experiment: int, since: int) -> list[int]:
    """Those who were tried again from the trial `since` on."""
    c = schema.trials.c
    again = c.experiment_id == experiment, c.trial >= since, c.kind != "birth"
    return list(set(connection.scalars(select(c.individual).where(*again))))


def births(
    connection: Connection, experiment: int, ids: Collection[int], islands: int, sign: int
) -> list[Birth]:
    """How those of `ids` that exist fared. `sign` is -1 if a higher mean is better."""
    child, parent, heir, tried = (schema.individuals.alias().c for _ in range(4))
    link, place = schema.lineage.c, schema.membership.c
    family = link.experiment_id == experiment
    grown = select(heir.id).where(
        *(family, link.parent == child.id),
        *(heir.experiment_id == experiment, heir.id == link.child),
    )
    parent_mean = select((func.min if sign > 0 else func.max)(parent.mean)).where(
        *(family, link.child == child.id),
        *(parent.experiment_id == experiment, parent.id == link.parent),
    )
    measured = case((child.evaluations > 0, child.id), else_=grown.scalar_subquery())
    query = select(child.operator, measured, parent_mean.scalar_subquery()).where(
        child.experiment_id == experiment, _among(connection, child.id, ids)
    )
    born = [row for row in connection.execute(query.order_by(child.id)).all() if row[1]]
    stay = select(place.entered_trial).where(
        place.experiment_id == experiment,
        place.island == tried.born_trial % islands,
        place.individual == tried.id,
    )
    fates = select(tried.id, tried.mean, stay.limit(1).scalar_subquery()).where(
        tried.experiment_id == experiment, _among(connection, tried.id, {row[1] for row in born})
    )
    fared = {id_: (mean, entered) for id_, mean, entered in connection.execute(fates).all()}
    return [
        Birth(operator, id_, fared[id_][0], before, entered=fared[id_][1] is not None)
        for operator, id_, before in born
        if operator != "write-back" or before is not None
    ]
