"""Steering and sharing, mostly against one service on each database that all the tests use."""

import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from functools import partial
from itertools import count
from pathlib import Path

import psutil
import pytest
from service.scene import (
    ENDLESS,
    ISLANDS,
    assert_as_if_undisturbed,
    disc,
    pause_and_confirm,
    status,
    submit,
    wait_for_log,
    wait_for_progress,
    wait_for_status,
    wait_for_trainers,
)
from support import Processes, children, cli, cli_json, output, wait_for
from support.history import history

import evod
from evod.api import running
from evod.api.plan import Plan
from evod.store.schema import metadata

on_sqlite = pytest.mark.parametrize("service", ["sqlite"], indirect=True)


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def service(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    is_file = request.param == "sqlite"
    url = folder / "evod.db" if is_file else request.getfixturevalue("postgres").new_database()
    with Processes() as processes:
        with chdir(folder):
            daemon = processes.evod("start", "--url", url, "--workers", 2)
        wait_for_trainers(url, 2)
        daemon.url = url
        yield daemon


@pytest.fixture
def lab(service):
    lab = evod.open(service.url)
    yield lab
    for row in lab.status():
        lab.delete(row["name"])


def test_pause_resume_and_a_higher_budget_keep_the_history(service, lab):
    submit(service.url, "a", **ISLANDS, trials=ENDLESS)
    wait_for_progress(lab, "a")
    lab.pause("a")
    paused_at = status(lab, "a")["trials"]
    pause_and_confirm(lab, "a")
    assert status(lab, "a")["trials"] == paused_at
    assert_as_if_undisturbed(service.url, "a", ISLANDS)

    for total in paused_at + 70, paused_at + 140:
        lab.resume("a", trials=total)
        assert wait_for_status(lab, "a", "done")["trials"] == total
    assert_as_if_undisturbed(service.url, "a", ISLANDS)
    assert history(service.url, "a")["migrations"]
    with pytest.raises(evod.InputError, match="Give a higher total"):
        lab.resume("a", trials=total)


def test_deleting_a_running_experiment_leaves_no_row_and_spares_the_others(service, lab):
    for name in "doomed", "spared":
        submit(service.url, name, **ISLANDS, trials=ENDLESS)
    wait_for_progress(lab, "doomed", "spared")
    doomed = lab["doomed"].id
    lab.delete("doomed")
    wait_for_progress(lab, "spared")
    pause_and_confirm(lab, "spared")
    for table in metadata.tables.values():
        if "experiment_id" in table.c:
            assert not lab.sql(f"SELECT 1 FROM {table.name} WHERE experiment_id = {doomed}")
    assert_as_if_undisturbed(service.url, "spared", ISLANDS)


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_backup_of_a_live_database_resumes_to_the_same_history(request, service, lab, kind):
    copy = "copy.db" if kind == "sqlite" else request.getfixturevalue("postgres").new_database()
    experiments = {"a": ISLANDS, "table": disc(60)}
    for name, settings in experiments.items():
        submit(service.url, name, **settings, trials=ENDLESS)
    wait_for_progress(lab, *experiments)
    lab.backup(copy)
    for name in experiments:
        lab.pause(name)
    with pytest.raises(evod.InputError, match="holds experiments already"):
        lab.backup(copy)
    with pytest.raises(evod.InputError, match="Check the destination"):
        lab.backup("no/such/folder.db")

    copied = evod.open(copy)
    assert copied.daemon() is None
    for name, settings in experiments.items():
        trials = status(copied, name)["trials"] + 20
        copied.resume(name, trials=trials)
        evod.run(**settings, name=name, url=copy, workers=0)
        assert status(copied, name)["trials"] == trials
        assert_as_if_undisturbed(copy, name, settings)
    assert submit(copy, "new")["new"].id > copied["table"].id


@on_sqlite
def test_seeds_make_repeats_that_are_steered_and_summed_up_together(service, lab):
    repeats = "--task", "xor", "--name", "x", "--seed", 4, "--seeds", 3, "--trials", 30
    followed = cli("run", *repeats, "--url", service.url)
    assert "following it" in followed.stderr
    assert all(f"x-{n}" in followed.stdout for n in (1, 2, 3))
    assert_as_if_undisturbed(service.url, "x-3", {"task": "xor", "seed": 6})
    lab.resume("x", trials=40)
    wait_for(lambda: [row["trials"] for row in lab.status("x")] == [40] * 3)
    wait_for(lambda: {row["status"] for row in lab.status("x")} == {"done"})
    lines = [line.split() for line in output("status", "--url", service.url).splitlines()]
    assert ["x", "x3", "done", "100%", "120"] in [line[:5] for line in lines]


@on_sqlite
def test_trials_of_hours_do_not_stall_a_quick_experiment(service, lab):
    Path("evod.toml").write_text(
        "[experiments]\n"
        "slow = { task = 'xor', training = { epochs = 10_000_000, replicates = 16_000 } }\n"
        "quick = { task = 'xor', trials = 300 }"
    )
    output("submit", "--url", service.url)
    assert wait_for_status(lab, "quick", "done")["trials"] == 300
    assert status(lab, "slow")["trials"] == 0
    named = "slow: waiting for the first trial to end"
    wait_for(lambda: named in output("status", "--url", service.url))


@on_sqlite
@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        ("UPDATE experiments SET settings = '{' WHERE name = 'bad'", "it cannot be loaded"),
        ("UPDATE individuals SET genotype = 'junk'", "The genotype holds 'j'"),
        (
            "DELETE FROM waiting WHERE part = 'result'; "
            "UPDATE waiting SET content = "
            """CAST(replace(content, 'type": "', 'type": "junk') AS BLOB)""",
            r"trial \d+ raised .* genotype",
        ),
    ],
)
def test_an_experiment_that_fails_is_marked_while_the_others_go_on(service, lab, damage, reason):
    submit(service.url, "bad", trials=100, search={"merge_twins": False, "retrials": 0.0})
    wait_for_status(lab, "bad", "done")
    with lab.database.writing() as connection:
        for statement in damage.split(";"):
            connection.exec_driver_sql(statement)
    submit(service.url, "good", **ISLANDS, trials=ENDLESS)
    lab.resume("bad", trials=200)
    failed = wait_for_status(lab, "bad", "failed")
    assert re.match(reason, failed["reason"])
    assert failed["trials"] == 100
    wait_for_progress(lab, "good")


