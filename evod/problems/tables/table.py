"""A table that is ready for the search, and what was understood of it."""

from dataclasses import dataclass
from typing import Literal

from evod.core.arrays import Floats, Integers
from evod.networks.description import Metric as Metric
from evod.networks.preprocessing import Preprocessing
from evod.networks.task import Kind, Task

Role = Literal["number", "date", "category", "left out"]

SHOWN = 12
"""The most names in one line of a summary."""


@dataclass(frozen=True, eq=False)
class Sealed:
    """The rows kept for the test score. Targets and guesses are shaped like outputs."""

    inputs: Floats
    targets: Floats
    linear: Floats
    """What a linear model of the search rows answers."""
    trivial: Floats
    """The search rows' commonest class, or their mean."""
    groups: Integers | None = None
    """Each row's group or stretch, if rows are tied together."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Some search rows of each class, on which a model's probabilities are calibrated."""

    inputs: Floats
    classes: Integers
    weights: Floats
    """How many search rows each stands for."""


@dataclass(frozen=True)
class ColumnRole:
    name: str
    role: Role
    detail: str = ""
    """Why it is left out, or else a remark such as how many of its values are missing."""


@dataclass(frozen=True)
class Summary:
    rows: int
    """Those with a target, sealed or not."""
    sealed_rows: int
    dropped_rows: int
    """Those without a target."""
    target: str
    kind: Kind
    classes: dict[str, int]
    """The rows of each class; empty for regression."""
    metric: Metric
    columns: tuple[ColumnRole, ...]
    """All but the target, in the table's order."""
    notes: tuple[str, ...] = ()
    reading: str = ""
    """How the file was read."""
    split: str = ""
    """How the rows were split, and how to say otherwise."""

    @property
    def searched_rows(self) -> int:
        return self.rows - self.sealed_rows

    def lines(self) -> list[str]:
        """The short text that is shown before the search."""
        rows = f"{self.rows:,} rows: {self.searched_rows:,} to search on, "
        rows += f"{self.sealed_rows:,} sealed for the test score"
        if self.dropped_rows:
            rows += f" ({self.dropped_rows:,} more left out for having no target)"
        task = f"{len(self.classes):,} classes" if self.classes else "regression"
        lines = [rows, *filter(None, [self.split, self.reading])]
        lines.append(f"Target: {self.target} ({task}, scored by {self.metric})")
        groups = {"Classes": [f"{label} ({count:,})" for label, count in self.classes.items()]}
        for role, title in ("number", "Numbers"), ("date", "Dates"), ("category", "Categories"):
            groups[title] = [
                f"{column.name} ({column.detail})" if column.detail else column.name
                for column in self.columns
                if column.role == role
            ]
        for column in self.columns:
            if column.role == "left out":
                groups.setdefault(f"Left out ({column.detail})", []).append(column.name)
        lines += [f"{title}: {_some(names)}" for title, names in groups.items() if names]
        return [*lines, *self.notes]


@dataclass(frozen=True, eq=False)
class Table:
    task: Task
    """The search rows."""
    sealed: Sealed | None
    preprocessing: Preprocessing
    summary: Summary
    digest: str
    """A hash of the values as understood, whatever their spelling or the columns' order."""
    sample: Sample | None = None
    """For classes."""


def _some(names: list[str]) -> str:
    more = f" and {len(names) - SHOWN:,} more" if len(names) > SHOWN else ""
    return ", ".join(names[:SHOWN]) + more
