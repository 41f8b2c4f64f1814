"""One seed, one history: whatever the trainers, the database, the budget's steps or the crashes."""

import random
import signal
import time
from pathlib import Path

import pytest
from support import ROOT, children, cli, is_alive, trials_done, wait_for
from support.history import history

import evod

CONFIG = f"""
[experiments.xor]
task = "xor"
trials = 1500
search = {{ islands = 3, population = 12, migration_interval = 40 }}

[experiments.copy]
task = "copy"
trials = 130
search.algorithm = "generational"

[experiments.grown]
task = "what-where"
trials = 40
search = {{ inheritance = "lamarckian", population = 10, confirmations = 2 }}
growth = {{ epochs = 3, steps = 2 }}

[experiments.table]
data = "{ROOT}/examples/penguins.csv"
target = "Species"
trials = 60
"""
NAMES = "xor", "copy", "grown", "table"
TOTAL = 1730


def histories(url):
    return {name: history(url, name) for name in NAMES}


@pytest.fixture(autouse=True)
def config():
    Path("evod.toml").write_text(CONFIG)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    (folder / "evod.toml").write_text(CONFIG)
    evod.run_config(folder / "evod.toml", url=folder / "evod.db", workers=1)
    return histories(folder / "evod.db")


@pytest.mark.parametrize("workers", [2, 5])
def test_trainers_and_database_change_nothing(undisturbed, url, workers):
    cli("run", "--url", url, "--workers", workers)
    assert histories(url) == undisturbed


def test_a_raised_budget_continues_the_same_history(undisturbed, url):
    cli("run", "--url", url, "--trials", 23)
    assert [row["trials"] for row in evod.open(url).status()] == [23] * 4
    cli("run", "--url", url)
    assert histories(url) == undisturbed


def test_kill_9_at_random_moments_changes_nothing(undisturbed, url, processes):
    rng = random.Random(9)
    cli("submit", "--url", url)
    kills = 0
    while kills < 5 and (before := trials_done(url)) < TOTAL:
        daemon = processes.evod("run", "--url", url, "--workers", rng.randint(1, 2))
        wait_for(lambda: trials_done(url) > before)
        time.sleep(rng.uniform(0, 0.2))
        daemon.kill()
        daemon.wait()
        kills += 1
    assert kills >= 2
    cli("run", "--url", url)
    assert histories(url) == undisturbed


def test_another_seed_gives_another_history(undisturbed):
    evod.run(task="copy", trials=130, seed=2, search={"algorithm": "generational"}, workers=0)
    assert history("evod.db", "copy")["individuals"] != undisturbed["copy"]["individuals"]


def test_a_timed_run_prints_the_trials_that_repeat_it():
    timed = cli("run", "--task", "xor", "--time", "0.3s", "--url", "timed.db")
    trials = timed.stderr.split("--trials ")[1].split()[0]
    cli("run", "--task", "xor", "--trials", trials, "--url", "counted.db")
    assert history("timed.db", "xor") == history("counted.db", "xor")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_trainer_outlives_the_daemon(processes, ending):
    endless = "--set", "training.epochs=10000000", "--workers", 2
    daemon = processes.evod("run", "--task", "four-quadrant", *endless)
    wait_for(lambda: evod.open().status()[0]["trainers"] == 2)
    trainers = children(daemon)
    assert len(trainers) == 2
    daemon.send_signal(ending)
    wait_for(lambda: daemon.poll() is not None and not any(map(is_alive, trainers)), seconds=2)
    assert daemon.returncode == (-ending if ending == signal.SIGKILL else 128 + ending)
    assert "Traceback" not in daemon.log.read_text()
