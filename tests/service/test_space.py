"""`trim` and `delete` give space back, and `status` tells how much is taken."""

import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from service.scene import submit
from sqlalchemy import update
from support import output, released
from support.history import history

import evod
from evod.cli.status_notes import space_line
from evod.store import lock, schema, space, trim

WIDE = {
    "task": "xor",
    "search": {"population": 10, "playoff": 0, "confirmations": 2},
    "training": {"replicates": 256, "epochs": 5},
}


def run(url, name, trials=200):
    evod.run(**WIDE, name=name, trials=trials, url=url, workers=0)
    return evod.open(url)


def on_disk(lab):
    if file := lab.database.file:
        return sum(path.stat().st_size for path in file.parent.glob(f"{file.name}*"))
    query = "SELECT sum(pg_total_relation_size(relid)) AS n FROM pg_stat_user_tables"
    return int(lab.sql(query)[0]["n"])


def test_trim_drops_the_evaluations_of_the_dead_and_the_run_goes_on_the_same(url, monkeypatch):
    monkeypatch.setattr(trim, "ROWS_PER_TURN", 7000)
    run(url, "other", trials=20)
    lab = run(url, "a")
    before, size, best = history(url, "a"), on_disk(lab), lab["a"].best()
    other = history(url, "other")
    living = {row["individual"] for row in before["population"]}
    kept = [row for row in before["evaluations"] if row["individual"] in living]

    assert "every experiment?" in output("trim", "--url", url, code=1)
    dropped = len(before["evaluations"]) - len(kept)
    assert f"Dropped {dropped:,} evaluations" in output("trim", "a", "--yes", "--url", url)
    assert history(url, "a", trimmed=True) == before | {"evaluations": kept}
    assert (history(url, "other"), lab["a"].best()) == (other, best)
    assert on_disk(lab) < size - 15 * dropped
    assert lab.trim("a")["evaluations"] == 0

    run(url, "a", trials=260)
    for each in lab, run("untrimmed.db", "a", trials=260):
        each.trim()
    assert history(url, "a", trimmed=True) == history("untrimmed.db", "a", trimmed=True)


def test_a_fork_of_a_trimmed_run_has_every_evaluation_again():
    lab = run("evod.db", "a", trials=40)
    before = history("evod.db", "a")
    assert lab.trim()["evaluations"]
    evod.fork("a", "again", at=30, workers=0)
    assert history("evod.db", "again") == before


def test_space_comes_back_where_the_living_and_the_dead_share_pages():
    evod.run(task="xor", trials=1500, training={"epochs": 5}, search={"retrials": 0.5}, workers=0)
    lab = evod.open()
    size, dropped = on_disk(lab), lab.trim()["evaluations"]
    assert 0.2 < dropped / (1500 * 16) < 0.8
    assert on_disk(lab) < size - 15 * dropped


def test_delete_gives_all_of_the_space_back(url):
    empty = on_disk(run(url, "kept", trials=5))
    lab = run(url, "a")
    full = on_disk(lab)
    assert lab.space()["bytes"] == pytest.approx(full, rel=0.05)
    assert "Deleted a. The database went from " in output("delete", "a", "--yes", "--url", url)
    assert on_disk(lab) - empty < (full - empty) / 10


def test_an_index_shrinks_too_when_postgres_has_already_vacuumed_its_table(postgres):
    url = postgres.new_database()
    empty = on_disk(run(url, "kept", trials=5))
    lab = run(url, "a")
    full = on_disk(lab)
    with lab.database.writing() as connection:
        connection.exec_driver_sql("DELETE FROM evaluations")
    lab.database.maintain("VACUUM")
    assert lab.delete("a")["complete"]
    assert on_disk(lab) - empty < (full - empty) / 10


def test_space_that_a_reader_holds_on_to_comes_back_with_the_next_trim(url, monkeypatch):
    monkeypatch.setattr(space, "_ATTEMPTS", 1)
    lab = run(url, "a")
    full = on_disk(lab)
    with evod.open(url).database.reading() as reader:
        reader.exec_driver_sql("SELECT count(*) FROM evaluations").all()
        assert not lab.delete("a")["complete"]
    assert lab.trim()["complete"]
    assert on_disk(lab) < full / 3


def test_a_file_of_the_first_release_shrinks_too():
    released("0.1.0", file := Path("old.db"))
    lab = run(file, "a")
    full = on_disk(lab)
    lab.delete("a")
    assert on_disk(lab) < full / 2
    with closing(sqlite3.connect(file)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.parametrize(
    ("growth", "free", "rest"),
    [
        (None, 10**9, ""),
        (10**6, None, ", growing by 60.0 MB a minute"),
        (10**6, 10**12, ", growing by 60.0 MB a minute"),
        (10**6, 72 * 10**8, ", growing by 60.0 MB a minute; disk full in 2.0h"),
    ],
)
def test_the_line_on_space(growth, free, rest):
    line = space_line({"bytes": 12 * 10**8, "growth": growth, "free": free})
    assert line == f"Database: 1.2 GB{rest}"


def test_growth_is_measured_between_heartbeats_and_smoothed(url, monkeypatch):
    def growth_after(added, seconds, is_idle=False):
        with lab.database.writing() as connection:
            last = {"bytes": space.size(connection) - added, "heartbeat": 1000 - seconds}
            connection.execute(update(schema.daemon).values(last))
            space.note_growth(connection, is_idle=is_idle)
        return lab.space()["growth"]

    lab = submit(url, "a")
    monkeypatch.setattr(space, "time", SimpleNamespace(time=lambda: 1000))
    with lock.locked(lab.database):
        assert growth_after(500, seconds=1, is_idle=True) == 0
        assert growth_after(2000, seconds=2) == pytest.approx(1000, rel=0.01)
        assert growth_after(-5000, seconds=1) == pytest.approx(1000, rel=0.01)  # After a trim.
        assert 1000 < growth_after(9000, seconds=1) < 2000
        assert growth_after(0, seconds=1, is_idle=True) == 0
