"""An experiment's table, copied into the database in parts that are read separately."""

from typing import Any

from sqlalchemy import Connection, select

from evod.networks.task import Task
from evod.problems.tables import storage
from evod.problems.tables.storage import About as About
from evod.problems.tables.table import Sealed, Table
from evod.store.bulk import insert_values
from evod.store.schema import datasets


def save(connection: Connection, experiment: int, table: Table) -> None:
    for part in storage.parts(table).items():
        insert_values(connection, datasets, [experiment, *part])


def _content(connection: Connection, experiment: int, part: str) -> Any:
    c = datasets.c
    return connection.scalar(select(c.content).where(c.experiment_id == experiment, c.part == part))


def about(connection: Connection, experiment: int) -> About:
    return storage.read_about(_content(connection, experiment, "about"))


def task(connection: Connection, experiment: int) -> Task:
    return storage.read_task(
        about(connection, experiment), _content(connection, experiment, "search")
    )


def sealed(connection: Connection, experiment: int) -> Sealed | None:
    return storage.read_sealed(_content(connection, experiment, "sealed"))
