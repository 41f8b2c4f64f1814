"""A trial on a table: carry out a child's plan, and say how good the result is."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property

import numpy as np

from evod.core.trial import Result, State, Trial, derive_seed
from evod.encodings.base import NetworkEncoding
from evod.networks.network import Network, Unit
from evod.networks.preprocessing import Preprocessing
from evod.networks.task import FOLDS, Task
from evod.problems.tables.search.bounds import Bounds
from evod.problems.tables.search.graphs import limits, merged, randomised, to_graph, to_network
from evod.problems.tables.search.preparation import Preparation, prepare
from evod.problems.tables.search.ranking import margin
from evod.problems.tables.search.settings import TableSearchSettings
from evod.problems.tables.search.sparse import Plan, Sparse
from evod.problems.tables.search.student import GROWING, POLISHING, Student
from evod.training.minibatch import Graph

PACES = 0.2, 0.6, 1.5
"""A child's rate is one of these times the setting: a low one polishes, a high one explores."""

PENALTIES = 0.3, 1.0, 2.5
"""Likewise its L1 penalty."""

WILD_RATE = 1.0
"""Weights have a limit and cannot overflow. But past this rate, to learn nothing is to diverge."""

MOST_SUMMED = 20_000
"""The folds' TSSEs add up to that of this many rows at most."""


class TableEvaluator:
    def __init__(
        self, encoding: NetworkEncoding, settings: TableSearchSettings, about: Preprocessing | None
    ) -> None:
        task, self.encoding = encoding.task, encoding
        _, columns = np.unique(task.input_columns or task.input_names, return_inverse=True)
        most = settings.max_connections, settings.max_columns, settings.max_bytes
        self.bounds = Bounds(columns, *most, about)

    @cached_property
    def prepared(self) -> Preparation:
        """Every trainer makes the same one. It is learning, so it is made on the run's time."""
        settings = self.encoding.settings
        rng = np.random.default_rng(derive_seed(settings.seed, "teacher"))
        return prepare(self.encoding.task, settings.training, self.bounds.column_of, rng)

    @cached_property
    def _guessing(self) -> float:
        """The loss of a network with no links."""
        task = self.encoding.task
        outputs = (Unit((), task.output_activation),) * len(task.output_names)
        network = Network(len(task.input_names), len(outputs), outputs)
        return self.prepared.data.fit(to_graph(network, np.empty(0, np.float32))).loss

    def evaluate(self, trials: Sequence[Trial]) -> list[Result]:
        with np.errstate(all="ignore"):
            return [self._evaluate(trial) for trial in trials]

    def _evaluate(self, trial: Trial) -> Result:
        encoding, state = self.encoding, trial.state or {}
        data, rng = copy(self.prepared.data), np.random.default_rng(trial.seed)
        network, genotype = encoding.develop(trial.genotype), None
        if isinstance(encoding, Sparse) and ("plan" in state or "model" not in state):
            plan = (
                Plan.read(state)
                if "plan" in state
                else encoding.founding(trial.number, network.connections)
            )
            student = Student(data, self.bounds, rng, rng.choice(PACES), rng.choice(PENALTIES))
            graph = student.finish(self._changed(trial.genotype, state, plan, student), plan.size)
            genotype = encoding.write(to_network(graph))
        elif isinstance(encoding, Sparse):  # A member that is tried again only trains on.
            graph = data.train(to_graph(network, state["model"]), POLISHING, rng, PACES[0])
        else:
            graph = data.train(randomised(network, rng), 1.0, rng, limits=limits(network))

        fit = data.fit(graph)
        is_wild = encoding.settings.training.rate > WILD_RATE and fit.loss > 0.9 * self._guessing
        if is_wild or not np.isfinite(fit.loss):
            return Result([None] * FOLDS, data.work)
        score, error = self.prepared.score(graph, fit)
        tsse = fit.losses * min(data.presented, MOST_SUMMED) / FOLDS
        state = {"model": graph.weight, "margin": np.array([margin(error)])}
        return Result(tsse.tolist(), data.work, score=score, state=state, genotype=genotype)

    def _changed(self, genotype: str, state: State, plan: Plan, student: Student) -> Graph:
        """The network after the plan's operator, and before it is pruned to its size."""
        develop = self.encoding.develop
        if plan.operator == "founder":
            steady = Student(student.data, self.bounds, student.rng)
            thresholds = self.prepared.thresholds if plan.thresholds else None
            graph = randomised(develop(genotype), student.rng)
            return steady.found(graph, thresholds, 24 + plan.size // 12)
        graph = to_graph(develop(genotype), state["model"])
        if plan.operator == "crossover":
            mate = to_graph(develop(state["mate"].tobytes().decode()), state["mate's model"])
            return student.train(merged(graph, mate), GROWING)
        return student.mutate(graph, plan.operator)


def compile_all() -> None:
    """A tiny trial that calls all the compiled code that real ones will."""
    rows = np.eye(4, 1, dtype=np.float32)
    task = Task("binary", rows, rows, ("x",), ("y",), folds=np.arange(4) % 2)
    settings = TableSearchSettings.resolve({"target": 1, "training": {"epochs": 1}})
    state = {"model": np.zeros(1, np.float32)} | Plan("link", 1).state()
    TableEvaluator(Sparse(settings, task), settings, None).evaluate(
        [Trial(0, 0, "y1 logistic: b", 0, FOLDS, state)]
    )
