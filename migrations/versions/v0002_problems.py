"""Any kind of problem, with its playoff, twins, other numbers and failures; studies and forks."""

import json
from typing import Any

from alembic import op
from evod.migrations.conversions import v0002_settings, v0002_tables, v0002_waiting
from sqlalchemy import BigInteger, Column, Double, Integer, Text, text
from sqlalchemy import PrimaryKeyConstraint as Key

revision = "0002"
down_revision = "0001"

POPULATION = """
CREATE VIEW population AS
SELECT m.experiment_id, m.island,
       row_number() OVER (
           PARTITION BY m.experiment_id, m.island
           ORDER BY m.front_rank, CAST(i.diverged AS DOUBLE PRECISION) / i.evaluations,
                    i.loss NULLS LAST, i.id
       ) AS rank,
       m.individual, i.genotype, i.connections, i.evaluations, i.diverged, i.mean, i.loss, i.score,
       m.entered_trial, i.cost
FROM membership m
JOIN individuals i ON i.experiment_id = m.experiment_id AND i.id = m.individual
WHERE m.left_trial IS NULL
"""

OUTCOMES = """
CREATE VIEW outcomes AS
SELECT v.experiment_id, v.trial, v.replicate, v.individual, i.genotype, v.tsse AS fitness,
       f.kind AS failure, f.message
FROM evaluations v
JOIN individuals i ON i.experiment_id = v.experiment_id AND i.id = v.individual
LEFT JOIN failures f ON f.experiment_id = v.experiment_id AND f.stage = 'search'
                    AND f.trial = v.trial AND f.replicate = v.replicate
"""

# Twins were not recorded, so they count as retrials.
RETRIALS = """
UPDATE trials SET kind = 'retrial' WHERE NOT EXISTS (
    SELECT 1 FROM individuals i
    WHERE i.experiment_id = trials.experiment_id AND i.id = trials.individual
      AND i.born_trial = trials.trial
)
"""

RESULTS = """
UPDATE experiments SET result = (SELECT avg(tsse) FROM confirmations WHERE experiment_id = id)
WHERE confirmed_trials = trials
"""

MEMBERS = """
SELECT i.id, w.content, i.score FROM weights w
JOIN individuals i ON i.experiment_id = w.experiment_id AND i.id = w.individual
WHERE w.experiment_id = :id
"""


def _required(name: str, kind: Any, default: str | None = None) -> Column[Any]:
    return Column(name, kind, nullable=False, server_default=default)


def upgrade() -> None:
    _add_columns()
    _add_tables()
    op.execute("DROP VIEW population")
    op.execute(POPULATION)
    op.execute(OUTCOMES)
    op.execute(RETRIALS)
    op.execute(RESULTS)
    for id_, settings in op.get_bind().execute(text("SELECT id, settings FROM experiments")).all():
        _convert(id_, json.loads(settings))


def _add_columns() -> None:
    for column in (
        _required("problem", Text, "patterns"),
        _required("objective", Text, "TSSE"),
        _required("direction", Text, "minimize"),
        _required("chosen", Text, "[]"),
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
        _required("restarted_trial", BigInteger, "0"),
    ):
        op.add_column("experiments", column)
    op.add_column("daemon", Column("bytes", BigInteger))
    op.add_column("daemon", Column("growth", Double))
    op.add_column("individuals", Column("cost", Double))
    op.add_column("trials", _required("kind", Text, "birth"))
    op.add_column("trials", Column("cost", Double))


def _add_tables() -> None:
    op.create_table(
        "twins",
        Column("experiment_id", Integer),
        Column("trial", BigInteger),
        _required("individual", BigInteger),
        _required("genotype", Text),
        _required("operator", Text),
        Column("parent", BigInteger),
        Column("mate", BigInteger),
        Key("experiment_id", "trial"),
    )
    op.create_table(
        "playoffs",
        Column("experiment_id", Integer),
        Column("trial", BigInteger),
        Column("replicate", Integer),
        _required("individual", BigInteger),
        Column("tsse", Double),
        Key("experiment_id", "trial", "replicate"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "metrics",
        Column("experiment_id", Integer),
        Column("trial", BigInteger),
        Column("replicate", Integer),
        Column("name", Text),
        Column("value", Double),
        Key("experiment_id", "trial", "replicate", "name"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "failures",
        Column("experiment_id", Integer),
        Column("stage", Text),
        Column("trial", BigInteger),
        Column("replicate", Integer),
        _required("individual", BigInteger),
        _required("kind", Text),
        _required("message", Text),
        _required("traceback", Text),
        Key("experiment_id", "stage", "trial", "replicate"),
    )


def _convert(id_: int, settings: dict[str, Any]) -> None:
    def run(statement: str, **values: Any) -> Any:
        return op.get_bind().execute(text(statement), {"id": id_, **values})

    chosen = json.dumps(v0002_settings.chosen(settings))
    run("UPDATE experiments SET chosen = :chosen WHERE id = :id", chosen=chosen)

    # A result that came before its turn is no part of the history yet, and is computed again.
    run("DELETE FROM waiting WHERE experiment_id = :id AND part = 'result'")
    for trial, content in run("SELECT trial, content FROM waiting WHERE experiment_id = :id").all():
        statement = "UPDATE waiting SET content = :content WHERE experiment_id = :id AND trial = :n"
        run(statement, content=v0002_waiting.convert(content), n=trial)

    if settings["task"] is None:
        parts = dict(run("SELECT part, content FROM datasets WHERE experiment_id = :id").all())
        summary = json.loads(parts["about"])["summary"]
        rows = summary["rows"] - summary["sealed_rows"]
        run(
            "UPDATE experiments SET problem = 'table', objective = :metric, direction = 'maximize' "
            "WHERE id = :id",
            metric=summary["metric"],
        )
        run("DELETE FROM datasets WHERE experiment_id = :id")
        for part, content in v0002_tables.convert(parts, settings).items():
            run("INSERT INTO datasets VALUES (:id, :part, :content)", part=part, content=content)
        for individual, weights, score in run(MEMBERS).all():
            run(
                "UPDATE weights SET content = :state WHERE experiment_id = :id AND individual = :n",
                state=v0002_tables.with_margin(weights, score, rows),
                n=individual,
            )
