"""The search's side of a table problem: what is bred, how it ranks, and what is recommended."""

from collections.abc import Sequence
from typing import Any

from evod.core.problem import Evaluator, Parts
from evod.core.ranking import Ranking
from evod.core.trial import Individual, Trial
from evod.core.wording import Row
from evod.encodings import ENCODINGS
from evod.encodings.base import NetworkEncoding
from evod.networks.task import FOLDS, Task
from evod.problems.network import NetworkProblem
from evod.problems.tables.search.ranking import FrontRanking, recommended
from evod.problems.tables.search.settings import TableSearchSettings
from evod.problems.tables.search.sparse import Sparse
from evod.problems.tables.storage import About


def encoding_for(settings: TableSearchSettings, task: Task) -> NetworkEncoding:
    return ENCODINGS.get(settings.network.encoding, Sparse)(settings, task)


def evaluator(settings: TableSearchSettings, task: Task) -> Evaluator:
    """Only trainers import the kernel."""
    from evod.problems.tables.search.cross_validation import CrossValidation
    from evod.training.warm_up import warm_up

    warm_up(_rehearse)
    return CrossValidation(encoding_for(settings, task))


def _rehearse() -> None:
    import numpy as np

    from evod.problems.tables.search.cross_validation import CrossValidation

    rows = np.eye(4, 1, dtype=np.float32)
    task = Task("binary", rows, rows, ("x",), ("y",), folds=np.arange(4))
    encoding = Sparse(TableSearchSettings.resolve({"target": 1}), task)
    CrossValidation(encoding).evaluate([Trial(0, 0, "y1 logistic: b", 0, FOLDS)])


class TableSearch(NetworkProblem):
    settings: TableSearchSettings
    replicates = FOLDS
    final_replicates = 0  # It has its sealed rows instead.

    def __init__(self, settings: TableSearchSettings, parts: Parts, about: About) -> None:
        super().__init__(settings, parts)
        self.about, self.encoding = about, encoding_for(settings, about.empty_task())

    def reads(self) -> set[str]:
        training = "epochs", "rate", "momentum"
        return {"network.encoding", "search.connection_cost", *(f"training.{k}" for k in training)}

    def ranking(self) -> Ranking:
        return FrontRanking()

    def fitness(self, individual: Individual) -> float | None:
        return individual.score

    def has_reached(self, goal: float, leader: Individual, *, can_retry: bool) -> bool:
        return leader.score is not None and leader.score >= goal

    def winner(self, leader: Individual, living: Sequence[Individual]) -> Individual:
        members = self.front(living)
        return recommended(members, self.about.summary.searched_rows) if members else leader

    def measures(self, individual: Individual, mean: float | None) -> dict[str, Any]:
        return super().measures(individual, mean) | {"fitness": individual.score, "interval": None}

    def front_cells(self, row: Row) -> dict[str, str]:
        score = {f"validation {self.objective.name}": self.objective.text(row["score"])}
        return super().front_cells(row) | score

    def verdict_lines(self, best: Row) -> list[str]:
        """Those that follow the test score's."""
        return []

    def evidence_line(self, shown: Row) -> str:
        score = "" if shown["score"] is None else f"; validation score {shown['score']:.4f}"
        return super().evidence_line(shown) + score

    @property
    def has_choice(self) -> bool:
        return True
