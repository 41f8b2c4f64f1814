"""Made-up tables whose best answers are known, and a search on them with no daemon."""

from types import SimpleNamespace

import numpy as np

from evod.core.objective import Objective
from evod.core.trial import SearchState, Trial
from evod.networks.model import Model
from evod.networks.task import FOLDS, Task
from evod.problems.tables.scores import metric, score
from evod.problems.tables.search.problem import TableSearch, encoding_for, evaluator
from evod.problems.tables.search.settings import TableSearchSettings
from evod.search import search_for

RULES = {
    "binary": lambda x: x[:, :1] * x[:, 1:2] > 0,
    "multiclass": lambda x: x[:, :3].argmax(axis=1)[:, None] == np.arange(3),
    "regression": lambda x: 0.8 * x[:, :1] - 0.6 * x[:, 2:3],
}


def table(kind, rows=320, columns=6, seed=0, rule=None):
    inputs = np.random.default_rng(seed).standard_normal((rows, columns), np.float32)
    targets = (rule or RULES[kind])(inputs).astype(np.float32)
    names = (tuple(map(str, range(array.shape[1]))) for array in (inputs, targets))
    return Task(kind, inputs, targets, *names, folds=np.arange(rows) % FOLDS)


def coding(task, epochs=2, rate=0.02, **settings):
    written = {"target": "y", "training": {"epochs": epochs, "rate": rate}, **settings}
    return encoding_for(TableSearchSettings.resolve(written), task)


def trainer(encoding, preprocessing=None):
    """A function that does one trial, with one teacher for all."""
    training = evaluator(encoding.settings, encoding.task, preprocessing)

    def train(genotype, state=None, seed=1):
        return training.evaluate([Trial(99, 1, genotype, seed, FOLDS, state)])[0]

    return train


def answers(network, weights, task):
    return Model(network, weights, None).forward(task.inputs)


def scored(encoding, member, task):
    outputs = answers(encoding.develop(member.genotype), member.state["model"], task)
    return score(metric(task), outputs, task.targets)


def evolve(encoding, trials):
    """The front."""
    parts = {"pose": None, "model": None, "title": None, "objective": Objective("", maximize=True)}
    about = SimpleNamespace(empty_task=lambda: encoding.task)
    problem = type("Search", (TableSearch,), parts)(encoding.settings, None, about)
    search = search_for(problem, SearchState())
    training = evaluator(encoding.settings, encoding.task)
    for _ in range(trials):
        search.ask()
        search.tell(training.evaluate(search.state.waiting[:1])[0])
    return problem.front(search.living())
