"""Patterns as a problem: one of the papers' tasks, or rows of the user's own."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from evod.core.blobs import pack, unpack
from evod.core.budget import Budget
from evod.core.errors import InputError
from evod.core.objective import Objective
from evod.core.problem import Evaluator, Parts, Posed
from evod.core.trial import Individual, Trial, derive_seed
from evod.core.wording import Row, figure, indented, table
from evod.encodings import ENCODINGS
from evod.networks.model import Model
from evod.networks.preprocessing import CLIP, Feature, Preprocessing, Target
from evod.networks.task import Task
from evod.problems.network import NetworkProblem, measured
from evod.problems.patterns.own import Patterns, read_patterns
from evod.problems.patterns.papers import paper_task
from evod.problems.patterns.settings import PatternSettings

if TYPE_CHECKING:
    from evod.problems.patterns.replicates import Replicates

LONGEST_GENOTYPE = 500
"""In characters. A longer one is shown only in JSON."""


def _training(settings: PatternSettings, task: Task) -> "Replicates":
    """Only what trains imports the kernel."""
    from evod.problems.patterns.growth import GrowingReplicates
    from evod.problems.patterns.replicates import Replicates

    kind = GrowingReplicates if settings.search.grows else Replicates
    return kind(ENCODINGS[settings.network.encoding](settings, task))


def _rehearse() -> None:
    training = _training(PatternSettings.resolve({"task": "xor"}), paper_task("xor"))
    training.evaluate([Trial(0, 0, "1" * 30, 0, 1)])


def evaluator(settings: PatternSettings, task: Task) -> "Replicates":
    from evod.training.warm_up import warm_up

    warm_up(_rehearse)
    return _training(settings, task)


class PatternProblem(NetworkProblem):
    kind = "patterns"
    settings_model = PatternSettings
    source_keys = ("patterns",)
    default_budget = Budget(trials=2000)
    change_of_source = "the patterns have changed"
    objective = Objective("TSSE", least=0.0)
    final_replicates = 16
    settings: PatternSettings

    def __init__(self, settings: PatternSettings, parts: Parts) -> None:
        super().__init__(settings, parts)
        if settings.task:
            self.task = paper_task(settings.task)
        else:
            own = unpack(parts("patterns"))
            names = tuple(own["input_names"]), tuple(own["output_names"])
            self.task = Task("patterns", own["inputs"], own["targets"], *names)
        self.encoding = ENCODINGS[settings.network.encoding](settings, self.task)
        self.replicates = settings.training.replicates
        self.samples_are_trials = settings.search.grows

    @classmethod
    def pose(cls, settings: PatternSettings, sources: Mapping[str, Any], folder: Path) -> Self:
        patterns = sources.get("patterns")
        if isinstance(patterns, str):
            patterns = read_patterns(folder / Path(patterns).expanduser(), settings.outputs)
        elif settings.outputs:
            raise InputError("outputs: only for `patterns` that are in a file.")
        if settings.task:
            return cls._from(settings, Posed({}))
        if not isinstance(patterns, Patterns):
            raise InputError("patterns: should be a file's name, or evod.Patterns(X, Y).")
        keys = "inputs", "targets", "input_names", "output_names"
        content = pack({key: getattr(patterns.task, key) for key in keys})
        digest = blake2b(content, digest_size=16).hexdigest()
        return cls._from(settings, Posed({"patterns": content}, digest))

    def reads(self) -> set[str]:
        own = {
            "task",
            "outputs",
            "network.encoding",
            "search.connection_cost",
            "search.inheritance",
        }
        flat = self.settings.flat()
        if self.settings.search.grows:
            own |= {key for key in flat if key.startswith(("training.", "growth."))}
            return own - {"training.epochs"}
        return own | {key for key in flat if key.startswith("training.")}

    def evaluator(self) -> Callable[[], Evaluator]:
        return partial(evaluator, self.settings, self.task)

    def model(self, individual: Individual) -> Model:
        """It is trained now, the same way each time, and the best of 16 replicates is taken."""
        task, seed = self.task, derive_seed(self.settings.seed, "model", individual.id)
        trial = Trial(0, individual.id, individual.genotype, seed, replicates=16)
        network, weights = evaluator(self.settings, task).best_replicate(trial)
        # A model clips its inputs, so large ones are scaled down, and their weights up.
        scale = 2.0 ** math.ceil(math.log2(max(float(np.abs(task.inputs).max()) / CLIP, 1)))
        weights[[0 <= source < network.inputs for source, _ in network.links()]] *= scale
        features = tuple(Feature(name, "number", scale=scale) for name in task.input_names)
        target = Target("prediction", "patterns", task.output_names)
        return Model(network, weights, Preprocessing(features, target))

    def front_row(self, member: Individual) -> dict[str, Any]:
        """Its `score` is the 1989 paper's fitness."""
        return super().front_row(member) | {"score": self.task.chance - (member.mean or 0.0)}

    def front_cells(self, row: Row) -> dict[str, str]:
        return super().front_cells(row) | {"TSSE": figure(row["tsse"])}

    def title(self, best: Row) -> str:
        size = f"{best['connections']:,} connections{' at birth' if best['growth'] else ''}"
        return f"winner is individual {best['individual']}, with {size}"

    def verdict_lines(self, best: Row) -> list[str]:
        if best["tsse"] is None:
            return [self.failure_advice]
        lines = [f"{measured(best)} (unconfirmed: they also chose it)"]
        if best["confirmed"]:
            lines = [measured(best, "fresh trainings")]
            if interval := best["interval"]:
                low, high = map(figure, interval)
                lines.append(f"95% interval, allowing for a rare failed training: {low} to {high}")
        if best["growth"]:
            lines.append(
                "Each training grows it from its size at birth, and the TSSE is taken after."
            )
        return lines

    def body_lines(self, shown: Row, *, brief: bool = False) -> list[str]:
        lines = super().body_lines(shown)
        if len(shown["genotype"]) <= LONGEST_GENOTYPE:
            lines.append(f"  genotype {shown['genotype']}")
        return lines + growth_lines(shown["growth"])


def growth_lines(steps: Sequence[Row]) -> list[str]:
    rows = [
        (
            *(str(step["step"]), f"h{step['module']}" if step["module"] else ""),
            *(" ".join(map(str, step["sizes"])), str(step["connections"]), figure(step["tsse"])),
        )
        for step in steps
    ]
    return indented(table(("stage", "grew", "sizes", "connections", "TSSE"), rows)) if rows else []
