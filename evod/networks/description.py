"""How a training table was read and split. A model keeps it, to read new rows in the same way."""

from dataclasses import dataclass
from typing import Literal

ColumnType = Literal["number", "date", "category"]
Metric = Literal["accuracy", "balanced accuracy", "R²"]


@dataclass(frozen=True)
class ColumnDescription:
    """How one column's cells are spelt. What is empty was left open by the cells."""

    name: str
    type: ColumnType
    decimal: str = ""
    """A point or a comma."""
    unit: str = ""
    """What is written beside each number, or what a duration is counted in."""
    date_order: str = ""
    """`dmy` or `mdy`."""
    case: str = ""
    """`keep` or `ignore`. With neither, a category is matched as `Feature` says, and no more."""
    missing: tuple[str, ...] = ()
    """Codes for a missing value, besides the usual words."""
    not_missing: tuple[str, ...] = ()
    """Those of the usual words that are categories here."""
    levels: tuple[str, ...] = ()
    """The categories that the search knew."""


@dataclass(frozen=True)
class Split:
    """What was kept together when rows were sealed and folded."""

    by: Literal["random", "group", "order"] = "random"
    column: str = ""
    """The key or the time. With none, the groups are clusters and the order is the file's."""


@dataclass(frozen=True)
class Description:
    """The first four are empty for Parquet and for data in memory."""

    separator: str = ""
    charset: str = ""
    sheet: str = ""
    header: int | None = None
    """The header's row from 1, or 0 if there is none."""
    columns: tuple[ColumnDescription, ...] = ()
    """Of the inputs and the target."""
    split: Split = Split()
    metric: Metric | None = None

    def column(self, name: str) -> ColumnDescription | None:
        return next((column for column in self.columns if column.name == name), None)
