"""A user's function as a problem. Its results can be read without its code."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, Self

import cloudpickle

from evod.core.budget import Budget
from evod.core.errors import InputError
from evod.core.front import ParetoRanking
from evod.core.objective import Objective
from evod.core.problem import BaseProblem, Evaluator, Parts, Posed
from evod.core.ranking import Ranking
from evod.core.trial import Individual
from evod.core.wording import Row, figure, indented
from evod.networks.text import difference, network_lines
from evod.problems.functions.calls import Calls
from evod.problems.functions.controller import Controller
from evod.problems.functions.definition import Member
from evod.problems.functions.encoding import GenomeEncoding
from evod.problems.functions.genome import FullGenome
from evod.problems.functions.loading import Code, code_for
from evod.problems.functions.networks import LSystem, Matrix, Modular, NetworkGenome
from evod.problems.functions.settings import FunctionSettings
from evod.problems.functions.text import changes, genome_lines, short

_NETWORKS = {"Controller": Controller, "matrix": Matrix, "modular": Modular, "lsystem": LSystem}


class FunctionProblem(BaseProblem):
    kind = "function"
    settings_model = FunctionSettings
    source_keys = ("problem",)
    default_budget = Budget(evaluations=300)
    budgets = "trials", "seconds", "evaluations"
    runs_foreign_code = True
    change_of_source = (
        "its code or its genome has changed "
        "(to edit code between runs, give the Problem a `version`)"
    )
    failure_advice = "`evod show` prints a traceback."
    settings: FunctionSettings
    encoding: GenomeEncoding
    code: Code | None

    def __init__(self, settings: FunctionSettings, parts: Parts) -> None:
        super().__init__(settings, parts)
        about = json.loads(parts("about"))
        self.cost_name: str | None = about["cost"]
        self.objective = Objective("fitness", about["direction"] == "maximize")
        self.sign = -1 if self.objective.maximize else 1
        self.replicates = self.final_replicates = settings.replicates
        self.timeout = settings.timeout
        # Only a network needs its genome to be read. All other genotypes are plain JSON.
        arguments = dict(about["genome"] or {})
        known = _NETWORKS.get(arguments.pop("type", ""))
        self.encoding = GenomeEncoding(
            settings.search, known(**arguments) if known else FullGenome()
        )

    @classmethod
    def pose(cls, settings: FunctionSettings, sources: Mapping[str, Any], folder: Path) -> Self:
        code = code_for(sources["problem"], folder)
        given = code.problem
        about = {
            "version": 1,
            "genome": given.genome.description(),
            "direction": given.direction,
            "cost": given.cost if given.cost is None or isinstance(given.cost, str) else "cost",
        }
        parts = {"about": json.dumps(about).encode()}
        problem = cls._from(settings, Posed(parts, code.fingerprint, code.source))
        problem.use(code)
        return problem

    def use(self, code: Code) -> None:
        self.code, given = code, code.problem
        operators = given.crossover, given.mutate
        self.encoding = GenomeEncoding(
            self.settings.search, given.genome, *operators, given.inherits
        )
        if given.select:
            self.selection = partial(self._select, given.select)

    def _select(
        self,
        select: Callable[[list[Member], Random], Member],
        ranked: list[Individual],
        rng: Random,
    ) -> Individual:
        read = self.encoding.genome.read
        members = [Member(m.id, read(m.genotype), m.mean, m.evaluations, m.cost) for m in ranked]
        chosen = select(members, rng).individual
        return next(member for member in ranked if member.id == chosen)

    def reads(self) -> set[str]:
        return {"replicates", "timeout"}

    def evaluator(self) -> Callable[[], Evaluator]:
        assert self.code
        return partial(Calls, self.code.reload)

    def check_portable(self) -> None:
        try:
            cloudpickle.dumps(self.evaluator())
        except Exception as error:
            raise InputError(
                f"The function cannot be sent to the trainers: {error}. Make what it uses inside "
                "it, or put it in a module, or run it in this process with workers=0."
            ) from None

    def ranking(self) -> Ranking:
        return ParetoRanking() if self.cost_name else Ranking()

    def confirmations(self, trials: int) -> int:
        """A short search cannot spare the default number."""
        wanted = self.settings.search.confirmations
        is_chosen = wanted != type(self.settings.search)().confirmations
        return wanted if is_chosen else min(wanted, max(trials // 16, 2))

    def cost(self, individual: Individual) -> float | None:
        return individual.cost

    def measures(self, individual: Individual, mean: float | None) -> dict[str, Any]:
        size = {"connections": individual.size} if individual.size else {}
        return size | ({"cost": individual.cost} if self.cost_name else {})

    def describe(self, individual: Individual) -> dict[str, Any]:
        genome = self.encoding.genome
        described = {"genome": genome.read(individual.genotype)}
        if isinstance(genome, NetworkGenome):
            network, task = genome.develop(individual.genotype), genome.encoding.task
            described["network"] = network_lines(
                network, network.names(task.input_names, task.output_names)
            )
        return described

    def difference(self, parent: str, child: str) -> str:
        if isinstance(genome := self.encoding.genome, NetworkGenome):
            task, develop = genome.encoding.task, genome.develop
            return difference(develop(parent), develop(child), task.input_names, task.output_names)
        return changes(genome.read(parent), genome.read(child))

    def front_row(self, member: Individual) -> dict[str, Any]:
        return {"genome": self.encoding.genome.read(member.genotype)}

    def front_cells(self, row: Row) -> dict[str, str]:
        cost = {self.cost_name: figure(row["cost"])} if self.cost_name else {}
        return cost | {"fitness": figure(row["fitness"]), "genome": short(row["genome"])}

    def title(self, best: Row) -> str:
        cost = f", with {self.cost_name} {figure(best['cost'])}" if self.cost_name else ""
        aim = "highest" if self.objective.maximize else "lowest"
        return f"winner is individual {best['individual']}{cost} ({aim} fitness wins)"

    def _measured(self, shown: Row, kind: str) -> str:
        count, failed = shown["evaluations"], shown["diverged"]
        evaluations = f"{count:,} {kind}{'s' * (count != 1)}"
        if failed == count:
            return f"no fitness, for {failed:,} of {evaluations} failed"
        low, high = shown["interval"] or (0, 0)
        interval = f" (95%: {figure(low)} to {figure(high)})" if low < high else ""
        lost = f", of which {failed:,} failed" if failed else ""
        return f"fitness {figure(shown['fitness'])}{interval} over {evaluations}{lost}"

    def evidence_line(self, shown: Row) -> str:
        return self._measured(shown, "evaluation")

    def verdict_lines(self, best: Row) -> list[str]:
        if best["confirmed"]:
            return [self._measured(best, "fresh evaluation")]
        return [f"{self.evidence_line(best)} (unconfirmed: they also chose it)"]

    def body_lines(self, shown: Row, *, brief: bool = False) -> list[str]:
        lines = indented(shown.get("network") or genome_lines(shown["genome"]))
        others = ", ".join(f"{name} {figure(mean)}" for name, mean in shown["metrics"].items())
        return lines + ([f"  It also returned: {others}"] if others else [])

    @property
    def has_choice(self) -> bool:
        return bool(self.cost_name)
