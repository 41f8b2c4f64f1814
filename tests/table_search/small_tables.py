"""Made-up tables whose best answers are known, and a search on them with no daemon."""

from types import SimpleNamespace

import numpy as np

from evod.core.trial import Individual, SearchState, Trial
from evod.networks.model import Model
from evod.networks.task import FOLDS, Task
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


def train(encoding, genotype, weights=None, seed=1):
    return evaluator(encoding.settings, encoding.task).evaluate(
        [Trial(0, 1, genotype, seed, FOLDS, weights)]
    )[0]


def parent(encoding, genotype):
    born = Individual(1, genotype, encoding.develop(genotype).connections, "founder", (), 0)
    born.record(train(encoding, genotype))
    born.loss = born.mean
    return born


def answers(network, weights, task):
    return Model(network, weights, None).forward(task.inputs)


def posed(encoding):
    summary = SimpleNamespace(searched_rows=len(encoding.task.inputs))
    about = SimpleNamespace(empty_task=lambda: encoding.task, summary=summary)
    concrete = type(
        "Search", (TableSearch,), {"pose": None, "evaluator": None, "model": None, "title": None}
    )
    return concrete(encoding.settings, None, about)


def evolve(encoding, trials):
    search, training = (
        search_for(posed(encoding), SearchState()),
        evaluator(encoding.settings, encoding.task),
    )
    for _ in range(trials):
        search.ask()
        search.tell(training.evaluate(search.state.waiting[:1])[0])
    return search.living()
