"""Trainers that die or hang on a particular trial."""

import time
from contextlib import suppress
from pathlib import Path

import psutil
from service.faults import frozen
from service.scene import (
    ENDLESS,
    HOURS,
    assert_as_if_undisturbed,
    status,
    submit,
    wait_for_log,
    wait_for_status,
    wait_for_trainers,
)
from support import children, output, wait_for

URL = "evod.db"
ONE_AT_A_TIME = {"window": 1, "confirmations": 2}

GATE = {"problem": "gated.py:problem", "search": ONE_AT_A_TIME}
GATED = """
import os, pathlib, time
import evod, numpy

def function(genome, seed, state):
    pathlib.Path(f"{os.getpid()}.begun").touch()
    while not os.path.exists("go"):
        time.sleep(0.01)
    pathlib.Path("returning").touch()
    return {"fitness": genome[0], "state": {"wide": numpy.zeros(100_000)}}

problem = evod.Problem(function, evod.Vector(1, 0, 1))
"""


def cpu(process):
    return sum(process.cpu_times()[:2])


def is_training(trainer):
    """One that is starting runs too, but has yet to load the kernel."""
    has_kernel = any("llvmlite" in region.path for region in trainer.memory_maps())
    return has_kernel and trainer.status() == psutil.STATUS_RUNNING


def start(processes, workers, *options):
    daemon = processes.evod("start", "--url", URL, "--workers", workers, *options)
    wait_for_trainers(URL, workers)
    return daemon


def held_at_the_gate(processes, workers):
    """The daemon, and the trainer whose trial waits for the file `go`."""
    Path("gated.py").write_text(GATED)
    lab = submit(URL, "gated", **GATE, trials=1)
    daemon = start(processes, workers, "--problem", GATE["problem"])
    (begun,) = wait_for(lambda: list(Path().glob("*.begun")))
    return lab, daemon, psutil.Process(int(begun.stem))


def test_a_trainer_killed_half_way_through_sending_is_replaced(processes):
    lab, daemon, trainer = held_at_the_gate(processes, workers=1)
    with frozen(daemon):  # It reads nothing, so the answer fills the socket.
        Path("go").touch()
        wait_for(Path("returning").exists)
        wait_for(lambda: cpu(trainer) == (time.sleep(0.3) or cpu(trainer)))
        trainer.kill()
    wait_for_log(daemon, "died (signal 9)")
    wait_for_status(lab, "gated", "done")
    assert_as_if_undisturbed(URL, "gated", GATE)


def test_a_trial_that_kills_three_trainers_fails_only_its_experiment(processes):
    def kill_until_it_has_failed():
        for trainer in children(daemon):
            with suppress(psutil.NoSuchProcess):
                if is_training(trainer):
                    trainer.kill()
        return status(lab, "killer")["status"] == "failed"

    daemon = start(processes, workers=1)
    lab = submit(URL, "killer", **HOURS, search=ONE_AT_A_TIME)
    wait_for(lambda: status(lab, "killer")["seconds"])  # Its clock starts with its first trial.
    wait_for(kill_until_it_has_failed)
    assert daemon.log.read_text().count("died (signal 9)") >= 3
    reason = status(lab, "killer")["reason"]
    assert reason == "trial 0 killed 3 trainers (the last: signal 9)"
    assert f"killer failed: {reason}" in output("status")
    assert wait_for_status(submit(URL, "next", trials=20), "next", "done")["trials"] == 20


def test_trainers_that_die_together_are_not_all_blamed_on_one_trial(processes):
    lab, daemon, at_work = held_at_the_gate(processes, workers=3)
    others = [trainer for trainer in children(daemon) if trainer != at_work]
    assert len(others) == 2
    for trainer in others:  # As good as dead, which the daemon has yet to learn.
        with suppress(psutil.NoSuchProcess):
            trainer.suspend()
    for deaths, trainer in enumerate([at_work, *others], 1):
        with suppress(psutil.NoSuchProcess):  # It may have been replaced as frozen by now.
            trainer.kill()
        wait_for(lambda n=deaths: daemon.log.read_text().count("starting another") >= n)
    Path("go").touch()
    assert wait_for_status(lab, "gated", "done")["trials"] == 1
    assert lab.sql("SELECT * FROM failures") == []


def test_a_long_trial_is_no_freeze_and_is_cut_short_by_a_pause(processes):
    daemon = start(processes, workers=1)
    trainers = children(daemon)
    lab = submit(URL, "long", **HOURS, trials=ENDLESS)
    wait_for(lambda: status(lab, "long")["seconds"] > 5.5)
    assert children(daemon) == trainers
    submit(URL, "next", trials=20)
    lab.pause("long")
    assert wait_for_status(lab, "next", "done")["trials"] == 20
    assert status(lab, "long")["status"] == "paused"
