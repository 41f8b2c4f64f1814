"""The daemon's account of one experiment, as it is loaded from the database."""

import json
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from evod.core.budget import Progress
from evod.core.trial import Change, Outcome, Place, Result, SearchState, State
from evod.store import individuals, payloads, schema
from evod.store.experiments import Record, Status


@dataclass
class Stored:
    """What the database holds already, so that a commit writes only the difference."""

    status: Status
    waiting: set[tuple[int, str]] = field(default_factory=set)
    states: dict[int, State] = field(default_factory=dict)


class RunState:
    """If its commit fails, it is of no more use: load another."""

    def __init__(self, connection: Connection, record: Record, memory: int) -> None:
        """Up to `memory` births, the dead are loaded too."""
        self.id, self.status, self.reason = record.id, record.status, record.reason
        trials, self.seconds, self.work, self.evaluations = record.progress
        self.leader, self.rate, self.ended_by = record.leader, record.rate, record.ended_by
        self.result = record.result
        self.changes: list[Change] = []
        """Those since the last commit."""
        self.arrived: dict[int, Result] = {}
        """By trial, the results that came before their turn, and those of an unfinished playoff."""
        self.front_ranks: dict[Place, int] = {}
        """Every member's rank, if that does not follow from its loss."""
        self.states: dict[int, State] = {}
        """By id, those of the living."""
        self.outcome: Outcome | None = None
        self.stored = Stored(record.status, states=individuals.states(connection, self.id))
        self.is_confirmed = record.is_confirmed and bool(
            individuals.final_trials(connection, self.id, schema.confirmations)
        )

        c = schema.experiments.c
        births, restarted, worst = connection.execute(
            select(c.births, c.restarted_trial, c.scaling_window).where(c.id == self.id)
        ).one()
        self.search = search = SearchState(
            trials, births, restarted=restarted, worst=json.loads(worst)
        )
        search.places = individuals.places(connection, self.id)
        self._load_waiting(connection)
        ids = [place.individual for place in search.places] + [t.individual for t in search.waiting]
        search.individuals |= individuals.by_id(connection, self.id, ids)
        for id_, state in self.stored.states.items():
            search.individuals[id_].state = state
        if births < memory:
            born = individuals.by_id(connection, self.id, range(1, births + 1)) | search.individuals
            search.archive = [born[id_] for id_ in sorted(born)]

    def _load_waiting(self, connection: Connection) -> None:
        c = schema.waiting.c
        query = select(c.trial, c.part, c.content).where(c.experiment_id == self.id)
        for number, part, content in connection.execute(query.order_by(c.trial)):
            self.stored.waiting.add((number, part))
            if part == "result":
                self.arrived[number] = payloads.unpack_result(content)
            else:
                payloads.restore_trial(content, self.search)

    @property
    def progress(self) -> Progress:
        return Progress(self.search.absorbed, self.seconds, self.work, self.evaluations)

    def note(self, change: Change) -> None:
        self.changes.append(change)
        self.is_confirmed, self.result = False, None
        self.work += change.result.work
        self.evaluations += len(change.result.values)
