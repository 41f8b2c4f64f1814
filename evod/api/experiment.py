"""One stored experiment: its winners, their ancestry, and their models."""

import operator
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

from sqlalchemy import Connection

from evod.api.ancestry import Ancestor, ancestry
from evod.api.config import Location
from evod.api.predictor import Predictor
from evod.api.status import StatusRow, status_rows
from evod.api.summaries import Measure, measure, summary
from evod.core.errors import InputError
from evod.core.trial import Individual, Trial, derive_seed
from evod.encodings import Encoding, encoding_for
from evod.networks.model import Model
from evod.networks.settings import Settings
from evod.networks.text import network_lines
from evod.problems.patterns.papers import paper_task, unprocessed
from evod.problems.tables.scores import verdict
from evod.problems.tables.search.ranking import front, recommended
from evod.store import datasets, experiments, individuals, schema
from evod.store.database import Database
from evod.store.experiments import Record


class Shown(Measure):
    """An individual. For a table, `tsse` and `score` are cross-validated, and so a bit rosy."""

    individual: int
    genotype: str
    connections: int
    operator: str
    parents: list[int]
    born_trial: int
    score: float | None
    network: list[str]
    """A line for each unit."""
    growth: list[dict[str, Any]]
    """The stages of its first trial, if it grew."""


class Best(Shown):
    confirmed: bool
    """Whether `tsse`, or for a table `test_score`, had no part in choosing this network."""
    metric: str | None
    test_score: float | None
    interval: NotRequired[tuple[float, float]]
    linear_score: NotRequired[float]
    trivial_score: NotRequired[float]
    linear_is_as_good: NotRequired[bool]
    rows: NotRequired[int]
    recall: NotRequired[dict[str, float]]


class FrontRow(TypedDict):
    individual: int
    connections: int
    hidden: int
    inputs: int
    """How many of the inputs it reads."""
    score: float | None
    """Cross-validated, and higher is better. For one of the papers' tasks, the paper's fitness."""
    tsse: float | None
    recommended: bool


