"""Trainers that die or hang on a particular trial."""

import socket
import time

from service.faults import frozen
from service.scene import (
    ENDLESS,
    assert_as_if_undisturbed,
    status,
    submit,
    wait_for_log,
    wait_for_status,
    wait_for_trainers,
)
from support import children, cli, wait_for

URL = "evod.db"
ONE_AT_A_TIME = {"window": 1, "confirmations": 2}
HOURS = {"task": "four-quadrant", "training": {"epochs": 10**7, "replicates": 1600}}


def cpu(process):
    return sum(process.cpu_times()[:2])


def wait_for_training(trainers):
    """The one that is at work."""
    before = {trainer: cpu(trainer) for trainer in trainers}
    return wait_for(lambda: next((t for t in trainers if cpu(t) > before[t] + 0.1), None))


def start(processes, workers):
    daemon = processes.evod("start", "--url", URL, "--workers", workers)
    wait_for_trainers(URL, workers)
    return daemon


def test_a_trainer_killed_half_way_through_sending_is_replaced(processes):
    with socket.socket(socket.AF_UNIX) as line:
        replicates = line.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF) // 6  # Of 8 bytes each.
    settings = {"task": "xor", "search": ONE_AT_A_TIME, "training": {"replicates": replicates}}
    daemon = start(processes, workers=1)
    (trainer,) = children(daemon)
    with frozen(trainer):
        lab = submit(URL, "wide", **settings, trials=1)
        wait_for(lambda: status(lab, "wide")["seconds"])
        with frozen(daemon):  # It reads nothing, so the answer fills the socket.
            trainer.resume()
            wait_for_training([trainer])
            wait_for(lambda: cpu(trainer) == (time.sleep(0.3) or cpu(trainer)))
            trainer.kill()
    wait_for_log(daemon, "died (signal 9)")
    wait_for_status(lab, "wide", "done")
    assert_as_if_undisturbed(URL, "wide", settings)


def test_a_trial_that_kills_three_trainers_fails_only_its_experiment(processes):
    daemon = start(processes, workers=1)
    lab = submit(URL, "killer", **HOURS, search=ONE_AT_A_TIME)
    for deaths in 1, 2, 3:
        # A run's clock goes only while there is a trainer, which then has its trial.
        before = status(lab, "killer")["seconds"]
        wait_for(lambda before=before: status(lab, "killer")["seconds"] > before + 0.6)
        wait_for_training(children(daemon)).kill()
        wait_for_log(daemon, "died", deaths)
    reason = wait_for_status(lab, "killer", "failed")["reason"]
    assert reason == "trial 0 killed 3 trainers (the last: signal 9)"
    assert f"killer failed: {reason}" in cli("status").stdout
    assert wait_for_status(submit(URL, "next", trials=20), "next", "done")["trials"] == 20


def test_trainers_that_die_together_are_not_all_blamed_on_one_trial(processes):
    daemon = start(processes, workers=3)
    lab = submit(URL, "innocent", **HOURS, search=ONE_AT_A_TIME)
    trainers = children(daemon)
    wait_for_training(trainers)
    for trainer in trainers:  # As good as dead, which the daemon has yet to learn.
        trainer.suspend()
    for deaths, trainer in enumerate(sorted(trainers, key=cpu, reverse=True), 1):
        trainer.kill()
        wait_for(lambda n=deaths: daemon.log.read_text().count("starting another") >= n)
    before = status(lab, "innocent")["seconds"]
    wait_for(lambda: (now := status(lab, "innocent"))["seconds"] > before + 1 or now["reason"])
    assert status(lab, "innocent")["status"] == "running"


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
