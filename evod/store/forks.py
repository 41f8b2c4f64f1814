"""A fork is an experiment that first repeats its origin's trials, under its origin's settings.

So it needs no snapshot of the past: one seed gives one history, inherited state included.
"""

import json
from collections import defaultdict
from typing import Any

from sqlalchemy import Connection, Table, and_, insert, literal, select

from evod.core.budget import Budget
from evod.core.settings import Settings
from evod.core.trial import Failure, Result
from evod.store import schema
from evod.store.experiments import Record, Stage, limit_columns, lookup
from evod.store.submissions import refuse_if_taken

MOST_RECORDED = 20_000
"""Results that are read at once, while the daemon serves nobody else."""


def create(
    connection: Connection,
    origin: Record,
    name: str,
    at: int,
    settings: Settings,
    budget: Budget,
    goal: float | None,
) -> None:
    refuse_if_taken(connection, name)
    stages = [stage for stage in origin.stages if stage.until < at]
    if at:
        later = (stage.settings for stage in origin.stages if stage.until >= at)
        stages.append(Stage(at, next(later, origin.settings)))
    c, parts = schema.experiments.c, schema.datasets.c
    same = select(*c["problem", "objective", "direction", "data_digest", "source"])
    row = insert(schema.experiments).values(
        **connection.execute(same.where(c.id == origin.id)).mappings().one(),
        **limit_columns(budget, goal),
        name=name,
        status="queued",
        settings=settings.model_dump_json(),
        chosen=json.dumps(settings.chosen()),
        origin=origin.name,
        origin_trial=at,
        stages=json.dumps([stage._asdict() for stage in stages]),
    )
    id_ = connection.execute(row.returning(c.id)).scalar_one()
    copies = select(literal(id_), parts.part, parts.content).where(parts.experiment_id == origin.id)
    connection.execute(insert(schema.datasets).from_select(list(parts), copies))


def recorded(connection: Connection, fork: Record, until: int) -> dict[int, tuple[str, Result]]:
    """By trial, the genotypes and results that the origin still has of the fork's next trials.

    They hold no inherited state.
    """
    origin, start = lookup(connection, fork.origin or ""), fork.progress.trials
    if origin is None or origin.digest != fork.digest or origin.id > fork.id:
        return {}

    def rows(table: Table, *columns: Any, where: Any = True) -> dict[int, list[Any]]:
        c, found = table.c, defaultdict(list)
        query = select(c.trial, *columns).where(
            c.experiment_id == origin.id,
            c.trial >= start,
            c.trial < min(until, start + MOST_RECORDED),
            where,
        )
        for trial, *rest in connection.execute(query.order_by(*table.primary_key)):
            found[trial].append(tuple(rest))
        return found

    tried, born, failed = schema.trials.c, schema.individuals.c, schema.failures.c
    its = and_(born.experiment_id == origin.id, born.id == tried.individual)
    values = rows(schema.evaluations, schema.evaluations.c.tsse)
    metrics = rows(schema.metrics, *schema.metrics.c["replicate", "name", "value"])
    failures = rows(schema.failures, *failed[Failure._fields], where=failed.stage == "search")
    trials = rows(schema.trials, born.genotype, tried.work, tried.cost, where=its)
    return {
        trial: (
            genotype,
            Result(
                [value for (value,) in values[trial]],
                work,
                cost=cost,
                metrics=tuple(metrics[trial]),
                failures=tuple(map(Failure._make, failures[trial])),
            ),
        )
        for trial, [(genotype, work, cost)] in trials.items()
        if trial in values
    }