@on_sqlite
def test_a_window_that_leaves_trainers_idle_is_pointed_out(service, lab):
    submit(service.url, "narrow", search={"window": 1}, trials=ENDLESS)
    wait_for_log(service, "leaves 1 of 2 trainers idle. A wider search.window")
    wait_for(lambda: status(lab, "narrow")["trainers"] == 2)


def test_status_shows_how_fast_the_database_grows(service, lab):
    submit(service.url, "a", trials=ENDLESS)
    wait_for(lambda: status(lab, "a")["database_growth"])
    line = r"Database: .*B, growing by .*B a minute"
    wait_for(lambda: re.search(line, output("status", "--url", service.url)))
    lab.pause("a")
    wait_for(lambda: lab.space()["growth"] == 0)


def test_an_idle_service_uses_next_to_no_cpu(url):
    """The daemon's work is counted in calls, of which a slow machine makes no more."""

    def used():
        trainers = children(psutil.Process())
        return next(calls), [sum(trainer.cpu_times()[:2]) for trainer in trainers]

    def is_idle():
        started, (made, spent) = time.monotonic(), used()
        time.sleep(0.6)
        made_now, spent_now = used()
        rate = (made_now - made) / (time.monotonic() - started)
        return spent and spent_now == spent and 10 < rate < 30_000

    lab, calls = submit(url, "a", trials=5), count()
    (plan := Plan(lab.database.url)).use_workers(1)
    threading.setprofile(lambda _frame, event, _: event == "call" and next(calls))
    with ThreadPoolExecutor(1) as background:
        served = background.submit(running.start, plan)
        try:
            wait_for_status(lab, "a", "done")
            wait_for(is_idle)
        finally:
            threading.setprofile(None)
            lab.stop()
    served.result()


def test_commands_steer_with_the_daemon_down(url):
    said = partial(output, env={"EVOD_URL": url})
    lab = submit(url, "xor", trials=10)
    assert said("pause", "xor") == "xor: paused, at trial 0\n"
    assert "`evod start` will take it up" in said("resume", "xor", "--trials", 25)
    assert [status(lab, "xor")[key] for key in ("status", "max_trials")] == ["queued", 25]
    assert not lab.stop()
    assert "for good?" in said("delete", "xor", input="n\n", code=1)
    assert len(lab.status()) == 1
    assert "Deleted xor." in said("delete", "xor", input="y\n")
    assert lab.status() == []


def test_status_tells_a_live_daemon_from_a_dead_one(url, processes):
    lab = submit(url, "a", **ISLANDS, trials=10**6)
    daemon = processes.evod("start", "--url", url, "--workers", 1)
    live = wait_for(lambda: (row := status(lab, "a"))["rate"] and row["busy"] and row)
    assert (live["status"], live["daemon_alive"], live["trainers"]) == ("running", True, 1)
    assert live["seconds_left"] == pytest.approx((10**6 - live["trials"]) / live["rate"])
    assert lab.daemon()["pid"] == daemon.pid
    daemon.kill()
    wait_for(lambda: lab.daemon() is None)
    (dead,) = cli_json("status", "--url", url)
    assert (dead["daemon_alive"], dead["rate"], dead["seconds_left"]) == (False, None, None)
