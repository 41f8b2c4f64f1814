"""The group commit.

It holds the absorbed results together with the population and the waiting trials that follow from
them. Whatever was not committed is computed again, identically.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Table, bindparam, delete, or_, select, update

from evod.core.blobs import pack
from evod.core.trial import Outcome, Place, Result
from evod.store import payloads, schema
from evod.store.bulk import insert_values
from evod.store.run_state import RunState

_SUMMARY = "evaluations", "diverged", "mean", "squares", "loss", "score", "cost"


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
_DROP_STATE = delete(schema.weights).where(*_where(schema.weights, "individual"))
_DROP_FINALS = (
    delete(schema.playoffs).where(*_where(schema.playoffs)),
    delete(schema.confirmations).where(*_where(schema.confirmations)),
    delete(schema.failures).where(
        *_where(schema.failures),
        or_(schema.failures.c.stage == "playoff", schema.failures.c.stage == "confirmation"),
    ),
)
_DROP_WAITING = delete(schema.waiting).where(
    *_where(schema.waiting), schema.waiting.c.trial < bindparam("_absorbed")
)


def commit(connection: Connection, runs: Iterable[RunState]) -> set[int]:
    """Write the runs, but for those whose experiment was steered meanwhile: return those ids."""
    c = schema.experiments.c
    mine = {run.id: run for run in runs}
    statuses = {
        row.id: row.status
        for row in connection.execute(select(c.id, c.status).where(c.id.in_(mine)))
    }
    steered = {id_ for id_, run in mine.items() if statuses.get(id_) != run.stored.status}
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

    def add(self, run: RunState) -> None:
        if run.changes or run.outcome:
            self._edit(_DROP_WAITING, run, _absorbed=run.search.absorbed)
            run.stored.waiting = {
                key for key in run.stored.waiting if key[0] >= run.search.absorbed
            }
        self._waiting(run)
        if run.changes:
            self._trials(run)
            self._individuals(run)
            self._membership(run)
            self._states(run)
            run.changes = []
        if run.outcome:
            self._outcome(run, run.outcome)
        self._edit(
            _UPDATE_EXPERIMENT,
            run,
            **run.progress._asdict(),
            **{
                key: getattr(run, key)
                for key in ("status", "reason", "ended_by", "leader", "result")
            },
            rate=run.rate if run.status == "running" else None,
            births=run.search.births,
            restarted_trial=run.search.restarted,
            scaling_window=json.dumps(run.search.worst),
        )
        run.stored.status = run.status

    def _edit(self, statement: Any, run: RunState, **parameters: Any) -> None:
        self.edits[statement].append({"_experiment": run.id, **parameters})

    def _trials(self, run: RunState) -> None:
        id_, rows = run.id, self.rows
        trials, evaluations = rows[schema.trials], rows[schema.evaluations]
        for change in run.changes:
            trial, individual, result = change.trial, change.evaluated.id, change.result
            kind = "birth" if change.born else "twin" if change.twin else "retrial"
            trials += (
                id_,
                trial,
                change.island,
                individual,
                change.mean,
                result.work,
                kind,
                result.cost,
            )
            evaluations += _replicates(id_, trial, individual, result)
            if twin := change.twin:
                parent, mate, *_ = *twin.parents, None, None
                rows[schema.twins] += (
                    id_,
                    trial,
                    individual,
                    twin.genotype,
                    twin.operator,
                    parent,
                    mate,
                )
            for metric in result.metrics:
                rows[schema.metrics] += (id_, trial, *metric)
            for replicate, *why in result.failures:
                rows[schema.failures] += (id_, "search", trial, replicate, individual, *why)
            for step, (module, sizes, *rest) in enumerate(result.growth):
                rows[schema.growth] += (id_, trial, step, module, " ".join(map(str, sizes)), *rest)
            for migration in change.migrations:
                rows[schema.migrations] += (id_, trial, *migration)

    def _individuals(self, run: RunState) -> None:
        id_, born = run.id, {child.id: child for c in run.changes for child in c.born}
        for i in born.values():
            birth = id_, i.id, i.genotype, i.size, i.operator, i.born_trial
            summary = i.evaluations, i.diverged, i.mean, i.squares, i.loss, i.score, i.cost
            self.rows[schema.individuals] += birth + summary
            for parent in i.parents:
                self.rows[schema.lineage] += id_, i.id, parent
        for older in {c.evaluated.id: c.evaluated for c in run.changes}.values():
            if older.id not in born:
                columns = {key: getattr(older, key) for key in _SUMMARY}
                self._edit(_UPDATE_INDIVIDUAL, run, _id=older.id, **columns)

    def _membership(self, run: RunState) -> None:
        def edit(statement: Any, place: Place, **columns: int) -> None:
            self._edit(
                statement, run, _island=place.island, _individual=place.individual, **columns
            )

        entered: dict[Place, int] = {}
        rows = self.rows[schema.membership]
        for change in run.changes:
            for place, enters in change.moves:
                if enters:
                    entered[place] = change.trial
                elif place in entered:
                    rows += (run.id, *place, entered.pop(place), change.trial, None)
                else:
                    edit(_END_MEMBERSHIP, place, left_trial=change.trial)
        for place, trial in entered.items():
            rows += (run.id, *place, trial, None, run.front_ranks.get(place))
        for place, rank in run.front_ranks.items():
            if place not in entered:
                edit(_RANK_MEMBER, place, front_rank=rank)

    def _states(self, run: RunState) -> None:
        kept = run.states
        for id_, stored in run.stored.states.items():
            if kept.get(id_) is not stored:
                self._edit(_DROP_STATE, run, _individual=id_)
        for id_, state in kept.items():
            if run.stored.states.get(id_) is not state:
                self.rows[schema.weights] += (run.id, id_, pack(state))
        run.stored.states = kept

    def _waiting(self, run: RunState) -> None:
        rows, stored = self.rows[schema.waiting], run.stored.waiting
        for trial in run.search.waiting:
            if (key := (trial.number, "trial")) not in stored:
                rows += (run.id, *key, payloads.pack_trial(trial, run.search))
                stored.add(key)
        for number, result in run.arrived.items():
            if (key := (number, "result")) not in stored:
                rows += (run.id, *key, payloads.pack_result(result))
                stored.add(key)

    def _outcome(self, run: RunState, outcome: Outcome) -> None:
        for statement in _DROP_FINALS:
            self._edit(statement, run)
        self._edit(_CONFIRM, run, _trials=run.search.absorbed)
        stages = (
            ("playoff", schema.playoffs, outcome.playoff),
            ("confirmation", schema.confirmations, outcome.confirmation),
        )
        for stage, table, trials in stages:
            for number, (trial, result) in enumerate(trials):
                self.rows[table] += _replicates(run.id, number, trial.individual, result)
                for replicate, *why in result.failures:
                    row = run.id, stage, number, replicate, trial.individual, *why
                    self.rows[schema.failures] += row


def _replicates(experiment: int, trial: int, individual: int, result: Result) -> list[Any]:
    """A row for each replicate."""
    values: list[Any] = [experiment, trial, None, individual, None] * len(result.values)
    values[2::5], values[4::5] = range(len(result.values)), result.values
    return values
