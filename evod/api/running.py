"""Run experiments, hand them to a daemon, or be the daemon."""

import logging
import sys
import time as clock
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sqlalchemy import URL

from evod.api.config import Location, find_url
from evod.api.experiment import Experiment
from evod.api.lab import Lab
from evod.api.plan import Plan, plan_config, plan_one
from evod.core.errors import EvodError, InputError, tame
from evod.daemon.outage import Outage
from evod.daemon.pool import Pool
from evod.daemon.service import pool_for, serve
from evod.store import experiments, lock, schema
from evod.store.database import Database, Unavailable
from evod.store.submissions import take_in

log = logging.getLogger(__name__)

Watch = Callable[[Lab], None]
"""Called a few times a second while experiments run."""


def run(
    data: Any = None,
    target: Any = None,
    *,
    name: str | None = None,
    url: Location | None = None,
    workers: int | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Experiment:
    """Run an experiment to the end of its budget. Called again, it resumes.

    `data` is a `Problem`, `Patterns`, or a table: a file, a data frame, a mapping of columns or a
    2-D array. A table's `target` is a column's name, its number from 1, or an array of values.
    `settings` are the keys of an experiment in a config file, such as `task="xor"`, `time="30s"`,
    `seed=2` or `search={"islands": 4}`. With `workers=0` the evaluations are done in this process.
    What was understood of a table is printed on standard error, unless `quiet`.
    """
    if settings.keys() & {"seeds", "sweep"}:
        raise InputError("`run` makes one experiment. For repeats or a sweep, use `run_study`.")
    return _run(plan_one(name, url, _written(data, target, settings)), workers, quiet)[0]


def run_study(
    data: Any = None,
    target: Any = None,
    *,
    name: str,
    url: Location | None = None,
    workers: int | None = None,
    **settings: Any,
) -> list[Experiment]:
    """As `run`, with `seeds` and a `sweep`. `Lab.compare` then gives the table."""
    return _run(plan_one(name, url, _written(data, target, settings)), workers)


def fork(
    name: str,
    new: str,
    *,
    at: int | None = None,
    problem: Any = None,
    url: Location | None = None,
    workers: int | None = None,
    **changes: Any,
) -> Experiment:
    """Repeat the first `at` trials of a stored run under a new name, and run on from there.

    `changes` are a `seed`, `search` settings and a budget. A function needs its `problem` again.
    """
    plan = plan_fork(find_url(url), name, new, problem)
    Lab(Database.open(plan.url)).fork(name, new, at=at, **changes)
    plan.stored.append(new)
    return _run(plan, workers)[0]


def plan_fork(url: URL, name: str, new: str, problem: Any) -> Plan:
    """Refuses unless it can run that experiment's code."""
    plan = Plan(url)
    if problem is not None:
        plan.admit(problem, name, new)
    with Database.open(url).reading() as connection:
        record = experiments.named(connection, name)[0]
    if not plan.catalogue.knows(record):
        raise InputError(
            f"Name the code that {name!r} ran, {record.source}, with `problem` or --problem."
        )
    return plan


def _written(data: Any, target: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `run`, as the keys of an experiment."""
    key = getattr(type(data), "experiment_key", "data")
    keys = {key: data, "target": target} | settings
    if key == "data" and data is not None:
        from evod.problems.tables.arguments import table_keys

        keys = table_keys(keys)
    return {key: value for key, value in keys.items() if value is not None}


def run_config(
    path: Location = "evod.toml", *, url: Location | None = None, workers: int | None = None
) -> list[Experiment]:
    """Run or resume all of a config file's experiments."""
    return _run(plan_config(Path(path), url), workers)


def _run(plan: Plan, workers: int | None, quiet: bool = False) -> list[Experiment]:
    if not quiet:
        print_summaries(plan)
    plan.use_workers(workers or None)
    lab, names = execute(plan, in_process=workers == 0), set(plan.names)
    for row in lab.status():
        if row["name"] in names and row["status"] == "failed":
            raise EvodError(f"The experiment {row['name']!r} failed: {row['reason']}.")
    return [lab[name] for name in plan.names]


def print_summaries(plan: Plan) -> None:
    """A stored experiment keeps its own reading and split, so it speaks for itself."""
    firsts = {one.study or one.series or one.name: one for one in reversed(plan.submissions)}
    for title, one in reversed(firsts.items()):
        if lines := one.problem and one.problem.summary():
            for record in plan.records(schema.experiments.c.name == one.name):
                lines = Experiment(Database(plan.url), record).summary() or lines
            print(tame(f"{title}: " + "\n  ".join(lines)), file=sys.stderr)


def submit(plan: Plan, *, restart: bool = False) -> Lab:
    """Store all of the plan's experiments or, if one is refused, none."""
    if not plan.names:
        raise InputError("There are no experiments. Add one under [experiments.NAME].")
    database = Database.open(plan.url, create=True)
    with database.writing() as connection:
        news = [take_in(connection, one, restart=restart) for one in plan.submissions]
    for line in filter(None, news):
        log.info("%s", line)
    return Lab(database)


def execute(plan: Plan, watch: Watch = lambda _: None, *, in_process: bool = False) -> Lab:
    """Submit, and be the daemon until the experiments end. Beside a live daemon, follow instead."""
    problems = [one.problem for one in plan.submissions if one.problem]
    in_process = in_process and not any(problem.timeout for problem in problems)
    for problem in [] if in_process else problems:
        problem.check_portable()
    lab, names = submit(plan, restart=True), set(plan.names)
    followed: tuple[str, int] | None = None
    outage = Outage()
    while True:
        try:
            if not _any_unfinished(lab.database, names):
                return lab
            if not lock.is_served(lab.database):
                serve(
                    plan.url,
                    _pool(plan, in_process),
                    plan.catalogue,
                    until=names,
                    watch=lambda: watch(lab),
                )
                return lab
            if (daemon := lab.daemon()) and followed != (daemon["host"], daemon["pid"]):
                _offer_again(lab.database, names)
                followed = daemon["host"], daemon["pid"]
                log.info("A daemon is running already. It has the work; following it.")
                if any(problem.code for problem in problems):
                    log.warning("If that daemon was not given this code, this waits until it ends.")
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
                experiments.resume(connection, record, record.budget, record.goal)


def _pool(plan: Plan, in_process: bool) -> Pool:
    if not in_process:
        return pool_for(plan.trainers)
    from evod.daemon.thread_pool import ThreadPool

    return ThreadPool()


def _any_unfinished(database: Database, names: set[str]) -> bool:
    with database.reading() as connection:
        return any(one.name in names for one in experiments.needing_a_daemon(connection).values())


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
            del plan.submissions[0]  # The service has no more use for its data.
        log.info("Serving %s.", database.name)

    serve(
        plan.url,
        pool_for(plan.trainers),
        plan.catalogue,
        on_start=take_in_each,
        watch=lambda: watch(lab),
    )
