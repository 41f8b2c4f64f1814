"""The settings of an experiment on patterns, with the papers' own values as defaults."""

from typing import Literal

from pydantic import Field

from evod.core.validation import Written, merge
from evod.networks.settings import LearningSettings

TASK_DEFAULTS: dict[str | None, Written] = {
    "xor": {
        "network": {"hidden": 2},
        "training": {"epochs": 1000, "rate": 0.4, "momentum": 0.8},
    },
    "four-quadrant": {
        "network": {"hidden": 4},
        "training": {"epochs": 200, "rate": 0.05, "momentum": 0.9},
    },
    "copy": {
        "training": {"epochs": 5, "rate": 1.0, "momentum": 0.9},
    },
    "what-where": {
        "search": {"population": 20, "window": 8, "mutation": 0.1, "connection_cost": 0.001},
        "network": {"encoding": "modular"},
        "training": {"epochs": 300, "shuffle": True, "derivative_offset": 0.1},
    },
    None: {  # Patterns of the user's own.
        "network": {"hidden": 4},
        "training": {"epochs": 1000, "rate": 0.4, "momentum": 0.8},
    },
}

# The 1989 paper's GA.
_GENERATIONAL: Written = {
    "search": {"crossover": 0.6, "crossover_by": "row", "mutation": 0.005},
    "training": {"replicates": 1},
}


class PatternSettings(LearningSettings):
    task: Literal["xor", "four-quadrant", "copy", "what-where"] | None = None
    """One of the papers' tasks."""
    outputs: list[str | int] = Field(default=[])
    """With `patterns`, the columns that are outputs, by name or by number from 1. All others are
    inputs."""

    def defaults(self) -> Written:
        is_generational = self.search.algorithm == "generational"
        return merge(TASK_DEFAULTS[self.task], _GENERATIONAL if is_generational else {})

    def conflicts(self) -> dict[str, object]:
        search, encoding = self.search, self.network.encoding
        return {
            "network.encoding: 'sparse' is for tables. Use 'matrix', 'modular' or 'lsystem'.": (
                encoding == "sparse"
            ),
            "search.inheritance: a matrix has no modules to grow. Use the 'modular' encoding.": (
                search.grows and encoding == "matrix"
            ),
            "search.inheritance: growth cannot be written back to a recipe. Use 'baldwinian'.": (
                search.inheritance == "lamarckian" and encoding == "lsystem"
            ),
        } | super().conflicts()
