"""A service at work on endless experiments, for faults to be thrown at."""

import random
import time
from pathlib import Path

from support import PATIENCE, children, is_alive, wait_for
from support.history import history
from support.postgres import PASSWORD

import evod
from evod.api import running
from evod.api.config import find_url
from evod.api.plan import Plan

ENDLESS = 10**9

ISLANDS = {
    "task": "xor",
    "search": {"islands": 3, "population": 12, "migration_interval": 20, "confirmations": 2},
    "training": {"replicates": 2, "epochs": 10_000},
}

HOURS = {"task": "four-quadrant", "training": {"epochs": 10**7, "replicates": 1600}}
"""No trial of it ends within a test."""

FUNCTION = {
    "problem": f"{Path(__file__).with_name('descent.py')}:problem",
    "replicates": 2,
    "search": {"playoff": 8, "confirmations": 2},
}


def submit(url, name, data=None, **settings):
    """As `evod submit` does, without the cost of a process. `data` is a mapping of columns."""
    plan = Plan(find_url(url))
    plan.add(
        name,
        ({"data": data} if data else {} if "problem" in settings else {"task": "xor"}) | settings,
        Path(),
    )
    return running.submit(plan)


def status(lab, name):
    (row,) = lab.status(name)
    return row


def wait_for_status(lab, name, wanted):
    return wait_for(lambda: (row := status(lab, name))["status"] == wanted and row)


def wait_for_progress(lab, *names):
    def trials():
        return {row["name"]: row["trials"] for row in lab.sql("SELECT * FROM experiments")}

    def has_moved():
        time.sleep(0.08)  # Commits are rarer still, and each look costs a connection.
        now = trials()
        return all(now[name] > before[name] for name in names)

    before = trials()
    wait_for(has_moved)


def wait_for_trainers(url, count):
    wait_for(lambda: (daemon := evod.open(url).daemon()) and daemon["trainers"] == count)


def wait_for_log(process, text, times=1):
    wait_for(lambda: process.log.read_text().count(text) >= times)


def pause_and_confirm(lab, name):
    lab.pause(name)
    query = f"SELECT 1 FROM experiments WHERE name = '{name}' AND confirmed_trials = trials"
    wait_for(lambda: lab.sql(query))


def weights(url, name):
    lab = evod.open(url)
    mine = f"experiment_id = {lab[name].id}"
    return lab.sql(f"SELECT individual, content FROM weights WHERE {mine} ORDER BY 1")


def assert_as_if_undisturbed(url, name, settings, trimmed=False):
    trials = status(evod.open(url), name)["trials"]
    evod.run(**settings, name=name, trials=trials, url="undisturbed.db", workers=0)
    found, wanted = history(url, name, trimmed), history("undisturbed.db", name)
    if trimmed:
        kept = {row["trial"] for row in found["evaluations"]}
        wanted["evaluations"] = [row for row in wanted["evaluations"] if row["trial"] in kept]
    for table, rows in wanted.items():
        assert found[table] == rows, f"{name}: {table}"
    assert weights(url, name) == weights("undisturbed.db", name), f"{name}: weights"


def disc(rows):
    """A table of points, inside or outside a circle."""
    rng = random.Random(1)
    xs, ys = ([rng.random() for _ in range(rows)] for _ in range(2))
    places = ["in" if x * x + y * y < 0.6 else "out" for x, y in zip(xs, ys, strict=True)]
    return {"data": {"x": xs, "y": ys, "place": places}, "target": "place"}


class Scene:
    """`cluster` is the Postgres server, or None for SQLite."""

    def __init__(self, processes, url, cluster, seed, workers=2):
        self.url, self.cluster, self.rng = url, cluster, random.Random(seed)
        self.processes, self.workers = processes, workers
        self.experiments = {"islands": ISLANDS, "table": disc(60), "function": FUNCTION}
        self.trimmed = set()
        for name, settings in self.experiments.items():
            self.lab = submit(url, name, **settings, trials=ENDLESS)
        self._daemons, self._trainers = [], set()
        self.daemon = self.start_a_daemon()
        self.wait_for_progress()

    def start_a_daemon(self):
        daemon = self.processes.evod(
            "start", "--url", self.url, "--workers", self.workers, "--problem", FUNCTION["problem"]
        )
        self._daemons.append(daemon)
        return daemon

    def trainers(self):
        found = children(self.daemon)
        self._trainers.update(found)
        return found

    def a_trainer(self):
        return self.rng.choice(wait_for(self.trainers))

    def kill_the_daemon(self):
        self.trainers()
        self.daemon.kill()
        self.daemon.wait()
        wait_for(lambda: self.lab.daemon() is None)

    def logged(self, text):
        return self.daemon.log.read_text().count(text)

    def wait_for_progress(self):
        wait_for_progress(self.lab, *self.experiments)

    def pause(self):
        for name in self.experiments:
            pause_and_confirm(self.lab, name)

    def resume(self):
        for name in self.experiments:
            self.lab.resume(name, trials=ENDLESS)

    def check(self):
        """Pause, and see that the faults so far have left no trace."""
        self.pause()
        # A pause spends no calls on a function's playoff, so that one is brought to an end.
        self.lab.resume("function", trials=status(self.lab, "function")["trials"] + 1)
        wait_for_status(self.lab, "function", "done")
        for daemon in self._daemons:
            log = daemon.log.read_text()
            assert "Traceback" not in log, log
            assert PASSWORD not in log
        for name, settings in self.experiments.items():
            assert_as_if_undisturbed(self.url, name, settings, name in self.trimmed)

    def stop(self):
        """And see that no trainer of any of the daemons is left."""
        self.trainers()
        assert self.lab.stop()
        assert self.daemon.wait(PATIENCE) == 0
        wait_for(lambda: not any(map(is_alive, self._trainers)))
