"""Copy one snapshot of a live database into an empty one, of either kind."""

from sqlalchemy import func, select

from evod.core.errors import InputError
from evod.store.bulk import insert_values
from evod.store.database import Database
from evod.store.schema import daemon, experiments, metadata


def copy(source: Database, destination: Database) -> None:
    with source.reading() as reader, destination.writing() as writer:
        if writer.scalar(select(func.count()).select_from(experiments)):
            raise InputError(f"{destination.name} holds experiments already. Name a new database.")
        for table in metadata.tables.values():
            if table is not daemon:
                query = select(table).execution_options(
                    yield_per=1 if "content" in table.c else 8192
                )
                for rows in reader.execute(query).partitions():
                    insert_values(writer, table, [value for row in rows for value in row])
        if destination.file is None:
            sequence = func.pg_get_serial_sequence("experiments", "id")
            writer.execute(select(func.setval(sequence, func.max(experiments.c.id))))