class Experiment:
    """Each call reads the database afresh, so it follows a run that is under way."""

    def __init__(self, database: Database, record: Record) -> None:
        self.database, self.id, self.name = database, record.id, record.name
        self.settings = Settings.model_validate_json(record.settings)

    def __repr__(self) -> str:
        return f"<Experiment {self.name!r} in {self.database.name}>"

    @cached_property
    def about(self) -> datasets.About | None:
        """For a table, what was understood of it."""
        if self.settings.task:
            return None
        with self.database.reading() as connection:
            return datasets.about(connection, self.id)

    @cached_property
    def encoding(self) -> Encoding:
        task = self.about.empty_task() if self.about else paper_task(self.settings.task)
        return encoding_for(self.settings, task)

    def status(self) -> StatusRow:
        return status_rows(self.database, self.name)[0]

    def best(self) -> Best:
        """The winner, measured on fresh trainings; for a table, the recommended network."""
        with self.database.reading() as connection:
            winner, record = self._find(connection, None), self._record(connection)
            best: dict[str, Any] = {**self._shown(connection, winner), "confirmed": False}
            best |= {"metric": None, "test_score": None}
            if self.about:
                best["metric"] = metric = self.about.summary.metric
                if winner.weights and (sealed := datasets.sealed(connection, self.id)):
                    found = verdict(self._stored_model(winner), sealed, metric)
                    best.update(asdict(found), confirmed=True)
            elif record.is_confirmed:
                trials = individuals.confirmations(connection, self.id)
                best.update(measure(trials, together=self.settings.search.grows), confirmed=True)
        return cast(Best, best)

    def show(self, individual: int | None = None) -> Shown:
        """One individual, by default the winner, with the evaluations that the search saw."""
        with self.database.reading() as connection:
            return self._shown(connection, self._find(connection, individual))

    def front(self) -> list[FrontRow]:
        """From tiny to accurate, the living networks that score higher than any smaller one."""
        with self.database.reading() as connection:
            winner, members = self._find(connection, None), self._front(connection)
        rows = []
        for member in members:
            network = self.encoding.develop(member.genotype)
            used = {source for source, _ in network.links() if 0 <= source < network.inputs}
            rows.append(
                FrontRow(
                    individual=member.id,
                    connections=member.connections,
                    hidden=network.hidden,
                    inputs=len(used),
                    score=member.score,
                    tsse=member.mean,
                    recommended=member.id == winner.id,
                )
            )
        return rows

    def lineage(self, individual: int | None = None, depth: int | None = None) -> list[Ancestor]:
        """An individual and its ancestors, each once, to `depth` generations or to the founders."""
        with self.database.reading() as connection:
            first = self._find(connection, individual)
            return ancestry(connection, self.id, self.encoding, first, depth)

    def model(self, individual: int | None = None) -> Predictor:
        """A trained network: by default the winner's.

        A table's living individuals have stored weights. For the papers' tasks any individual is
        trained now, the same way each time, and the best of 16 replicates is taken.
        """
        with self.database.reading() as connection:
            chosen = self._find(connection, individual)
            if self.about and chosen.weights:
                return Predictor(self._stored_model(chosen))
            if self.about:
                having = ", ".join(map(str, individuals.having_weights(connection, self.id)))
                why = "its training diverged" if chosen.diverged else "only the living keep theirs"
                raise InputError(
                    f"Individual {chosen.id} has no weights: {why}. "
                    f"These have a model: {having or 'none'}. See `evod front {self.name}`."
                )
        from evod.problems.training import course_for, warm_up

        warm_up()
        seed = derive_seed(self.settings.seed, "model", chosen.id)
        trial = Trial(0, chosen.id, chosen.genotype, seed, replicates=16)
        network, weights = course_for(self.encoding).best_replicate(trial)
        return Predictor(Model(network, weights, unprocessed(self.encoding.task)))

    def export(self, path: Location, individual: int | None = None) -> None:
        """Write a model as `.json`, `.onnx` or `.c`."""
        self.model(individual).export(path)

    def report(self, path: Location) -> None:
        """Write one offline page of HTML about the search and its winner."""
        from evod.api.reporting import write_report

        write_report({self.name: [self]}, Path(path))

    def _record(self, connection: Connection) -> Record:
        if found := experiments.records(connection, schema.experiments.c.id == self.id):
            return found[0]
        raise InputError(f"The experiment {self.name!r} has been deleted.")

    def _front(self, connection: Connection) -> list[Individual]:
        living = individuals.living(connection, self.id)
        if not self.about:
            for member in living:
                sound = member.mean is not None and not member.diverged
                member.score = self.encoding.task.chance - (member.mean or 0.0) if sound else None
        return front(living)

    def _find(self, connection: Connection, id_: int | None) -> Individual:
        record = self._record(connection)
        if record.leader is None:
            cure = "Give it time, or start a daemon with `evod start`."
            if record.status in ("paused", "failed"):
                cure = f"Go on with `evod resume {self.name}`."
            raise InputError(f"{self.name!r} is {record.status}, and has no results yet. {cure}")
        if id_ is None:
            id_ = record.leader
            if self.about and (members := self._front(connection)):
                id_ = recommended(members, self.about.summary.searched_rows).id
        id_ = operator.index(id_)  # SQLite would take NumPy's integers for bytes.
        found = individuals.by_id(connection, self.id, [id_] if 0 < id_ < 2**63 else [])
        if id_ not in found:
            raise InputError(
                f"{self.name!r} has no individual {id_}. See `evod front {self.name}`."
            )
        found[id_].weights = individuals.weights(connection, self.id, id_).get(id_)
        return found[id_]

    def _stored_model(self, individual: Individual) -> Model:
        assert self.about
        assert individual.weights
        network = self.encoding.develop(individual.genotype)
        return Model(network, individual.weights["model"], self.about.preprocessing)

    def _shown(self, connection: Connection, individual: Individual) -> Shown:
        task, network = self.encoding.task, self.encoding.develop(individual.genotype)
        names = network.names(task.input_names, task.output_names)
        weights = individual.weights["model"].tolist() if individual.weights else None
        return Shown(
            individual=individual.id,
            genotype=individual.genotype,
            connections=individual.connections,
            **summary(individual, together=self.settings.search.grows),
            score=individual.score,
            operator=individual.operator,
            parents=list(individual.parents),
            born_trial=individual.born_trial,
            network=network_lines(network, names, weights),
            growth=individuals.growth(connection, self.id, individual.born_trial),
        )
