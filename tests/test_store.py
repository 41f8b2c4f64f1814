"""The same tests on SQLite and on Postgres."""

import sqlite3
import statistics
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from support import ROOT, cli, output
from support.history import history
from support.runs import drive

import evod
from evod.api.config import find_url
from evod.core.blobs import pack, unpack
from evod.core.validation import merge
from evod.store import experiments, schema
from evod.store.database import Database

QUICK = {"trials": 40, "search": {"population": 6, "window": 4}, "training": {"epochs": 2}}
GROWING = {"task": "what-where", "growth": {"epochs": 1, "steps": 2}, "training": {"epochs": 300}}
TABLE = {
    "data": str(ROOT / "examples/penguins.csv"),
    "target": "Species",
    "training": {"epochs": 1},
}
DIVERGING = {"rate": 1e38, "derivative_offset": 1.0}
METHODS = {
    "genitor": {"task": "xor", "search": {"retrials": 0.3}},
    "generational": {
        "task": "xor",
        "search": {"algorithm": "generational", "window": 16, "mutation": 0.2},
    },
    "random": {"task": "xor", "search": {"algorithm": "random"}},
    "islands": {"task": "xor", "trials": 70, "search": {"islands": 3, "migration_interval": 3}},
    "constraints": {"task": "xor", "network": {"constraints": ["absent", "negative", 2.0]}},
    "diverging": {"task": "xor", "training": DIVERGING | {"replicates": 2}},
    "lamarck": GROWING | {"search": {"inheritance": "lamarckian", "retrials": 0.3}},
    "lamarck-generational": GROWING
    | {"search": {"inheritance": "lamarckian", "algorithm": "generational", "window": 8}},
    "recipes": GROWING
    | {"search": {"inheritance": "baldwinian"}, "network": {"encoding": "lsystem"}},
    "table": TABLE,
    "table-islands": TABLE | {"search": {"islands": 2, "migration_interval": 5, "retrials": 0.2}},
    "table-matrix": TABLE | {"network": {"encoding": "matrix"}},
}


@cache
def straight(method):
    """Its history, and its population as the search itself ranks it."""
    run = drive("straight.db", "a", merge(QUICK, METHODS[method]), reloading=False)
    ranked = [member.id for island in run.search.islands for member in island.ranking.ranked()]
    return history("straight.db", "a"), ranked


@pytest.mark.parametrize("method", METHODS)
def test_reloading_after_every_result_changes_nothing(url, method):
    drive(url, "a", merge(QUICK, METHODS[method]), reloading=True)
    found = history(url, "a")
    assert (found, [row["individual"] for row in found["population"]]) == straight(method)


def test_the_stats_view_sums_up_the_evaluations(url):
    drive(url, "xor", merge(QUICK, METHODS["genitor"]), reloading=False)
    lab = evod.open(url)
    stats = lab.sql("SELECT * FROM individual_stats")
    assert max(row["evaluations"] for row in stats) > 16
    for row in stats:
        query = f"SELECT tsse FROM evaluations WHERE individual = {row['individual']}"
        values = [found["tsse"] for found in lab.sql(query)]
        expected = len(values), statistics.fmean(values), statistics.stdev(values)
        assert (row["evaluations"], row["mean"], row["spread"]) == pytest.approx(expected)


def test_diverged_trainings_are_null(url):
    with pytest.raises(evod.EvodError, match=r"every evaluation failed.*lower training\.rate"):
        evod.run(task="copy", trials=5, training=DIVERGING, url=url, workers=0)
    counted = evod.open(url).sql(
        "SELECT count(*) AS stored, count(tsse) AS finite FROM evaluations"
    )
    assert counted == [{"stored": 80, "finite": 0}]
    assert "Training diverged" in output("best", "copy", "--url", url)


def test_only_the_living_keep_weights(url):
    drive(url, "table", merge(QUICK, TABLE), reloading=True)
    lab = evod.open(url)
    living = lab.sql("SELECT individual FROM population ORDER BY 1")
    assert lab.sql("SELECT individual FROM weights ORDER BY 1") == living
    ids = [row["individual"] for row in living]
    with pytest.raises(evod.InputError, match=f"These have a model: {', '.join(map(str, ids))}"):
        lab["table"].model(min(set(range(1, 41)) - set(ids)))


def test_the_migrations_make_the_declared_schema(url):
    with Database.open(find_url(url), create=True).reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
    config = Config()
    config.set_main_option("script_location", "evod.migrations:")
    assert ScriptDirectory.from_config(config).get_current_head() == schema.REVISION


def test_a_newer_database_is_refused_untouched(url):
    database = Database.open(find_url(url), create=True)
    with database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    assert "newer evod" in output("run", "--task", "xor", "--url", url, code=2)
    with database.reading() as connection:
        assert connection.exec_driver_sql("SELECT * FROM alembic_version").all() == [("9999",)]
        assert experiments.records(connection) == []


def test_a_foreign_database_is_refused(url):
    with Database(find_url(url)).writing() as connection:
        connection.exec_driver_sql("CREATE TABLE customers (id INTEGER)")
    assert "'customers'" in output("run", "--task", "xor", "--url", url, code=2)


@pytest.mark.parametrize("is_sqlite", [True, False])
def test_a_foreign_file_keeps_every_byte(is_sqlite):
    file = Path("theirs.db")
    if is_sqlite:
        with closing(sqlite3.connect(file)) as connection:
            connection.execute("CREATE TABLE customers (id INTEGER)")
    else:
        file.write_text("name,age\n" * 100)
    before = file.read_bytes()
    cli("start", "--url", file, code=2)
    assert file.read_bytes() == before
    assert list(Path().iterdir()) == [file]


@given(
    st.lists(
        arrays(st.sampled_from(["f4", "f8", "i8", "u1", "?"]), array_shapes(min_dims=0, min_side=0))
    )
)
def test_arrays_are_packed_to_the_bit(values):
    back = unpack(pack({"text": "a\nb", "values": [value.T for value in values]}))
    assert back["text"] == "a\nb"
    for found, value in zip(back["values"], values, strict=True):
        assert (found.dtype, found.shape) == (value.dtype, value.T.shape)
        assert found.tobytes() == np.asarray(value.T).tobytes()
