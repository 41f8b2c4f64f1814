"""The first schema."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, Text, text
from sqlalchemy import PrimaryKeyConstraint as Key

revision = "0001"
down_revision = None

POPULATION = """
CREATE VIEW population AS
SELECT m.experiment_id, m.island,
       row_number() OVER (
           PARTITION BY m.experiment_id, m.island
           ORDER BY m.front_rank, CAST(i.diverged AS DOUBLE PRECISION) / i.evaluations,
                    i.loss NULLS LAST, i.id
       ) AS rank,
       m.individual, i.genotype, i.connections, i.evaluations, i.diverged, i.mean, i.loss, i.score,
       m.entered_trial
FROM membership m
JOIN individuals i ON i.experiment_id = m.experiment_id AND i.id = m.individual
WHERE m.left_trial IS NULL
"""

INDIVIDUAL_STATS = """
CREATE VIEW individual_stats AS
SELECT experiment_id, id AS individual, evaluations, diverged, mean,
       CASE WHEN evaluations - diverged > 1
            THEN sqrt(squares / (evaluations - diverged - 1)) END AS spread
FROM individuals
"""


def upgrade() -> None:
    op.create_table(
        "experiments",
        Column("id", Integer, primary_key=True),
        Column("name", Text, nullable=False, unique=True),
        Column("status", Text, nullable=False),
        Column("reason", Text),
        Column("series", Text),
        Column("settings", Text, nullable=False),
        Column("data_digest", Text),
        Column("max_trials", BigInteger),
        Column("max_seconds", Double),
        Column("max_work", BigInteger),
        Column("trials", BigInteger, nullable=False),
        Column("seconds", Double, nullable=False),
        Column("work", BigInteger, nullable=False),
        Column("evaluations", BigInteger, nullable=False),
        Column("births", BigInteger, nullable=False),
        Column("scaling_window", Text, nullable=False),
        Column("leader", BigInteger),
        Column("confirmed_trials", BigInteger, nullable=False),
        Column("rate", Double),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "individuals",
        Column("experiment_id", Integer),
        Column("id", BigInteger),
        Column("genotype", Text, nullable=False),
        Column("connections", Integer, nullable=False),
        Column("operator", Text, nullable=False),
        Column("born_trial", BigInteger, nullable=False),
        Column("evaluations", BigInteger, nullable=False),
        Column("diverged", BigInteger, nullable=False),
        Column("mean", Double),
        Column("squares", Double, nullable=False),
        Column("loss", Double),
        Column("score", Double),
        Key("experiment_id", "id"),
    )
    op.create_table(
        "lineage",
        Column("experiment_id", Integer),
        Column("child", BigInteger),
        Column("parent", BigInteger),
        Key("experiment_id", "child", "parent"),
        sqlite_with_rowid=False,
    )
    op.create_index("lineage_by_parent", "lineage", ["experiment_id", "parent", "child"])
    op.create_table(
        "membership",
        Column("experiment_id", Integer),
        Column("island", Integer),
        Column("individual", BigInteger),
        Column("entered_trial", BigInteger),
        Column("left_trial", BigInteger),
        Column("front_rank", Integer),
        Key("experiment_id", "island", "individual", "entered_trial"),
        sqlite_with_rowid=False,
    )
    # With left_trial among its columns, SQLite prefers this index to the primary key.
    op.create_index(
        "membership_living",
        "membership",
        ["experiment_id", "left_trial", "island", "individual"],
        sqlite_where=text("left_trial IS NULL"),
        postgresql_where=text("left_trial IS NULL"),
    )
    op.create_table(
        "trials",
        Column("experiment_id", Integer),
        Column("trial", BigInteger),
        Column("island", Integer, nullable=False),
        Column("individual", BigInteger, nullable=False),
        Column("tsse", Double),
        Column("work", BigInteger, nullable=False),
        Key("experiment_id", "trial"),
        sqlite_with_rowid=False,
    )
    op.create_index("trials_by_individual", "trials", ["experiment_id", "individual", "trial"])
    for name in "evaluations", "confirmations":
        op.create_table(
            name,
            Column("experiment_id", Integer),
            Column("trial", BigInteger),
            Column("replicate", Integer),
            Column("individual", BigInteger, nullable=False),
            Column("tsse", Double),
            Key("experiment_id", "trial", "replicate"),
            sqlite_with_rowid=False,
        )
    op.create_table(
        "growth",
        Column("experiment_id", Integer),
        Column("trial", BigInteger),
        Column("step", Integer),
        Column("module", Integer),
        Column("sizes", Text, nullable=False),
        Column("connections", Integer, nullable=False),
        Column("tsse", Double),
        Key("experiment_id", "trial", "step"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "migrations",
        Column("experiment_id", Integer),
        Column("trial", BigInteger),
        Column("individual", BigInteger),
        Column("source", Integer, nullable=False),
        Column("destination", Integer, nullable=False),
        Key("experiment_id", "trial", "individual"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "datasets",
        Column("experiment_id", Integer),
        Column("part", Text),
        Column("content", LargeBinary, nullable=False),
        Key("experiment_id", "part"),
    )
    op.create_table(
        "weights",
        Column("experiment_id", Integer),
        Column("individual", BigInteger),
        Column("content", LargeBinary, nullable=False),
        Key("experiment_id", "individual"),
    )
    op.create_table(
        "waiting",
        Column("experiment_id", Integer),
        Column("trial", BigInteger),
        Column("part", Text),
        Column("content", LargeBinary, nullable=False),
        Key("experiment_id", "trial", "part"),
    )
    op.create_table(
        "daemon",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("host", Text, nullable=False),
        Column("pid", Integer, nullable=False),
        Column("heartbeat", Double, nullable=False),
        Column("workers", Integer, nullable=False),
        Column("busy", Double, nullable=False),
        Column("stopping", Boolean, nullable=False),
    )
    op.execute(POPULATION)
    op.execute(INDIVIDUAL_STATS)
    if op.get_bind().dialect.name == "postgresql":
        # Weights do not compress, and trying takes longer than writing them.
        for name in "datasets", "weights", "waiting":
            op.execute(f"ALTER TABLE {name} ALTER COLUMN content SET STORAGE EXTERNAL")
