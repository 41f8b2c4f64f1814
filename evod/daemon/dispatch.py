"""Which trials go to which trainer, and how many at a time. None of it touches a history."""

import math
import time
from dataclasses import dataclass

from evod.daemon.pool import Batch, Pool, Trainer
from evod.daemon.run import Run

DEPTH = 2
"""A trainer's next batch is on its way before it finishes the one in hand."""
SLOW = 1.0
"""Seconds of a trial that would be felt as a stall by whoever waits behind it."""


@dataclass(eq=False)
class _Account:
    run: Run
    spent: float
    """Trainer seconds. The run that has had the least goes next."""
    cost: float = math.inf
    """Seconds for a trial, lately."""
    batches: int = 0
    prepared: float = math.inf
    """When a trainer had loaded its problem. Until then, its clock stands."""


class Dispatcher:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._accounts: dict[int, _Account] = {}
        self._worked = 0.0
        self.window = 0
        """How many trials all runs together can have under way."""

    def add(self, run: Run) -> None:
        least = min((account.spent for account in self._accounts.values()), default=0.0)
        self._accounts[run.job.key] = _Account(run, least)
        self._measure_window()

    def remove(self, run: Run) -> None:
        del self._accounts[run.job.key]
        self._measure_window()
        for trainer in self._pool.trainers:
            trainer.forget(run.job)

    def _measure_window(self) -> None:
        self.window = sum(account.run.window for account in self._accounts.values())

    def pass_time(self, since: float, now: float) -> None:
        for account in self._accounts.values():
            account.run.pass_time(max(now - max(since, account.prepared), 0.0))
        self._measure_window()

    def worked(self) -> float:
        """Seconds that the trainers have spent training, the batches in hand included."""
        now = time.monotonic()
        return self._worked + sum(now - t.since for t in self._pool.trainers if t.queue)

    def exchange(self) -> bool:
        """Hand the answers to their runs, and trials to the trainers. True if all runs are over."""
        while self._pool.answers:
            batch, answer = self._pool.answers.popleft()
            self._worked += answer.seconds
            if account := self._accounts.get(batch.job.key):
                account.batches -= 1
                account.spent += answer.seconds - _charge(batch.expected)
                if answer.results == []:
                    account.prepared = min(account.prepared, time.monotonic())
                elif answer.results:
                    cost = answer.seconds / len(batch.trials)
                    account.cost = cost if account.cost == math.inf else (account.cost + cost) / 2
                account.run.receive(batch.trials, answer)
        self._feed()
        return all(account.run.is_over for account in self._accounts.values())

    def _feed(self) -> None:
        trainers, quick = self._pool.trainers, 2 * self._pool.batch_seconds
        wanting = [account for account in self._accounts.values() if account.run.has_work]
        for depth in range(DEPTH):
            for trainer in trainers:
                if not wanting:
                    return
                if len(trainer.queue) != depth or (depth and trainer.queue[0].expected > quick):
                    continue
                allowed = [a for a in wanting if a.cost <= quick or not self._hogs(a)]
                if allowed:
                    account = min(allowed, key=lambda account: account.spent)
                    if depth and account.cost > quick:
                        return  # It needs a free trainer, which queued batches would put off.
                    self._give(account, trainer)
                    if not account.run.has_work:
                        wanting.remove(account)

    def _hogs(self, account: _Account) -> bool:
        """Whether this run's slow trials would take the last trainer that quick ones can use."""
        trainers, is_new = self._pool.trainers, account.cost == math.inf and not account.batches
        if account.cost <= SLOW or is_new or len(trainers) == 1:
            return False
        held = sum(bool(trainer.queue) and trainer.queue[0].expected > SLOW for trainer in trainers)
        others = (other.cost for other in self._accounts.values() if other is not account)
        # A first trial may take hours, and one late answer makes a quick run look slow.
        is_slower = any(cost <= SLOW or cost < account.cost == math.inf for cost in others)
        return held >= len(trainers) - 1 and is_slower

    def _give(self, account: _Account, trainer: Trainer) -> None:
        share = math.ceil(self.window / (DEPTH * len(self._pool.trainers)))
        most = min(share, int(self._pool.batch_seconds / account.cost))
        trials = account.run.take(most) if account.prepared < math.inf else []
        expected = account.cost * len(trials) if trials else math.inf
        account.spent += _charge(expected)
        account.batches += 1
        trainer.give(Batch(account.run.job, trials, expected))


def _charge(expected: float) -> float:
    """What a batch is taken to cost until it is answered."""
    return SLOW if expected == math.inf else expected
