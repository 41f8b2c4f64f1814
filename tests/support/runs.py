"""Runs without a daemon round them."""

from functools import partial
from pathlib import Path

from evod.api.catalogue import Catalogue
from evod.api.config import find_url
from evod.api.plan import Plan
from evod.api.running import submit
from evod.daemon.messages import Answer
from evod.daemon.run import Run
from evod.store import datasets, experiments
from evod.store.commit import commit


def begin(url, name, written):
    plan = Plan(find_url(url))
    plan.add(name, written, Path())
    database = submit(plan).database
    with database.writing() as connection:
        experiments.set_status(connection, experiments.lookup(connection, name).id, "running")
    return database, load(database, name, plan.catalogue)


def load(database, name, catalogue=None):
    catalogue = catalogue or Catalogue()
    with database.reading() as connection:
        record = experiments.lookup(connection, name)
        problem = catalogue.load(record, partial(datasets.read, connection, record.id))
        run = Run(connection, record, problem)
        assert run.job
        return run


def save(database, run):
    with database.writing() as connection:
        assert not commit(connection, [run.state_to_commit(connection)])


def drive(url, name, written, *, reloading):
    """Without reloading, in order and with one commit. Else out of order, and afresh each time."""
    (database, run), step = begin(url, name, written), 0
    training = run.job.make_evaluator()
    while not run.is_over:
        trials = (
            run.take(3)[-1:] if reloading and run.is_searching and step % 3 == 0 else run.take(1)
        )
        run.receive(trials, Answer(training.evaluate(trials)))
        step += 1
        if run.is_over or (reloading and run.is_searching):
            save(database, run)
            run = run if run.is_over else load(database, name)
    return run
