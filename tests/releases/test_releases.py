"""A database from each release opens whole, and its runs go on.

Each was made by `evod run` with the config file of its name in this folder, and gzipped.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, insert
from support import ROOT, cli, released
from support.history import history

import evod
from evod.store.database import Database
from evod.store.urls import parse_url

RELEASES = {"0.1.0": "0001", "0.2.0": "0002"}
"""Each with its schema."""


def as_written(file, table):
    with closing(sqlite3.connect(file)) as connection:
        connection.row_factory = sqlite3.Row
        return [dict(row) for row in connection.execute(f"SELECT * FROM {table} ORDER BY 1, 2, 3")]


def restore(file, revision, url):
    """As that release would have stored it there, so that each kind of database is migrated."""
    database = Database(parse_url(url, Path()))
    if database.file:
        shutil.copy(file, database.file)
        return
    with database.writing() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "evod.migrations:")
        command.upgrade(config, revision)
        (tables := MetaData()).reflect(connection)
        for name in tables.tables.keys() - {"alembic_version", "daemon"}:
            if rows := as_written(file, name):
                connection.execute(insert(tables.tables[name]), rows)
        connection.exec_driver_sql("SELECT setval('experiments_id_seq', max(id)) FROM experiments")


@pytest.mark.parametrize("release", RELEASES)
def test_it_opens_and_resumes(release, url):
    released(release, "old.db")
    tables = "individuals", "lineage", "membership", "trials", "evaluations", "growth", "migrations"
    if release != "0.1.0":
        tables += "twins", "metrics", "failures", "playoffs", "confirmations"
    written = {table: as_written("old.db", table) for table in tables}
    restore("old.db", RELEASES[release], url)
    lab = evod.open(url)
    for table, rows in written.items():
        columns = ", ".join(rows[0])
        assert lab.sql(f"SELECT {columns} FROM {table} ORDER BY 1, 2, 3") == rows

    assert lab["penguins"].best()["test_score"] > 0.9
    assert lab["penguins"].model().predict(ROOT / "examples/penguins.csv")[0].startswith("Adelie")
    before = {row["name"]: history(url, row["name"]) for row in lab.status()}
    for name, old in before.items():  # Past those that were waiting, to some that are bred now.
        lab.resume(name, trials=len(old["trials"]) + 20)
    cli("run", Path(__file__).with_name(f"{release}.toml"), "--url", url, "--workers", 1)
    for name, old in before.items():
        new = history(url, name)
        assert len(new["trials"]) == len(old["trials"]) + 20
        assert new["evaluations"][: len(old["evaluations"])] == old["evaluations"]


@pytest.mark.parametrize(("score", "size"), [(0.984, min), (0.982, max)])
def test_a_table_of_the_first_release_keeps_its_recommended_network(score, size):
    """That was the smallest within a standard error of the best, which is 0.007 here."""
    released("0.1.0", "old.db")
    with closing(sqlite3.connect("old.db")) as connection, connection:
        mine = "experiment_id = (SELECT id FROM experiments WHERE name = 'penguins')"
        sizes = [
            n for (n,) in connection.execute(f"SELECT connections FROM population WHERE {mine}")
        ]
        scores = f"CASE connections WHEN {max(sizes)} THEN 0.99 ELSE {score} END"
        connection.execute(f"UPDATE individuals SET score = {scores} WHERE {mine}")
    assert evod.open("old.db")["penguins"].best()["connections"] == size(sizes)
