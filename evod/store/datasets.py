"""What a problem keeps in the database, in named parts that the store never looks into."""

from collections.abc import Mapping

from sqlalchemy import Connection, select

from evod.store.bulk import insert_values
from evod.store.schema import datasets


def save(connection: Connection, experiment: int, parts: Mapping[str, bytes]) -> None:
    for part in parts.items():
        insert_values(connection, datasets, [experiment, *part])


def read(connection: Connection, experiment: int, part: str) -> bytes:
    c = datasets.c
    query = select(c.content).where(c.experiment_id == experiment, c.part == part)
    content: bytes | None = connection.scalar(query)
    if content is None:
        raise KeyError(part)
    return content
