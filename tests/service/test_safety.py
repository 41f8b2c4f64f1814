"""`evod sql` only reads, and passwords stay out of sight."""

from pathlib import Path

import pytest
from service.scene import submit
from support import output
from support.postgres import PASSWORD, free_port

import evod
from evod.store import readonly_sql
from evod.store.schema import metadata

ON_BOTH = [
    "DELETE FROM experiments",
    "UPDATE experiments SET name = 'b' RETURNING name",
    "DROP TABLE experiments",
    "CREATE TABLE more AS SELECT 1 AS one",
    "CREATE TEMP TABLE more (one int)",
    "SELECT 1; DELETE FROM experiments",
    "COMMIT; DELETE FROM experiments",
    "SELECT 1; COMMIT; DELETE FROM experiments; COMMIT",
    "WITH gone AS (DELETE FROM experiments RETURNING id) SELECT * FROM gone",
    "WITH one AS (SELECT 1) DELETE FROM experiments",
    "",
]
ON_SQLITE = [
    "ATTACH '{file}' AS more",
    "VACUUM INTO '{file}'",
    "PRAGMA query_only = OFF",
    "PRAGMA journal_mode = DELETE",
    "PRAGMA user_version = 7",
    "PRAGMA writable_schema = ON",
    "UPDATE sqlite_master SET name = 'more' RETURNING name",
    "SELECT load_extension('{file}')",
]
ON_POSTGRES = [
    "COPY experiments TO '{file}'",
    "SELECT * INTO more FROM experiments",
    "SELECT lo_export(lo_from_bytea(0, 'x'), '{file}')",
    'SELECT pg_catalog."lo_create"(0)',
    'SELECT U&"lo\\005fcreate"(0)',
    "SELECT query_to_xml('SELECT lo_' || 'create(0)', true, true, '')",
    "SELECT set_config('transaction_read_only', 'off', true)",
    "SELECT setval('experiments_id_seq', 99)",
    "SELECT pg_advisory_lock(1)",
]


def everything(lab):
    return [lab.sql(f"SELECT * FROM {table}") for table in metadata.tables]


def test_sql_can_neither_write_nor_attach_nor_make_files(request, url):
    lab = submit(url, "a")
    is_file = url.startswith("sqlite")
    file = (Path.cwd() if is_file else request.getfixturevalue("postgres").folder) / "made"
    before = everything(lab)
    for query in ON_BOTH + (ON_SQLITE if is_file else ON_POSTGRES):
        assert "only reads" in output("sql", query.format(file=file), "--url", url, code=2), query
    assert everything(lab) == before
    assert not file.exists()


def test_sql_answers_what_only_reads(url):
    lab = submit(url, "50% more; or so")
    assert lab.sql("SELECT id FROM experiments WHERE name LIKE '50% more;%';") == [{"id": 1}]
    counting = "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 4) "
    assert lab.sql(f"{counting} SELECT max(i) AS i FROM n WHERE random() IS NOT NULL") == [{"i": 4}]
    settings = "settings" if url.startswith("sqlite") else "settings::json"
    assert {"key": "seed"} in lab.sql(f"SELECT key FROM experiments, json_each({settings})")


@pytest.mark.parametrize("selected", ["max(i)", "i"])
def test_an_endless_query_ends_at_its_time_limit(url, selected):
    query = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT {selected} FROM n"
    with (
        pytest.raises(evod.InputError, match=r"stopped after 0\.2 s"),
        readonly_sql.ask(submit(url, "a").database, query, seconds=0.2) as answer,
    ):
        list(answer.rows)


@pytest.mark.parametrize(
    "written",
    [
        "postgresql://evod:{password}@127.0.0.1:{port}/absent",
        "postgres://evod@127.0.0.1:{port}/absent?password={password}",
        "postgresql://nobody:{password}@127.0.0.1:{port}/postgres",
        "postgresql://evod:{password}@127.0.0.1:{closed}/postgres",
        "postgresql://evod:%25{password}@127.0.0.1:{port}/postgres",
        "postgresql://evod:a@{password}@127.0.0.1:{port}/postgres",
        "postgresql://evod:a@127.0.0.1?{password}@127.0.0.1:{port}/postgres",
        "postgresql://evod:{password}@127.0.0.1:port/postgres",
        "postgresql://evod:{password}@/postgres?host=127.0.0.1&port=port",
        "postgresql:/evod:{password}@127.0.0.1:{port}/postgres",
        "mysql://evod:{password}@127.0.0.1:{port}/postgres",
        "evod:{password}@127.0.0.1:{port}",
        "host=127.0.0.1 port={port} user=evod password={password}",
    ],
)
def test_no_error_shows_a_password(postgres, written):
    url = written.format(password=PASSWORD, port=postgres.port, closed=free_port())
    submit("evod.db", "a")
    for arguments in ["status", "--url"], ["submit", "--task", "xor", "--url"], ["backup"]:
        assert PASSWORD not in output(*arguments, url, code=2)


def test_no_table_or_answer_holds_the_password(postgres):
    url = postgres.new_database()
    experiment = evod.run(task="xor", trials=20, url=url, workers=0)
    lab = evod.open(url)
    shown = [repr(lab), repr(experiment), everything(lab), lab.status()]
    shown += [output("status", "--url", url), output("status", url, code=2)]
    for arguments in ["sql", "?"], ["status", url], ["backup", url]:
        shown.append(output(*arguments, "--url", url, code=2))
    assert "holds experiments already" in str(shown)
    assert PASSWORD not in str(shown)
