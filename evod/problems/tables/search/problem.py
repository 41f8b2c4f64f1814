"""The search's side of a table problem: what is bred, how it ranks, and what is recommended."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

from evod.core.errors import InputError
from evod.core.problem import Evaluator, Parts
from evod.core.ranking import Ranking
from evod.core.trial import Individual
from evod.core.wording import Row
from evod.encodings import ENCODINGS
from evod.encodings.base import NetworkEncoding
from evod.networks.chip_size import flash_bytes
from evod.networks.network import BIAS, Network, Unit
from evod.networks.preprocessing import Preprocessing
from evod.networks.task import FOLDS, Task
from evod.problems.network import NetworkProblem
from evod.problems.tables.intervals import Z
from evod.problems.tables.search.importance import Effect, columns_read, effect, importance
from evod.problems.tables.search.ranking import FrontRanking, recommended
from evod.problems.tables.search.settings import TableSearchSettings
from evod.problems.tables.search.sparse import Sparse
from evod.problems.tables.storage import About, read_task

LISTED_COLUMNS = 8


def encoding_for(settings: TableSearchSettings, task: Task) -> NetworkEncoding:
    return ENCODINGS.get(settings.network.encoding, Sparse)(settings, task)


def evaluator(
    settings: TableSearchSettings, task: Task, preprocessing: Preprocessing | None = None
) -> Evaluator:
    """Only trainers import the kernel."""
    from evod.problems.tables.search.evaluator import TableEvaluator, compile_all
    from evod.training.warm_up import warm_up

    warm_up(compile_all, "minibatch")
    return TableEvaluator(encoding_for(settings, task), settings, preprocessing)


class TableSearch(NetworkProblem):
    settings: TableSearchSettings
    replicates = FOLDS
    final_replicates = 0  # It has its sealed rows instead.
    fewest_trials = 8  # The teacher may take a short budget whole, and these take little more.

    def __init__(self, settings: TableSearchSettings, parts: Parts, about: About) -> None:
        super().__init__(settings, parts)
        self.about, self.encoding = about, encoding_for(settings, about.empty_task())
        if settings.max_bytes:
            self._check_bytes(settings.max_bytes)

    def _check_bytes(self, most: int) -> None:
        task = self.encoding.task
        constant = [Unit((BIAS,), task.output_activation)] * len(task.output_names)
        network = Network(len(task.input_names), len(constant), tuple(constant))
        if most < (least := flash_bytes(network, self.about.preprocessing)):
            raise InputError(
                f"max_bytes: even a network that reads no column takes {least:,} bytes. Allow more."
            )

    def reads(self) -> set[str]:
        training = "epochs", "rate", "momentum"
        own = {"network.encoding", "search.connection_cost", *(f"training.{k}" for k in training)}
        return own | {"max_connections", "max_columns", "max_bytes"}

    @cached_property
    def task(self) -> Task:
        """With the rows that are searched."""
        return read_task(self.about, self.parts("search"))

    def evaluator(self) -> Callable[[], Evaluator]:
        task = read_task(self.about, self.parts("search"))
        return partial(evaluator, self.settings, task, self.about.preprocessing)

    def ranking(self) -> Ranking:
        return FrontRanking()

    def fitness(self, individual: Individual) -> float | None:
        return individual.score

    def has_reached(self, goal: float, leader: Individual, *, can_retry: bool) -> bool:
        return leader.score is not None and leader.score >= goal

    def winner(self, leader: Individual, living: Sequence[Individual]) -> Individual:
        members = self.front(living)
        return recommended(members) if members else leader

    def measures(self, individual: Individual, mean: float | None) -> dict[str, Any]:
        return super().measures(individual, mean) | {"fitness": individual.score, "interval": None}

    def front_row(self, member: Individual) -> dict[str, Any]:
        network, preprocessing = self.encoding.develop(member.genotype), self.about.preprocessing
        return super().front_row(member) | {
            "columns": len(columns_read(network, preprocessing)),
            "bytes": flash_bytes(network, preprocessing),
        }

    def front_cells(self, row: Row) -> dict[str, str]:
        counts = {key: f"{row[key]:,}" for key in ("connections", "hidden", "columns", "bytes")}
        return counts | {f"estimated {self.objective.name}": self.objective.text(row["score"])}

    def interval(self, individual: Individual) -> tuple[float, float] | None:
        """Roughly the 95% interval of its score, from that and the counts of the rows alone."""
        if individual.score is None:
            return None
        summary, short = self.about.summary, 1 - individual.score
        rows = float(summary.searched_rows)
        if summary.metric == "balanced accuracy":
            counts = [count for count in summary.classes.values() if count]
            rows *= len(counts) ** 2 / sum(1 / count for count in counts) / summary.rows
        variance = 4 * short * short if summary.metric == "R²" else short * (1 - short)
        margin = Z * math.sqrt((variance + 1 / rows) / rows)
        return individual.score - margin, min(individual.score + margin, 1.0)

    def importance(self, individual: Individual) -> dict[str, float]:
        """For each column that it reads, what its score loses by a shuffle; the greatest first."""
        return importance(self.model(individual), self.task)

    def effects(self, individual: Individual, columns: Sequence[str]) -> list[Effect]:
        """Of some of the columns that it reads."""
        model = self.model(individual)
        return [effect(model, self.task, column) for column in columns]

    def verdict(self, winner: Individual) -> dict[str, Any]:
        return {"importance": self.importance(winner)} if winner.state else {}

    def verdict_lines(self, best: Row) -> list[str]:
        """Those that follow the test score's."""
        falls = [*best.get("importance", {}).items()]
        listed = [f"{column} {100 * fall:z.1f}" for column, fall in falls[:LISTED_COLUMNS]]
        listed += [f"and {len(falls) - len(listed):,} more"] if len(falls) > len(listed) else []
        return [f"Points lost when a column is shuffled: {', '.join(listed)}."] if falls else []

    def evidence_line(self, shown: Row) -> str:
        score = "" if shown["score"] is None else f"; estimated score {shown['score']:.4f}"
        return super().evidence_line(shown) + score

    @property
    def has_choice(self) -> bool:
        return True
