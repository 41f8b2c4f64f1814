"""The settings of an experiment on a table: how it is read, and how it is searched."""

from pydantic import Field

from evod.core.validation import Written
from evod.networks.settings import LearningSettings
from evod.problems.tables.settings import TableSettings


class TableSearchSettings(TableSettings, LearningSettings):
    max_connections: int | None = Field(default=None, ge=1, lt=2**31)
    """No network has more weights and biases than this."""
    max_columns: int | None = Field(default=None, ge=1, lt=2**31)
    """No network reads more of the table's columns than this."""
    max_bytes: int | None = Field(default=None, ge=1, lt=2**31)
    """No network takes more flash than this, as integer C on a Cortex-M0+."""

    def defaults(self) -> Written:
        return {
            "search": {"population": 48, "window": 16, "retrials": 0.0},
            "network": {"encoding": "sparse", "hidden": 8},
            "training": {"epochs": 10, "rate": 0.02, "momentum": 0.9},
        }

    def conflicts(self) -> dict[str, object]:
        return {
            "Name the column to predict, with `target` or --target.": self.target is None,
            "max_connections, max_columns and max_bytes need network.encoding = 'sparse'.": (
                self.network.encoding != "sparse"
                and (self.max_connections or self.max_columns or self.max_bytes)
            ),
            "search.algorithm: 'generational' crosses genes, and 'sparse' has none.": (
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
