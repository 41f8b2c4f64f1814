"""Starting, handing over and ending."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path
from threading import Barrier

import pytest
from service.scene import (
    ENDLESS,
    ISLANDS,
    assert_as_if_undisturbed,
    status,
    submit,
    wait_for_log,
    wait_for_progress,
    wait_for_status,
)
from support import PATIENCE, cli, output

import evod
from evod.daemon.timers import Timers
from evod.store import lock

KILLED_IN_A_MIGRATION = """
import os, sqlalchemy

@sqlalchemy.event.listens_for(sqlalchemy.Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if "CREATE TABLE evaluations" in statement:
        os.kill(os.getpid(), 9)
"""


def endless_run(processes, url, name):
    slowly = "--set", "training.epochs=20000", "--workers", 1
    options = "--task", "xor", "--name", name, "--trials", ENDLESS, "--url", url, *slowly
    return processes.evod("run", *options)


def test_runs_follow_the_daemon_and_take_over_when_it_ends(processes):
    lab = submit("evod.db", "abandoned", **ISLANDS, trials=ENDLESS)
    service = processes.evod("start", "--url", "evod.db", "--workers", 1)
    wait_for_progress(lab, "abandoned")
    runs = [endless_run(processes, "evod.db", name) for name in "ab"]
    for run in runs:
        wait_for_log(run, "following it")
    wait_for_progress(lab, "a", "b")

    assert output("stop") == "The daemon has stopped.\n"
    assert service.wait(PATIENCE) == 0
    left_at = status(lab, "abandoned")["trials"]
    wait_for_progress(lab, "a", "b")
    assert lab.daemon()["pid"] in [run.pid for run in runs]
    assert [status(lab, "abandoned")[key] for key in ("trials", "rate")] == [left_at, None]
    serving = "ab"[[run.pid for run in runs].index(lab.daemon()["pid"])]
    following = "ab".replace(serving, "")
    lab.pause(following)
    assert runs["ab".index(following)].wait(PATIENCE) == 0
    assert lab.stop()
    assert runs["ab".index(serving)].wait(PATIENCE) == 1  # It did not get to its end.


def test_a_following_run_waits_for_postgres(postgres, processes):
    lab = submit(url := postgres.new_database(), "other")
    lab.pause("other")
    with lock.locked(lab.database):
        run = endless_run(processes, url, "a")
        wait_for_log(run, "following it")
        postgres.stop()
        try:
            wait_for_log(run, "evod will go on when it can")
        finally:
            postgres.start()
    wait_for_progress(lab, "a")
    assert lab.daemon()["pid"] == run.pid


def test_running_time_adds_up_across_restarts_without_the_time_between(processes):
    lab = submit("evod.db", "a", **ISLANDS, time="1h")
    started = time.monotonic()
    daemon = processes.evod("start", "--url", "evod.db", "--workers", 1)
    wait_for_progress(lab, "a")
    daemon.kill()
    daemon.wait()
    assert 0 < status(lab, "a")["seconds"] < time.monotonic() - started

    with lab.database.writing() as connection:  # A second short of its hour, and long ago.
        connection.exec_driver_sql("UPDATE experiments SET seconds = 3599")
        connection.exec_driver_sql("UPDATE daemon SET heartbeat = 0")
    started = time.monotonic()
    after = evod.run(**ISLANDS, name="a", workers=0).status()
    assert (after["status"], after["ended_by"]) == ("done", "seconds")
    assert 0 < after["seconds"] - 3599 < time.monotonic() - started


def test_start_never_unpauses_skips_what_conflicts_and_refuses_a_second_daemon(processes):
    lab = submit("evod.db", "paused", trials=10)
    lab.pause("paused")
    submit("evod.db", "changed", trials=10)
    entries = {"paused": "", "changed": "seed = 2", "new": ""}
    Path("evod.toml").write_text(
        "".join(f"[experiments.{k}]\ntask = 'xor'\ntrials = 20\n{v}\n" for k, v in entries.items())
    )
    daemon = processes.evod("start", "--workers", 1)
    assert wait_for_status(lab, "new", "done")["trials"] == 20
    assert wait_for_status(lab, "changed", "done")["trials"] == 10
    assert [status(lab, "paused")[key] for key in ("status", "max_trials")] == ["paused", 20]
    assert "Skipped: The experiment 'changed' differs" in daemon.log.read_text()
    assert "seed was 1, now 2" in daemon.log.read_text()
    refusal = cli("start", code=2).stderr
    assert f"already running on {lab.database.name} (process {daemon.pid} on " in refusal


def test_a_daemon_killed_in_a_migration_leaves_none_of_it(url, processes):
    killed = processes.evod_after(KILLED_IN_A_MIGRATION, "start", "--url", url)
    assert killed.wait(PATIENCE) == -9
    with pytest.raises(evod.InputError, match="There is no run"):
        evod.open(url)
    evod.run(**ISLANDS, name="a", trials=30, url=url, workers=0)
    assert_as_if_undisturbed(url, "a", ISLANDS)


def test_32_clients_make_a_new_database_at_once(url):
    """Each has connections and a lock file of its own, so threads contend as processes would."""
    together = Barrier(32)

    def client(number):
        together.wait()
        lab = submit(url, f"client{number}")
        return [lab.daemon() for _ in range(3)]

    Path("test.db.lock").touch()
    with ThreadPoolExecutor(32) as clients:
        assert list(clients.map(client, range(32))) == [[None] * 3] * 32
    assert {row["name"] for row in evod.open(url).status()} == {f"client{n}" for n in range(32)}


def test_a_job_that_fails_ends_the_daemon_with_an_error():
    with submit("evod.db", "a").database.writing() as connection:
        connection.exec_driver_sql(
            "CREATE TRIGGER refuse BEFORE INSERT ON trials BEGIN SELECT RAISE(ABORT, 'no'); END"
        )
    failed = cli("start", "--url", "evod.db", "--workers", 1, code=1)
    assert f"Error: Cannot use the database {Path.cwd()}/evod.db: no." in failed.stderr


def test_a_daemon_whose_file_is_replaced_ends_with_an_error(processes):
    lab = submit("evod.db", "a", **ISLANDS, trials=ENDLESS)
    lab.backup("copy.db")
    daemon = processes.evod("start", "--url", "evod.db", "--workers", 1)
    wait_for_log(daemon, "Serving")
    Path("copy.db").replace("evod.db")
    assert daemon.wait(PATIENCE) == 1
    assert "was moved, replaced or deleted" in daemon.log.read_text()


@pytest.mark.parametrize("days", [-1, 365 * 50])
def test_jobs_go_on_when_the_clock_is_set(monkeypatch, days):
    ticks = []

    class Clock(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(days if len(ticks) >= 2 else 0)

    for module in "apscheduler.schedulers.base", "evod.daemon.timers":
        monkeypatch.setattr(f"{module}.datetime", Clock)

    async def tick_five_times():
        async def tick():
            ticks.append(Clock.now(None))
            if len(ticks) == 5:
                jobs.finish()

        jobs = Timers()
        jobs.every(0.05, tick)
        await asyncio.wait_for(jobs.run(), PATIENCE)

    asyncio.run(tick_five_times())
    assert round((ticks[-1] - ticks[0]) / timedelta(1)) == days
