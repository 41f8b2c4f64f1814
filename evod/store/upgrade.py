"""Alembic makes and changes the schema, in one transaction that the caller holds."""

from threading import Lock

from sqlalchemy import Connection, inspect

from evod.core.errors import InputError
from evod.store.schema import REVISION

_ALEMBIC = Lock()
"""Its context is global, so two threads must not migrate at once, even two databases."""


def revision(connection: Connection, name: str) -> str | None:
    """The schema's version, or None for an empty database. Refuses what is not evod's."""
    tables = set(inspect(connection).get_table_names())
    if not tables:
        return None
    if not {"alembic_version", "experiments", "individuals"} <= tables:
        raise InputError(
            f"{name} is not a database of evod's: it has other tables, such as {min(tables)!r}. "
            "Give evod a database of its own, with --url."
        )
    found = str(connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar())
    if not (found.isdigit() and len(found) == len(REVISION) and found <= REVISION):
        raise InputError(
            f"{name} was written by a newer evod (its schema is {found}, and this one knows "
            f"{REVISION}). Upgrade evod to open it."
        )
    return found


def upgrade(connection: Connection) -> None:
    with _ALEMBIC:
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "evod.migrations:")
        command.upgrade(config, "head")
