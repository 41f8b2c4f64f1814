"""The queries of `queries.sql`, which the manual prints and the page offers."""

from importlib.resources import files
from typing import NamedTuple

_EXAMPLE = "'copy'"
_ONLY_ON = {"On SQLite": "sqlite", "On Postgres": "postgresql"}


class Query(NamedTuple):
    title: str
    sql: str


def documented(experiment: str = "copy", dialect: str | None = None) -> list[Query]:
    """About that experiment. With a `dialect`, only those that its database understands."""
    literal = "'" + experiment.replace("'", "''") + "'"
    found = []
    for block in files("evod.store").joinpath("queries.sql").read_text("utf-8").split(";\n")[:-1]:
        lines = block.strip().splitlines()
        title = " ".join(line.removeprefix("-- ") for line in lines if line.startswith("--"))
        sql = "\n".join(line for line in lines if not line.startswith("--"))
        if dialect in (None, _ONLY_ON.get(title.partition(":")[0], dialect)):
            found.append(Query(title, sql.replace(_EXAMPLE, literal)))
    return found
