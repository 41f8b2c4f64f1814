"""A database of experiments: look at them and steer them, with the daemon up or down."""

import os
import time as clock
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from sqlalchemy import Connection

from evod.api.config import Location, find_url
from evod.core.budget import Budget
from evod.core.errors import EvodError, InputError
from evod.results.status import DaemonState, StatusRow, daemon_state, status_rows
from evod.store import backup, experiments, lock, readonly_sql, space, trim
from evod.store.database import Database
from evod.store.experiments import Record
from evod.store.space import Space
from evod.store.trim import Freed
from evod.store.urls import parse_url

if TYPE_CHECKING:
    from evod.api.experiment import Experiment
    from evod.results.compare import Comparison

Outcome = TypeVar("Outcome")


def open(url: Location | None = None, *, config: Location | None = None) -> "Lab":
    """Open a SQLite file or a URL. By default, the database that the commands would use here."""
    return Lab(Database.open(find_url(url, Path(config) if config else None)))


class Lab:
    """Where a method takes a name, that of a series or a study means all of its experiments."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def __repr__(self) -> str:
        return f"<Lab {self.database.name}>"

    def __iter__(self) -> Iterator[str]:
        """The experiments' names."""
        return (row["name"] for row in self.status())

    def __getitem__(self, name: str) -> "Experiment":
        first, *_ = found = self.experiments(name)
        if first.name != name:
            raise InputError(
                f"{name!r} has {len(found)} experiments. Name one, like {first.name!r}."
            )
        return first

    def experiments(self, name: str | None = None) -> "list[Experiment]":
        from evod.api.experiment import Experiment

        with self.database.reading() as connection:
            found = experiments.named(connection, name)
        return [Experiment(self.database, record) for record in found]

    def status(self, name: str | None = None) -> list[StatusRow]:
        return status_rows(self.database, name)

    def daemon(self) -> DaemonState | None:
        """The daemon that serves this database, if one is alive."""
        return daemon_state(self.database)

    def space(self) -> Space:
        """The database's size in bytes, how fast that grows, and what its disk has left."""
        return space.measure(self.database)

    def sql(self, query: str) -> list[dict[str, Any]]:
        """The rows of a query that only reads, ready for `pandas.DataFrame`."""
        with readonly_sql.ask(self.database, query) as (columns, rows):
            return [dict(zip(columns, row, strict=True)) for row in rows]

    def report(self, names: str | Sequence[str], path: Location) -> None:
        """Write one offline page of HTML. Several names, or a series' repeats, are compared."""
        from evod.report.page import write_report

        write_report(self.variants(names), Path(path))

    def compare(self, names: str | Sequence[str], goal: float | None = None) -> "list[Comparison]":
        """A row for each variant of a study, or for each series or experiment that is named."""
        from evod.results.compare import compare

        return compare(self.variants(names), goal)

    def variants(self, names: str | Sequence[str]) -> "dict[str, list[Experiment]]":
        """The experiments of those names, with the repeats of each series together."""
        found: dict[str, dict[str, Experiment]] = {}
        for name in [names] if isinstance(names, str) else names:
            for one in self.experiments(name):
                title = one.name if one.name == name else one.series or one.name
                found.setdefault(title, {})[one.name] = one
        return {title: list(repeats.values()) for title, repeats in found.items()}

    def fork(self, name: str, new: str, *, at: int | None = None, **changes: Any) -> "Experiment":
        """Queue a run that repeats the first `at` trials of another, and then goes its own way.

        `changes` are a `seed`, `search` settings and a budget. `evod.fork` also runs it.
        """
        from evod.api.fork import fork

        fork(self.database, name, new, at, changes)
        return self[new]

    def pause(self, name: str) -> None:
        self._steer(name, experiments.pause)

    def resume(
        self,
        name: str,
        *,
        trials: int | None = None,
        time: float | str | None = None,
        work: float | None = None,
        evaluations: int | None = None,
        until: float | None = None,
    ) -> None:
        """Queue it again. Limits that are given replace those of their kind, and any used up."""
        asked = Budget()
        given = {"trials": trials, "time": time, "work": work, "evaluations": evaluations}
        if any(limit is not None for limit in (*given.values(), until)):
            from evod.core.settings import Limits
            from evod.core.validation import check

            asked = check(Limits, given | {"until": until}).budget

        def resume_one(connection: Connection, record: Record) -> Record | None:
            """Returns the record if its limits leave no room."""
            budget, goal = record.budget, record.goal if until is None else until
            if any(asked):
                limits = zip(asked, budget.unspent(record.used), strict=True)
                budget = Budget._make(new or old for new, old in limits)
                if budget.is_spent(record.used):
                    return record
                if record.ended_by == "goal":
                    goal = until
            return None if experiments.resume(connection, record, budget, goal) else record

        first, *others = self._steer(name, resume_one)
        if first and all(others):
            trials, seconds, work, evaluations = first.used
            if first.ended_by == "goal" and not any(asked):
                raise InputError(f"{first.name!r} has reached its goal. Give a budget, or --until.")
            raise InputError(
                f"{first.name!r} has had {trials} trials, {evaluations} evaluations, "
                f"{seconds:.0f} s and {work:.3g} updates. "
                "Give a higher total --trials, --evaluations, --time or --work."
            )

    def delete(self, name: str) -> Freed:
        """Remove it with all of its history, and give the space back."""
        return trim.trim(self.database, str(name), remove=True)  # None would mean all.

    def trim(self, name: str | None = None) -> Freed:
        """Drop the single evaluations of the dead, by default of every experiment."""
        return trim.trim(self.database, name)

    def _steer(self, name: str, action: Callable[[Connection, Record], Outcome]) -> list[Outcome]:
        with self.database.writing() as connection:
            records = experiments.named(connection, str(name))  # None would mean all.
            return [action(connection, record) for record in records]

    def stop(self) -> bool:
        """End the daemon that is running now, and wait for that. False if there is none."""
        if (daemon := self.daemon()) is None:
            return False
        deadline = clock.monotonic() + 15
        while (now := self.daemon()) and now["pid"] == daemon["pid"]:
            if clock.monotonic() > deadline:
                raise EvodError(
                    f"Process {now['pid']} on {now['host']} was asked, but has not stopped."
                )
            with self.database.writing() as connection:
                lock.ask_to_stop(connection, daemon["pid"])
            clock.sleep(0.05)
        return True

    def backup(self, destination: Location) -> None:
        """Copy one moment of the database into a new SQLite file or an empty Postgres database."""
        backup.back_up(self.database, parse_url(os.fspath(destination), Path()))
