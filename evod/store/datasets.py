"""An experiment's table, copied into the database in parts that are read separately."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import Connection, select

from evod.store.bulk import insert_values
from evod.store.packing import pack, unpack
from evod.store.schema import datasets
from evod.tasks.tables.table import Sealed, Summary, Table
from evod.values.preprocessing import Preprocessing
from evod.values.task import Task

_ARRAYS = "inputs", "targets", "folds", "repeats"


@dataclass(frozen=True)
class About:
    """All of a table but its rows."""

    summary: Summary
    preprocessing: Preprocessing
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]

    def empty_task(self) -> Task:
        """Enough to develop genotypes."""
        names = self.input_names, self.output_names
        inputs, targets = (np.empty((0, len(side)), np.float32) for side in names)
        return Task(self.summary.kind, inputs, targets, *names)


@cache
def _adapter() -> TypeAdapter[About]:
    return TypeAdapter(About)


def save(connection: Connection, experiment: int, table: Table) -> None:
    task = table.task
    about = About(table.summary, table.preprocessing, task.input_names, task.output_names)
    parts = {
        "about": _adapter().dump_json(about),
        "search": pack({name: getattr(task, name) for name in _ARRAYS}),
        "sealed": pack(table.sealed and vars(table.sealed)),
    }
    for part in parts.items():
        insert_values(connection, datasets, [experiment, *part])


def _content(connection: Connection, experiment: int, part: str) -> Any:
    c = datasets.c
    return connection.scalar(select(c.content).where(c.experiment_id == experiment, c.part == part))


def about(connection: Connection, experiment: int) -> About:
    return _adapter().validate_json(_content(connection, experiment, "about"))


def task(connection: Connection, experiment: int) -> Task:
    arrays = unpack(_content(connection, experiment, "search"))
    return replace(about(connection, experiment).empty_task(), **arrays)


def sealed(connection: Connection, experiment: int) -> Sealed | None:
    arrays = unpack(_content(connection, experiment, "sealed"))
    return Sealed(**arrays) if arrays else None
