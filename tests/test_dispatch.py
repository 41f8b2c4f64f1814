"""Late, lost and early results, with no process."""

import time
from collections import Counter
from pathlib import Path
from random import Random

import pytest
from support.history import history
from support.runs import begin, save

import evod
from evod.core.trial import Result
from evod.daemon.dispatch import Dispatcher
from evod.daemon.evaluation import Evaluation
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


class Simulation:
    """Trainers on a clock of their own, on which each run's trials take a fixed time."""

    def __init__(self, trainers):
        self.pool, self.now, self.spent = Puppets(trainers), 0.0, Counter()
        self.dispatcher = Dispatcher(self.pool)
        self._costs, self._began = {}, {}

    def add(self, name, cost, **settings):
        _, run = begin("evod.db", name, {"task": "xor", "trials": 10**6} | settings)
        self.dispatcher.add(run)
        self._costs[run.job.key] = cost
        return run

    def step(self):
        """On to the end of the next batch."""

        def end(trainer):
            job, trials, _ = trainer.queue[0]
            return self._began.setdefault(trainer, self.now) + self._costs[job.key] * len(trials)

        self.dispatcher.exchange()
        trainer = min((trainer for trainer in self.pool.trainers if trainer.queue), key=end)
        self.now, key = end(trainer), trainer.queue[0].job.key
        self.spent[key] += self.now - self._began.pop(trainer)
        trainer.finish(self._costs[key])


@pytest.mark.parametrize("trainers", [1, 2])
def test_runs_share_the_trainers_by_time(trainers):
    """Even if the quick one is there first, and always has a trial to queue for each trainer."""
    simulation = Simulation(trainers)
    simulation.add("quick", 0.003, search={"islands": 8})
    while simulation.spent.total() < 1:
        simulation.step()
    simulation.spent.clear()
    simulation.add("slow", 0.3)
    while simulation.spent.total() < 12:
        simulation.step()
    assert list(simulation.spent.values()) == pytest.approx([6, 6], abs=0.5)


def test_a_trainer_says_how_long_its_trials_took():
    problem = evod.Problem(lambda x, seed: time.sleep(0.02) or 0.0, evod.Vector(1, 0, 1))
    _, run = begin("evod.db", "a", {"problem": problem})
    started, answer = time.perf_counter(), Evaluation(run.job).answer(run.take(2))
    assert 0.04 <= answer.seconds <= time.perf_counter() - started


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


def test_one_late_answer_does_not_hand_the_last_trainer_to_trials_of_hours():
    simulation = Simulation(2)
    simulation.add("slow", 3600)
    quick = simulation.add("quick", 0.001)
    while quick.state.progress.trials < 50:
        simulation.step()
    simulation.dispatcher.exchange()
    (held_up,) = (t for t in simulation.pool.trainers if t.queue[0].job is quick.job)
    while held_up.queue:
        held_up.finish(5.0)
    while quick.state.progress.trials < 200:
        simulation.step()
    assert simulation.now < 1
