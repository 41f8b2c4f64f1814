"""Copy one snapshot of a live database into an empty one, of either kind."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from sqlalchemy import URL, func, select

from evod.core.errors import InputError
from evod.store.bulk import insert_values
from evod.store.database import Database
from evod.store.schema import daemon, experiments, metadata


def back_up(source: Database, url: URL) -> None:
    """A new file is as private as its source. From a server, it is its owner's alone."""
    if url.drivername == "sqlite":
        with suppress(OSError):  # It exists, or opening it will say what is wrong.
            _create_like(source.file, Path(str(url.database)))
    _copy(source, Database.open(url, create=True, named_by="the destination"))


def _create_like(model: Path | None, file: Path) -> None:
    file.touch(0o600, exist_ok=False)
    if model:
        status = model.stat()
        mode = stat.S_IMODE(status.st_mode) & 0o666 | 0o600
        try:
            os.chown(file, -1, status.st_gid)
        except PermissionError:  # What its group may do must not pass to another.
            mode &= ~stat.S_IRWXG
        file.chmod(mode)


def _copy(source: Database, destination: Database) -> None:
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
