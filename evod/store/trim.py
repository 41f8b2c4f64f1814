"""Drop the single evaluations of the dead, which are most of a history's bytes.

No search reads them again: it goes by the summaries in `individuals`, which stay.
"""

import time
from collections.abc import Iterable
from typing import TypedDict

from sqlalchemy import ColumnElement, Connection, delete, func, select

from evod.store import experiments, lock, space
from evod.store.bulk import insert_values
from evod.store.database import Database
from evod.store.experiments import Record
from evod.store.schema import evaluations, is_living, membership

ROWS_PER_TURN = 50_000
"""A fraction of a second's work, after which the daemon gets its turn to write."""


class Freed(TypedDict):
    evaluations: int
    """How many were dropped."""
    bytes_before: int
    bytes_after: int
    complete: bool
    """False if another program's transaction kept some of the room from going back to the disk."""


def trim(database: Database, name: str | None, *, remove: bool = False) -> Freed:
    """With `remove`, the rest of the experiments goes too, in one transaction at the end."""
    with database.reading() as connection:
        records, before = experiments.named(connection, name), space.size(connection)
    dropped = _drop_evaluations(database, records)
    if remove:
        with database.writing() as connection:
            for record in records:
                experiments.remove(connection, record)
    is_complete = space.give_back(database)
    with database.reading() as connection:
        after = space.size(connection)
    return Freed(evaluations=dropped, bytes_before=before, bytes_after=after, complete=is_complete)


def _drop_evaluations(database: Database, records: Iterable[Record]) -> int:
    c, dropped, pause = evaluations.c, 0, 0.06 * lock.is_served(database)
    for record in records:
        mine, (trials, _, _, stored) = c.experiment_id == record.id, record.progress
        living = select(membership.c.individual).where(
            membership.c.experiment_id == record.id, is_living
        )
        step, start = max(ROWS_PER_TURN * trials // max(stored, 1), 1), 0
        while start < trials:
            with database.writing() as connection:  # What was trimmed before is skipped.
                first = connection.scalar(select(func.min(c.trial)).where(mine, c.trial >= start))
                if first is None:
                    break
                start = first + step
                turn = mine, c.trial >= first, c.trial < start
                dead = delete(evaluations).where(*turn, c.individual.not_in(living))
                dropped += (count := connection.execute(dead).rowcount)
                if count and database.file:
                    _close_gaps(connection, turn)
            time.sleep(pause * (start < trials))
    return dropped


def _close_gaps(connection: Connection, turn: Iterable[ColumnElement[bool]]) -> None:
    """SQLite keeps a page that is a third full, so the rows that are left are written again."""
    left = connection.execute(select(evaluations).where(*turn).order_by(*evaluations.primary_key))
    values = [value for row in left for value in row]
    connection.execute(delete(evaluations).where(*turn))
    insert_values(connection, evaluations, values)
