"""Runs without a daemon round them."""

from pathlib import Path

from evod.api.config import find_url
from evod.api.plan import Plan
from evod.api.running import submit
from evod.daemon.run import Run
from evod.store import experiments
from evod.store.commit import commit


def begin(url, name, written):
    plan = Plan(find_url(url))
    plan.add(name, written, Path())
    database = submit(plan).database
    with database.writing() as connection:
        experiments.set_status(connection, experiments.lookup(connection, name).id, "running")
    return database, load(database, name)


def load(database, name):
    with database.reading() as connection:
        return Run.load(connection, experiments.lookup(connection, name))


def save(database, run):
    with database.writing() as connection:
        assert not commit(connection, [run.balanced_ledger()])
