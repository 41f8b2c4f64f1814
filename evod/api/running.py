"""Run experiments, hand them to a daemon, or be the daemon."""

import logging
import os
import time as clock
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from evod.api.config import Location, find_url
from evod.api.experiment import Experiment
from evod.api.lab import Lab
from evod.api.plan import Plan, default_name, plan_config
from evod.core.errors import EvodError, InputError
from evod.core.trial import derive_seed
from evod.daemon.outage import Outage
from evod.daemon.pool import Pool
from evod.daemon.service import pool_for, serve
from evod.problems.tables.frames import as_columns, declared_categories
from evod.store import experiments, lock
from evod.store.database import Database, Unavailable
from evod.store.submissions import take_in

log = logging.getLogger(__name__)

Watch = Callable[[Lab], None]
"""Called a few times a second while experiments run."""


def run(
    data: Any = None,
    target: Any = None,
    *,
    task: str | None = None,
    name: str | None = None,
    url: Location | None = None,
    workers: int | None = None,
    **settings: Any,
) -> Experiment:
    """Run an experiment to the end of its budget. Called again, it resumes.

    `data` is a file, a data frame, a mapping of columns or a 2-D array, and `target` a column's
    name, its number from 1, or an array of values. Or else `task` is one of the papers' tasks.
    `settings` are the keys of an experiment in a config file, such as `time="30s"`, `seed=2` or
    `search={"islands": 4}`. With `workers=0` the training is done in this process.
    """
    if "seeds" in settings:
        raise InputError("`run` makes one experiment. For repeats, use `run_config` or a loop.")
    columns = None
    if isinstance(data, str | os.PathLike):
        settings["data"] = os.fspath(data)
    elif data is not None:
        columns, target = as_columns(data, target)
        if declared := declared_categories(columns):
            settings["categorical"] = [*declared, *settings.get("categorical", [])]
    written = {
        k: v for k, v in (settings | {"task": task, "target": target}).items() if v is not None
    }
    plan = Plan(find_url(url))
    plan.use_workers(workers or None)
    plan.add(name or default_name(written) or "table", written, Path(), columns)
    if name is None and columns is not None:  # Arrays have no name, so they go by their content.
        (one,) = plan.submissions
        content = derive_seed(one.settings.model_dump_json(), one.table.digest if one.table else "")
        plan.submissions = [replace(one, name=f"table-{content % 2**32:08x}")]
    return _outcome(plan, execute(plan, in_process=workers == 0))[0]


def run_config(
    path: Location = "evod.toml", *, url: Location | None = None, workers: int | None = None
) -> list[Experiment]:
    """Run or resume all of a config file's experiments."""
    plan = plan_config(Path(path), url)
    plan.use_workers(workers or None)
    return _outcome(plan, execute(plan, in_process=workers == 0))


def _outcome(plan: Plan, lab: Lab) -> list[Experiment]:
    for row in lab.status():
        if row["name"] in plan.names and row["status"] == "failed":
            raise EvodError(f"The experiment {row['name']!r} failed: {row['reason']}.")
    return [lab[name] for name in plan.names]


def submit(plan: Plan, *, restart: bool = False) -> Lab:
    """Store all of the plan's experiments or, if one is refused, none."""
    if not plan.submissions:
        raise InputError("There are no experiments. Add one under [experiments.NAME].")
    database = Database.open(plan.url, create=True)
    with database.writing() as connection:
        news = [take_in(connection, one, restart=restart) for one in plan.submissions]
    for line in filter(None, news):
        log.info("%s", line)
    return Lab(database)


def execute(plan: Plan, watch: Watch = lambda _: None, *, in_process: bool = False) -> Lab:
    """Submit, and be the daemon until the experiments end. Beside a live daemon, follow instead."""
    lab, names = submit(plan, restart=True), set(plan.names)
    followed: tuple[str, int] | None = None
    outage = Outage()
    while True:
        try:
            if not _any_unfinished(lab.database, names):
                return lab
            if not lock.is_served(lab.database):
                serve(plan.url, _pool(plan, in_process), until=names, watch=lambda: watch(lab))
                return lab
            if (daemon := lab.daemon()) and followed != (daemon["host"], daemon["pid"]):
                _offer_again(lab.database, names)
                followed = daemon["host"], daemon["pid"]
                log.info("A daemon is running already. It has the work; following it.")
            outage.end()
            watch(lab)
            clock.sleep(0.2)
        except lock.Taken:
            continue
        except Unavailable as error:
            clock.sleep(outage.report(error))


def _offer_again(database: Database, names: set[str]) -> None:
    """Another run that takes over as the daemon takes up only what is queued."""
    with database.writing() as connection:
        for record in experiments.records(connection):
            if record.name in names and record.status == "running":
                experiments.resume(connection, record, record.budget)


def _pool(plan: Plan, in_process: bool) -> Pool:
    if not in_process:
        return pool_for(plan.trainers)
    from evod.daemon.thread_pool import ThreadPool

    return ThreadPool()


def _any_unfinished(database: Database, names: set[str]) -> bool:
    with database.reading() as connection:
        return any(name in names for name, _ in experiments.needing_a_daemon(connection).values())


def start(plan: Plan, watch: Watch = lambda _: None) -> None:
    """The service: take in the plan, resume what is unfinished, and wait for more until stopped."""
    lab = Lab(Database.open(plan.url, create=True))

    def take_in_each(database: Database) -> None:
        while plan.submissions:
            try:
                with database.writing() as connection:
                    if news := take_in(connection, plan.submissions[0], restart=False):
                        log.info("%s", news)
            except InputError as conflict:
                log.error("Skipped: %s", conflict)
            del plan.submissions[0]  # The service has no more use for its table.
        log.info("Serving %s.", database.name)

    serve(plan.url, pool_for(plan.trainers), on_start=take_in_each, watch=lambda: watch(lab))
