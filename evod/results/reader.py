"""Read one stored experiment: its winner, its front, any individual and its ancestry."""

import operator
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from statistics import median
from typing import Any, cast

from sqlalchemy import Connection

from evod.core.errors import InputError
from evod.core.problem import BaseProblem
from evod.core.saving import save
from evod.core.trial import Individual
from evod.core.uncertainty import Estimate
from evod.problems import problem_class, stored_problem
from evod.results.ancestry import Ancestor, ancestry
from evod.results.graphml import graphml
from evod.results.rows import Best, FrontRow, Shown
from evod.results.status import StatusRow, status_rows
from evod.store import datasets, experiments, individuals, schema
from evod.store.database import Database
from evod.store.experiments import Record

Trials = Sequence[tuple[int, Sequence[float | None]]]


class Reader:
    """Each call reads the database afresh, so it follows a run that is under way."""

    def __init__(self, database: Database, record: Record) -> None:
        self.database, self.id, self.name = database, record.id, record.name
        self.series = record.series
        self._kind, self._settings = record.problem, record.settings

    @cached_property
    def settings(self) -> Any:
        """With every default filled in."""
        return problem_class(self._kind).settings_model.stored(self._settings)

    @cached_property
    def problem(self) -> BaseProblem:
        return stored_problem(self._kind, self._settings, self._part)

    def _part(self, name: str) -> bytes:
        with self.database.reading() as connection:
            self._record(connection)
            return datasets.read(connection, self.id, name)

    def status(self) -> StatusRow:
        return status_rows(self.database, self.name)[0]

    def best(self) -> Best:
        """The winner, measured on fresh evaluations; for a table, the recommended network."""
        with self.database.reading() as connection:
            winner = self._find(connection, None)
            best = {**self._shown(connection, winner), "confirmed": False}
            best |= {"metric": None, "test_score": None}
            if self._record(connection).is_confirmed:
                playoff, fresh = (
                    individuals.final_trials(connection, self.id, table)
                    for table in (schema.playoffs, schema.confirmations)
                )
                best |= self._confirmed(winner, playoff, fresh) if fresh else {}
        return cast(Best, best | self.problem.verdict(winner))

    def is_confirmed(self) -> bool:
        """Whether its result had no part in choosing its winner. This scores nothing."""
        with self.database.reading() as connection:
            record = self._record(connection)
            fresh = individuals.final_trials(connection, self.id, schema.confirmations)
        return record.result is not None and (bool(fresh) or self.problem.is_tested)

    def show(self, individual: int | None = None) -> Shown:
        """One individual, by default the winner, with the evaluations that the search saw."""
        with self.database.reading() as connection:
            return self._shown(connection, self._find(connection, individual))

    def front(self) -> list[FrontRow]:
        """From small or cheap to best, the living that beat every smaller or cheaper one."""
        problem = self.problem
        with self.database.reading() as connection:
            winner, living = self._find(connection, None), individuals.living(connection, self.id)
        members = problem.front(living, winner)
        rows = [
            {"individual": member.id, "fitness": problem.fitness(member)}
            | problem.measures(member, member.mean)
            | problem.front_row(member)
            | {"recommended": member.id == winner.id}
            for member in members
        ]
        return cast(list[FrontRow], rows)

    def lineage(self, individual: int | None = None, depth: int | None = None) -> list[Ancestor]:
        """An individual and its ancestors, each once, to `depth` generations or to the founders."""
        with self.database.reading() as connection:
            first = self._find(connection, individual)
            return ancestry(connection, self.id, self.problem, first, depth)

    def genealogy(self, path: str | PathLike[str]) -> None:
        """Write every individual, and its links to its parents, as GraphML."""
        with self.database.reading() as connection:
            save(graphml(connection, self._record(connection)), Path(path))

    def individual(self, id_: int | None = None) -> Individual:
        """By default the winner. Only the living have their `state`."""
        with self.database.reading() as connection:
            return self._find(connection, id_)

    def _record(self, connection: Connection) -> Record:
        if found := experiments.records(connection, schema.experiments.c.id == self.id):
            return found[0]
        raise InputError(f"The experiment {self.name!r} has been deleted.")

    def _find(self, connection: Connection, id_: int | None) -> Individual:
        record = self._record(connection)
        if record.leader is None:
            cure = "Give it time, or start a daemon with `evod start`."
            if record.status in ("paused", "failed"):
                cure = f"Go on with `evod resume {self.name}`."
            raise InputError(f"{self.name!r} is {record.status}, and has no results yet. {cure}")
        if id_ is None:
            leader = individuals.by_id(connection, self.id, [record.leader])[record.leader]
            living = individuals.living(connection, self.id)
            if self.problem.winner_reads_state:
                states = individuals.states(connection, self.id)
                for member in living:
                    member.state = states.get(member.id)
            id_ = self.problem.winner(leader, living).id
        id_ = operator.index(id_)  # SQLite would take NumPy's integers for bytes.
        found = individuals.by_id(connection, self.id, [id_] if 0 < id_ < 2**63 else [])
        if id_ not in found:
            raise InputError(
                f"{self.name!r} has no individual {id_}. See `evod front {self.name}`."
            )
        found[id_].state = individuals.states(connection, self.id, id_).get(id_)
        return found[id_]

    def _shown(self, connection: Connection, individual: Individual) -> Shown:
        mine = connection, self.id, individual.id
        shown = {
            "individual": individual.id,
            "genotype": individual.genotype,
            **self.problem.describe(individual),
            **self._figures(individual, self.problem.estimate(individual)),
            "evaluations": individual.evaluations,
            "diverged": individual.diverged,
            "failure": individuals.failure(*mine) if individual.diverged else None,
            "metrics": individuals.metrics(*mine),
            "operator": individual.operator,
            "parents": list(individual.parents),
            "born_trial": individual.born_trial,
            "growth": individuals.growth(connection, self.id, individual.born_trial),
        }
        return cast(Shown, shown)

    def _figures(
        self, individual: Individual, estimate: Estimate, surprises: Sequence[float] = ()
    ) -> dict[str, Any]:
        objective, mean = self.problem.objective, estimate.mean if estimate.samples else None
        interval = objective.bounded(estimate.interval(surprises))
        figures = {"objective": objective.name, "fitness": mean, "interval": interval}
        figures |= {"standard_error": estimate.standard_error}
        return figures | self.problem.measures(individual, mean)

    def _confirmed(self, winner: Individual, playoff: Trials, fresh: Trials) -> dict[str, Any]:
        """The playoff tried the winner's like, so it shows what rare outcomes to allow for."""
        deviations: list[float] = []
        for samples in self._samples(playoff).values():
            usual = median(samples or [0.0])
            deviations += [sample - usual for sample in samples]
        surprises = (min(deviations), max(deviations)) if deviations else ()
        values = [value for _, trial in fresh for value in trial]
        figures = self._figures(winner, Estimate.of(self._samples(fresh)[winner.id]), surprises)
        return figures | {
            "evaluations": len(values),
            "diverged": values.count(None),
            "confirmed": True,
        }

    def _samples(self, trials: Trials) -> dict[int, list[float]]:
        """By individual, its independent values."""
        found: dict[int, list[float]] = defaultdict(list)
        for individual, values in trials:
            finite = [value for value in values if value is not None]
            is_one = self.problem.samples_are_trials and finite
            found[individual] += [Estimate.of(finite).mean] if is_one else finite
        return found
