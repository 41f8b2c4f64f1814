"""A database from each release opens whole, and its runs go on.

Each was made by `evod run` with `evod.toml` in this folder, and gzipped.
"""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import ROOT, cli
from support.history import history

import evod

RELEASES = ["0.1.0"]


def as_written(file, table):
    with closing(sqlite3.connect(file)) as connection:
        connection.row_factory = sqlite3.Row
        return [dict(row) for row in connection.execute(f"SELECT * FROM {table} ORDER BY 1, 2, 3")]


@pytest.mark.parametrize("release", RELEASES)
def test_it_opens_and_resumes(release, url):
    stored = gzip.decompress(Path(__file__).with_name(f"{release}.db.gz").read_bytes())
    Path("old.db").write_bytes(stored)
    tables = "individuals", "lineage", "membership", "trials", "evaluations", "growth", "migrations"
    written = {table: as_written("old.db", table) for table in tables}
    evod.open("old.db").backup(url)
    lab = evod.open(url)
    for table, rows in written.items():
        columns = ", ".join(rows[0])
        assert lab.sql(f"SELECT {columns} FROM {table} ORDER BY 1, 2, 3") == rows

    assert lab["penguins"].best()["test_score"] > 0.9
    assert lab["penguins"].model().predict(ROOT / "examples/penguins.csv")[0].startswith("Adelie")
    before = {row["name"]: history(url, row["name"]) for row in lab.status()}
    cli("run", Path(__file__).with_name("evod.toml"), "--trials", 60, "--url", url)
    for name, old in before.items():
        new = history(url, name)
        assert len(new["trials"]) == 60
        assert new["evaluations"][: len(old["evaluations"])] == old["evaluations"]
