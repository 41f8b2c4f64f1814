"""Late, lost and early results, with no process and no sleep."""

from pathlib import Path
from random import Random

import pytest
from support.history import history
from support.runs import begin, save

from evod.core.trial import Result
from evod.daemon.dispatch import Dispatcher
from evod.daemon.messages import Answer, Death
from evod.daemon.pool import Pool, Trainer


class Puppet(Trainer):
    def _send(self, batch):
        pass

    def forget(self, job):
        pass

    def finish(self, seconds=0.001):
        trials = self.queue[0].trials
        results = [Result([Random(t.seed).random()] * t.replicates, 1) for t in trials]
        self.answered(Answer(results, seconds * len(trials)))


class Puppets(Pool):
    batch_seconds = 0.04
    open = upkeep = close = None

    def __init__(self, count):
        super().__init__()
        self.trainers = [Puppet(self) for _ in range(count)]


def test_any_order_of_answers_and_losses_gives_one_history():
    def play(seed):
        rng, (database, run) = (
            Random(seed),
            begin(f"{seed}.db", "a", {"task": "xor", "trials": 300}),
        )
        dispatcher = Dispatcher(pool := Puppets(rng.randint(1, 6)))
        dispatcher.add(run)
        while not dispatcher.exchange():
            trainer = rng.choice([trainer for trainer in pool.trainers if trainer.queue])
            if rng.random() < 0.1:
                trainer.retire(None)
                pool.enlist(Puppet(pool))
            else:
                trainer.finish(rng.choice([1e-4, 1e-2, 2.0]))
        save(database, run)
        return history(Path(f"{seed}.db"), "a")

    first = play(0)
    assert all(play(seed) == first for seed in range(1, 8))


def test_runs_share_the_trainers_by_time():
    dispatcher, spent, costs = Dispatcher(pool := Puppets(1)), {}, {}
    for name, cost in ("quick", 0.001), ("slow", 0.3):
        _, run = begin("evod.db", name, {"task": "xor", "trials": 10**6})
        dispatcher.add(run)
        costs[run.job.key], spent[run.job.key] = cost, 0.0
    while sum(spent.values()) < 12:
        dispatcher.exchange()
        key, trials = pool.trainers[0].queue[0].job.key, pool.trainers[0].queue[0].trials
        spent[key] += costs[key] * len(trials)
        pool.trainers[0].finish(costs[key])
    assert list(spent.values()) == pytest.approx([6, 6], abs=0.5)


def test_only_the_guilty_trial_fails_its_experiment():
    _, run = begin("evod.db", "a", {"task": "xor"})
    dispatcher = Dispatcher(pool := Puppets(1))
    dispatcher.add(run)
    deaths = 0
    while not dispatcher.exchange():
        if any(trial.number == 21 for trial in pool.trainers[0].queue[0].trials):
            pool.trainers[0].retire(Death("signal 11"))
            pool.enlist(Puppet(pool))
            deaths += 1
        else:
            pool.trainers[0].finish()
    assert (run.state.status, run.state.progress.trials, deaths) == ("failed", 21, 3)
    assert run.state.reason == "trial 21 killed 3 trainers (the last: signal 11)"
