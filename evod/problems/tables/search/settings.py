"""The settings of an experiment on a table: how it is read, and how it is searched."""

from evod.core.validation import Written
from evod.networks.settings import LearningSettings
from evod.problems.tables.settings import TableSettings


class TableSearchSettings(TableSettings, LearningSettings):
    def defaults(self) -> Written:
        return {
            "search": {"population": 32, "window": 8, "retrials": 0.0},
            "network": {"encoding": "sparse", "hidden": 8},
            "training": {"epochs": 10, "rate": 0.02, "momentum": 0.0},
        }

    def conflicts(self) -> dict[str, object]:
        return {
            "Name the column to predict, with `target` or --target.": self.target is None,
            "search.algorithm: 'generational' needs crossover, which 'sparse' lacks.": (
                self.search.algorithm == "generational" and self.network.encoding == "sparse"
            ),
            "search.inheritance: on a table networks grow by mutation, not during training.": (
                self.search.grows
            ),
            "training.replicates: a table always has 16, one for each fold.": (
                self.training.replicates != 16
            ),
            "training.held_out: a table is cross-validated. To seal rows, set `holdout`.": (
                self.training.held_out
            ),
        } | super().conflicts()
