"""The daemon's account of one experiment, as it is loaded from the database."""

import json
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from evod.core.blobs import unpack
from evod.core.budget import Progress
from evod.core.trial import (
    Change,
    GrowthStep,
    Individual,
    Place,
    Result,
    SearchState,
    State,
    Trial,
)
from evod.store import individuals, schema
from evod.store.experiments import Record, Status


@dataclass
class Stored:
    """What the database holds already, so that a commit writes only the difference."""

    status: Status
    waiting: set[tuple[int, str]] = field(default_factory=set)
    weights: dict[int, State] = field(default_factory=dict)


class RunState:
    """If a ledger's commit fails, it is of no more use: load another."""

    def __init__(self, connection: Connection, record: Record) -> None:
        self.id, self.status, self.reason = record.id, record.status, record.reason
        self.seconds, self.work = record.progress.seconds, record.progress.work
        self.evaluations, self.leader, self.rate = record.evaluations, record.leader, record.rate
        self.changes: list[Change] = []
        """Those since the last commit."""
        self.arrived: dict[int, Result] = {}
        """By trial, the results that came before their turn."""
        self.front_ranks: dict[Place, int] = {}
        """For a table, every member's rank."""
        self.confirmation: list[Result] | None = None
        """The leader's fresh trials, once they are all in."""
        self.stored = Stored(record.status, weights=individuals.weights(connection, self.id))

        c = schema.experiments.c
        births, worst = connection.execute(
            select(c.births, c.scaling_window).where(c.id == self.id)
        ).one()
        self.state = state = SearchState(record.progress.trials, births, worst=json.loads(worst))
        state.places = individuals.places(connection, self.id)
        self._load_waiting(connection)
        ids = [place.individual for place in state.places] + [t.individual for t in state.waiting]
        state.individuals |= individuals.by_id(connection, self.id, ids)
        for id_, weights in self.stored.weights.items():
            state.individuals[id_].weights = weights

    def _load_waiting(self, connection: Connection) -> None:
        c = schema.waiting.c
        query = select(c.trial, c.part, c.content).where(c.experiment_id == self.id)
        for number, part, content in connection.execute(query.order_by(c.trial)):
            self.stored.waiting.add((number, part))
            if part == "result":
                tsse, work, steps, *rest = unpack(content)
                path = [GrowthStep(module, tuple(sizes), *more) for module, sizes, *more in steps]
                self.arrived[number] = Result(tsse, work, tuple(path), *rest)
                continue
            fields, birth = unpack(content)
            self.state.waiting.append(trial := Trial(*fields))
            if birth:
                size, operator, parents = birth
                self.state.individuals[trial.individual] = Individual(
                    trial.individual, trial.genotype, size, operator, tuple(parents), number
                )

    @property
    def progress(self) -> Progress:
        return Progress(self.state.absorbed, self.seconds, self.work)

    def note(self, change: Change) -> None:
        self.changes.append(change)
        self.work += change.result.work
        self.evaluations += len(change.result.tsse)
