"""One experiment while the daemon serves it. Once loaded, it reads no clock and does no I/O.

Trainers finish in any order, and results are absorbed in the order of their trials. So the history
does not depend on the trainers, and networks that are quick to train get no head start.
"""

from collections import Counter, deque
from itertools import count

from sqlalchemy import Connection

from evod.core.trial import Place, Result, Trial, derive_seed
from evod.daemon.pool import Answer, Job
from evod.encodings import encoding_for
from evod.networks.settings import Settings
from evod.networks.task import Task
from evod.problems.patterns.papers import paper_task
from evod.search import search_for
from evod.store import datasets
from evod.store.experiments import Record
from evod.store.run_state import RunState

STRIKES = 3
"""A trial that kills this many trainers fails its experiment."""

_keys = count()


class Run:
    def __init__(self, record: Record, settings: Settings, task: Task, ledger: RunState) -> None:
        self.name, self.budget, self.ledger = record.name, record.budget, ledger
        self.job = Job(next(_keys), settings, task)
        self.search = search_for(encoding_for(settings, task), ledger.state)
        self.is_searching, self.is_over = True, False
        self.is_damaged = False
        """The search raised half way through a step, so the ledger must not be committed."""
        self._ready: deque[Trial] = deque()
        self._strikes: Counter[int] = Counter()
        self._fresh: dict[int, Result] = {}
        self._samples = deque([ledger.progress], maxlen=20)
        if ledger.status == "paused":
            self._confirm()
        else:
            self.search.ask()
            self._ready += [t for t in ledger.state.waiting if t.number not in ledger.arrived]
            self._absorb()
        self._is_timed = self.is_searching

    @classmethod
    def load(cls, connection: Connection, record: Record) -> "Run":
        settings = Settings.model_validate_json(record.settings)
        task = paper_task(settings.task) if settings.task else datasets.task(connection, record.id)
        return cls(record, settings, task, RunState(connection, record))

    @property
    def window(self) -> int:
        return len(self.ledger.state.waiting)

    @property
    def has_work(self) -> bool:
        return bool(self._ready) and self._ready[0].number < (self.budget.trials or 2**63)

    def take(self, most: int) -> list[Trial]:
        """Trials to send. One that is under suspicion travels alone."""
        taken = [self._ready.popleft()]
        while len(taken) < most and self.has_work and not self._strikes:
            taken.append(self._ready.popleft())
        return taken

    def receive(self, trials: list[Trial], answer: Answer) -> None:
        if self.is_over:
            return
        if answer.error:
            self.fail(answer.error)
        elif answer.results is None:
            self._take_back(trials, answer.killer)
        else:
            for trial, result in zip(trials, answer.results, strict=True):
                self._strikes.pop(trial.number, None)
                (self._fresh if trial.number < 0 else self.ledger.arrived)[trial.number] = result
            self._absorb()

    def _take_back(self, trials: list[Trial], killer: str | None) -> None:
        wanted = [trial for trial in trials if self.is_searching or trial.number < 0]
        self._ready = deque(sorted([*wanted, *self._ready], key=lambda trial: trial.number))
        for trial in wanted if killer else []:
            self._strikes[trial.number] += 1
            if self._strikes[trial.number] == STRIKES:
                self.fail(f"trial {trial.number} killed {STRIKES} trainers (the last: {killer})")

    def pass_time(self, seconds: float) -> None:
        """Count time that has passed, if the search went on during any of it."""
        was_searching, self._is_timed = self._is_timed, self.is_searching
        if not was_searching:
            return
        ledger = self.ledger
        ledger.seconds += seconds
        if ledger.progress.trials > self._samples[-1].trials:
            self._samples.append(now := ledger.progress)
            then = self._samples[0]
            ledger.rate = (now.trials - then.trials) / max(now.seconds - then.seconds, 1e-3)
        self._absorb()

    def _absorb(self) -> None:
        ledger, state = self.ledger, self.ledger.state
        while self.is_searching:
            if state.absorbed and self.budget.is_spent(ledger.progress):
                self._confirm()
            elif (result := ledger.arrived.pop(state.absorbed, None)) is not None:
                try:
                    ledger.note(self.search.tell(result))
                    self._ready += self.search.ask()
                except Exception as error:  # It must not take the other experiments down.
                    self.is_damaged = True
                    self.fail(f"the search raised {error!r}")
            else:
                return
        if len(self._fresh) == self.job.settings.search.confirmations:
            self._finish([self._fresh[number] for number in sorted(self._fresh, reverse=True)])

    def _confirm(self) -> None:
        """Measure the leader on trials, numbered below 0, that had no part in choosing it."""
        self.is_searching = False
        self._ready.clear()
        settings, leader = self.job.settings, self.search.leader()
        if leader is None or self.job.task.is_table:  # A table has its sealed rows instead.
            self._finish([])
            return
        for number in range(-settings.search.confirmations, 0):
            seed = derive_seed(settings.seed, "confirm", leader.id, number)
            self._ready.append(Trial(number, leader.id, leader.genotype, seed, replicates=16))

    def _finish(self, confirmation: list[Result]) -> None:
        self.ledger.confirmation, self.is_over = confirmation, True
        if self.ledger.status == "running":
            self.ledger.status = "done"

    def fail(self, reason: str) -> None:
        self.is_searching, self.is_over = False, True
        self._ready.clear()
        self.ledger.status, self.ledger.reason = "failed", reason

    def balanced_ledger(self) -> RunState:
        """The ledger, with what is worked out only for a commit."""
        ledger = self.ledger
        if ledger.changes and (leader := self.search.leader()):
            ledger.leader = leader.id
            if self.job.task.is_table:
                ledger.front_ranks = {
                    Place(island.number, member.id): rank
                    for island in self.search.islands
                    for rank, member in enumerate(island.ranking.ranked(), 1)
                }
        return ledger
