"""The group commit.

It holds the absorbed results together with the population and the waiting trials that follow from
them. Whatever was not committed is computed again, identically.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Table, bindparam, delete, select, update

from evod.core.blobs import pack
from evod.core.trial import Place, Result
from evod.store import schema
from evod.store.bulk import insert_values
from evod.store.run_state import RunState

_SUMMARY = "evaluations", "diverged", "mean", "squares", "loss", "score"


def _where(table: Table, *keys: str) -> list[Any]:
    """Conditions on the parameters `_experiment` and `_KEY`."""
    mine = table.c.get("experiment_id", table.c.get("id")) == bindparam("_experiment")
    return [mine, *(table.c[key] == bindparam(f"_{key}") for key in keys)]


_MEMBER = *_where(schema.membership, "island", "individual"), schema.is_living
_UPDATE_EXPERIMENT = update(schema.experiments).where(*_where(schema.experiments))
_CONFIRM = _UPDATE_EXPERIMENT.values(confirmed_trials=bindparam("_trials"))
_UPDATE_INDIVIDUAL = update(schema.individuals).where(*_where(schema.individuals, "id"))
_RANK_MEMBER = update(schema.membership).where(*_MEMBER)
_END_MEMBERSHIP = _RANK_MEMBER.values(front_rank=None)
_DROP_WEIGHTS = delete(schema.weights).where(*_where(schema.weights, "individual"))
_DROP_CONFIRMATIONS = delete(schema.confirmations).where(*_where(schema.confirmations))
_DROP_WAITING = delete(schema.waiting).where(
    *_where(schema.waiting), schema.waiting.c.trial < bindparam("_absorbed")
)


def commit(connection: Connection, ledgers: Iterable[RunState]) -> set[int]:
    """Write the ledgers, but for those whose experiment was steered meanwhile: return those ids."""
    c = schema.experiments.c
    mine = {ledger.id: ledger for ledger in ledgers}
    statuses = {
        row.id: row.status
        for row in connection.execute(select(c.id, c.status).where(c.id.in_(mine)))
    }
    steered = {id_ for id_, ledger in mine.items() if statuses.get(id_) != ledger.stored.status}
    writes = _Writes()
    for id_ in mine.keys() - steered:
        writes.add(mine[id_])
    for statement, parameters in writes.edits.items():
        connection.execute(statement, parameters)
    for table, rows in writes.rows.items():
        insert_values(connection, table, rows)
    return steered


class _Writes:
    """Edits and new rows, gathered so that each statement is sent once for all experiments."""

    def __init__(self) -> None:
        self.edits: dict[Any, list[dict[str, Any]]] = defaultdict(list)
        self.rows: dict[Table, list[Any]] = defaultdict(list)
        """For each table, its new rows' values in a line."""

    def add(self, ledger: RunState) -> None:
        waiting = len(ledger.state.waiting) + len(ledger.arrived)
        if ledger.changes or waiting > len(ledger.stored.waiting):
            self._waiting(ledger)
        if ledger.changes:
            self._trials(ledger)
            self._individuals(ledger)
            self._membership(ledger)
            self._weights(ledger)
            self._edit(_DROP_WAITING, ledger, _absorbed=ledger.state.absorbed)
            ledger.changes = []
        self._confirmation(ledger)
        self._edit(
            _UPDATE_EXPERIMENT,
            ledger,
            **ledger.progress._asdict(),
            **{key: getattr(ledger, key) for key in ("status", "reason", "evaluations", "leader")},
            rate=ledger.rate if ledger.status == "running" else None,
            births=ledger.state.births,
            scaling_window=json.dumps(ledger.state.worst),
        )
        ledger.stored.status = ledger.status

    def _edit(self, statement: Any, ledger: RunState, **parameters: Any) -> None:
        self.edits[statement].append({"_experiment": ledger.id, **parameters})

    def _trials(self, ledger: RunState) -> None:
        id_, trials, evaluations = (
            ledger.id,
            self.rows[schema.trials],
            self.rows[schema.evaluations],
        )
        for change in ledger.changes:
            trial, individual, result = change.trial, change.evaluated.id, change.result
            trials += (id_, trial, change.island, individual, result.mean, result.work)
            evaluations += _replicates(id_, trial, individual, result)
            for step, (module, sizes, *rest) in enumerate(result.growth):
                row = id_, trial, step, module, " ".join(map(str, sizes)), *rest
                self.rows[schema.growth] += row
            for migration in change.migrations:
                self.rows[schema.migrations] += (id_, trial, *migration)

    def _individuals(self, ledger: RunState) -> None:
        id_, born = ledger.id, {child.id: child for c in ledger.changes for child in c.born}
        for i in born.values():
            birth = id_, i.id, i.genotype, i.connections, i.operator, i.born_trial
            summary = i.evaluations, i.diverged, i.mean, i.squares, i.loss, i.score
            self.rows[schema.individuals] += birth + summary
            for parent in i.parents:
                self.rows[schema.lineage] += id_, i.id, parent
        for older in {c.evaluated.id: c.evaluated for c in ledger.changes}.values():
            if older.id not in born:
                columns = {key: getattr(older, key) for key in _SUMMARY}
                self._edit(_UPDATE_INDIVIDUAL, ledger, _id=older.id, **columns)

    def _membership(self, ledger: RunState) -> None:
        def edit(statement: Any, place: Place, **columns: int) -> None:
            self._edit(
                statement, ledger, _island=place.island, _individual=place.individual, **columns
            )

        entered: dict[Place, int] = {}
        rows = self.rows[schema.membership]
        for change in ledger.changes:
            for place, enters in change.moves:
                if enters:
                    entered[place] = change.trial
                elif place in entered:
                    rows += (ledger.id, *place, entered.pop(place), change.trial, None)
                else:
                    edit(_END_MEMBERSHIP, place, left_trial=change.trial)
        for place, trial in entered.items():
            rows += (ledger.id, *place, trial, None, ledger.front_ranks.get(place))
        for place, rank in ledger.front_ranks.items():
            if place not in entered:
                edit(_RANK_MEMBER, place, front_rank=rank)

    def _weights(self, ledger: RunState) -> None:
        members = (ledger.state.individuals[place.individual] for place in ledger.front_ranks)
        kept = {member.id: member.weights for member in members if member.weights}
        for id_, stored in ledger.stored.weights.items():
            if kept.get(id_) is not stored:
                self._edit(_DROP_WEIGHTS, ledger, _individual=id_)
        for id_, weights in kept.items():
            if ledger.stored.weights.get(id_) is not weights:
                self.rows[schema.weights] += (ledger.id, id_, pack(weights))
        ledger.stored.weights = kept

    def _waiting(self, ledger: RunState) -> None:
        parts: dict[tuple[int, str], Any] = {(n, "result"): r for n, r in ledger.arrived.items()}
        for trial in ledger.state.waiting:
            tried = ledger.state.individuals[trial.individual]
            birth = tried.connections, tried.operator, tried.parents
            parts[trial.number, "trial"] = (
                trial,
                birth if tried.born_trial == trial.number else None,
            )
        for key in parts.keys() - ledger.stored.waiting:
            self.rows[schema.waiting] += (ledger.id, *key, pack(parts[key]))
        ledger.stored.waiting = set(parts)

    def _confirmation(self, ledger: RunState) -> None:
        if ledger.confirmation is None:
            return
        self._edit(_DROP_CONFIRMATIONS, ledger)
        self._edit(_CONFIRM, ledger, _trials=ledger.state.absorbed)
        for trial, result in enumerate(ledger.confirmation):
            self.rows[schema.confirmations] += _replicates(ledger.id, trial, ledger.leader, result)


def _replicates(experiment: int, trial: int, individual: int | None, result: Result) -> list[Any]:
    """A row for each replicate."""
    values: list[Any] = [experiment, trial, None, individual, None] * len(result.tsse)
    values[2::5], values[4::5] = range(len(result.tsse)), result.tsse
    return values
