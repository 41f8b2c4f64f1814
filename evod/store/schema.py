"""The tables, as queries name them. Only the migrations create them, and a test compares the two.

There are no foreign keys: one writer adds each trial's rows in one transaction, and checking a key
for each of them would cost Postgres most of its speed. The tests check the references instead.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

REVISION = "0002"
"""The last migration. Knowing it spares most commands the import of Alembic."""

metadata = MetaData()


def _key(name: str, kind: Any = BigInteger) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any, default: Any = None) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default)


def _of_experiment(name: str, *items: Any, large_rows: bool = False) -> Table:
    """Small rows are kept in the primary key's own tree, which halves them in SQLite."""
    key = _key("experiment_id", Integer)
    return Table(name, metadata, key, *items, sqlite_with_rowid=large_rows)


experiments = Table(
    "experiments",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    _required("status", Text),
    Column("reason", Text),
    Column("series", Text),
    _required("settings", Text),
    Column("data_digest", Text),
    Column("max_trials", BigInteger),
    Column("max_seconds", Double),
    Column("max_work", BigInteger),
    _required("trials", BigInteger, 0),
    _required("seconds", Double, 0.0),
    _required("work", BigInteger, 0),
    _required("evaluations", BigInteger, 0),
    _required("births", BigInteger, 0),
    _required("scaling_window", Text, "[]"),
    Column("leader", BigInteger),
    _required("confirmed_trials", BigInteger, 0),
    Column("rate", Double),
    _required("problem", Text),
    _required("objective", Text),
    _required("direction", Text),
    _required("chosen", Text),
    Column("source", Text),
    Column("max_evaluations", BigInteger),
    Column("goal", Double),
    Column("ended_by", Text),
    Column("result", Double),
    Column("study", Text),
    Column("variant", Text),
    Column("origin", Text),
    Column("origin_trial", BigInteger),
    Column("stages", Text),
    _required("restarted_trial", BigInteger, 0),
    sqlite_autoincrement=True,  # A deleted experiment's id is never given again.
)

individuals = _of_experiment(
    "individuals",
    _key("id"),
    _required("genotype", Text),
    _required("connections", Integer),
    _required("operator", Text),
    _required("born_trial", BigInteger),
    _required("evaluations", BigInteger),
    _required("diverged", BigInteger),
    Column("mean", Double),
    _required("squares", Double),
    Column("loss", Double),
    Column("score", Double),
    Column("cost", Double),
    large_rows=True,
)

lineage = _of_experiment(
    "lineage",
    _key("child"),
    _key("parent"),
    Index("lineage_by_parent", "experiment_id", "parent", "child"),
)

membership = _of_experiment(
    "membership",
    _key("island", Integer),
    _key("individual"),
    _key("entered_trial"),
    Column("left_trial", BigInteger),
    Column("front_rank", Integer),
)
is_living = membership.c.left_trial.is_(None)
Index(
    "membership_living",
    *membership.c["experiment_id", "left_trial", "island", "individual"],
    sqlite_where=is_living,  # In Postgres too. To say so here would import its slow dialect.
)

trials = _of_experiment(
    "trials",
    _key("trial"),
    _required("island", Integer),
    _required("individual", BigInteger),
    Column("tsse", Double),
    _required("work", BigInteger),
    _required("kind", Text),
    Column("cost", Double),
    Index("trials_by_individual", "experiment_id", "individual", "trial"),
)

twins = _of_experiment(
    "twins",
    _key("trial"),
    _required("individual", BigInteger),
    _required("genotype", Text),
    _required("operator", Text),
    Column("parent", BigInteger),
    Column("mate", BigInteger),
    large_rows=True,
)

evaluations, playoffs, confirmations = (
    _of_experiment(
        name,
        _key("trial"),
        _key("replicate", Integer),
        _required("individual", BigInteger),
        Column("tsse", Double),
    )
    for name in ("evaluations", "playoffs", "confirmations")
)

metrics = _of_experiment(
    "metrics",
    _key("trial"),
    _key("replicate", Integer),
    _key("name", Text),
    Column("value", Double),
)

failures = _of_experiment(
    "failures",
    _key("stage", Text),
    _key("trial"),
    _key("replicate", Integer),
    _required("individual", BigInteger),
    _required("kind", Text),
    _required("message", Text),
    _required("traceback", Text),
    large_rows=True,
)

growth = _of_experiment(
    "growth",
    _key("trial"),
    _key("step", Integer),
    Column("module", Integer),
    _required("sizes", Text),
    _required("connections", Integer),
    Column("tsse", Double),
)

migrations = _of_experiment(
    "migrations",
    _key("trial"),
    _key("individual"),
    _required("source", Integer),
    _required("destination", Integer),
)

datasets = _of_experiment(
    "datasets", _key("part", Text), _required("content", LargeBinary), large_rows=True
)

weights = _of_experiment(
    "weights", _key("individual"), _required("content", LargeBinary), large_rows=True
)

waiting = _of_experiment(
    "waiting",
    _key("trial"),
    _key("part", Text),
    _required("content", LargeBinary),
    large_rows=True,
)

daemon = Table(
    "daemon",
    metadata,
    _key("id", Integer),
    _required("host", Text),
    _required("pid", Integer),
    _required("heartbeat", Double),
    _required("workers", Integer),
    _required("busy", Double),
    _required("stopping", Boolean),
    Column("bytes", BigInteger),
    Column("growth", Double),
)
