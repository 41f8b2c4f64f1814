"""One seed, one history: whatever the trainers, the database, the budget's steps or the crashes."""

import math
import random
import signal
from pathlib import Path

import pytest
from service.scene import HOURS
from support import PATIENCE, ROOT, children, cli, is_alive, output, trials_done, wait_for
from support.history import history

import evod
from evod.daemon import stopping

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
trials = 45
training.epochs = 2
search.population = 12
"""
NAMES = "xor", "copy", "grown", "table"

KILLED_AT_A_MARK = """
import contextlib, os
from evod.daemon import run, scheduler

def tell(self, result, absorb=run.Run._tell):
    absorb(self, result)
    with contextlib.suppress(FileNotFoundError):
        os.remove(f"{self.name}-{self.state.search.absorbed}.mark")
        os.kill(os.getpid(), 9)

run.Run._tell, scheduler.SLICE = tell, 0.02
"""


def histories(url):
    return {name: history(url, name) for name in NAMES}


@pytest.fixture(autouse=True)
def config():
    Path("evod.toml").write_text(CONFIG)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    (folder / "evod.toml").write_text(CONFIG)
    evod.run_config(folder / "evod.toml", url=folder / "evod.db", workers=0)
    return histories(folder / "evod.db")


@pytest.mark.parametrize(("url", "workers"), [("sqlite", 5), ("postgres", 2)], indirect=["url"])
def test_trainers_and_database_change_nothing(undisturbed, url, workers):
    cli("run", "--url", url, "--workers", workers)
    assert histories(url) == undisturbed


def test_a_raised_budget_continues_the_same_history(undisturbed, url):
    output("run", "--url", url, "--trials", 23, "--workers", 1)
    assert [row["trials"] for row in evod.open(url).status()] == [23] * 4
    evod.run_config(url=url, workers=0)
    assert histories(url) == undisturbed


def test_kill_9_in_the_midst_of_each_experiment_changes_nothing(undisturbed, url, processes):
    rng = random.Random(url.partition(":")[0])
    for name, found in undisturbed.items():
        trials = len(found["trials"])
        Path(f"{name}-{rng.randrange(trials // 2, trials)}.mark").touch()
    for _ in NAMES:
        workers = "--workers", rng.randint(1, 2)
        daemon = processes.evod_after(KILLED_AT_A_MARK, "run", "--url", url, *workers)
        assert daemon.wait(PATIENCE) == -9
    assert trials_done(url)
    evod.run_config(url=url, workers=0)
    assert histories(url) == undisturbed


def test_another_seed_gives_another_history(undisturbed):
    evod.run(task="copy", trials=130, seed=2, search={"algorithm": "generational"}, workers=0)
    assert history("evod.db", "copy")["individuals"] != undisturbed["copy"]["individuals"]


def test_a_timed_run_prints_the_trials_that_repeat_it(monkeypatch):
    for grace in "FIRST_GRACE", "FINAL_GRACE":  # A run that is held up would skip its playoff.
        monkeypatch.setattr(stopping, grace, math.inf)
    timed = output("run", "--task", "xor", "--time", "0.3s", "--url", "timed.db", "--workers", 1)
    trials = int(timed.split("--trials ")[1].split()[0])
    evod.run(task="xor", trials=trials, url="counted.db", workers=0)
    assert history("timed.db", "xor") == history("counted.db", "xor")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_trainer_outlives_the_daemon(processes, ending):
    endless = (f"--set=training.{key}={value}" for key, value in HOURS["training"].items())
    daemon = processes.evod("run", "--task", HOURS["task"], *endless, "--workers", 2)
    wait_for(lambda: (row := evod.open().status()[0])["trainers"] == 2 and row["seconds"])
    trainers = children(daemon)
    assert len(trainers) == 2
    daemon.send_signal(ending)
    wait_for(lambda: daemon.poll() is not None and not any(map(is_alive, trainers)))
    assert daemon.returncode == (-ending if ending == signal.SIGKILL else 128 + ending)
    assert "Traceback" not in daemon.log.read_text()
