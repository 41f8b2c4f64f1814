"""The settings that say how a table is read and split."""

from typing import Literal

from pydantic import Field

from evod.core.settings import Section


class TableSettings(Section):
    """How a table is read."""

    target: str | int | None = None
    """The column to predict, by name or by number from 1."""
    kind: Literal["classification", "regression"] | None = None
    """Overrides what the target looks like."""
    drop: list[str | int] = Field(default=[])
    """Columns to leave out."""
    categorical: list[str | int] = Field(default=[])
    """Columns to take as categories, whatever they look like."""
    numeric: list[str | int] = Field(default=[])
    """Columns to keep as numbers, even if they look like ids or row counters."""
    holdout: float = Field(default=0.2, ge=0, le=0.9)
    """The share of rows that is sealed for the test score."""
    group: str | int | None = None
    """A column, such as a subject, whose rows are sealed and folded together."""
    order: str | int | None = None
    """A column, such as a date, by which the latest rows are sealed."""
    split: Literal["auto", "random"] = "auto"
    """Whether evod looks for groups and for order by itself, or takes rows to be independent."""
    separator: str | None = None
    """Between a text file's cells: a character, `tab`, or `spaces` for aligned columns."""
    charset: str | None = None
    """A text file's encoding, such as `cp1250`."""
    sheet: str | None = None
    """The name of a workbook's sheet."""
    header: int | None = Field(default=None, ge=0)
    """The row of the columns' names, from 1; or 0 if there is none."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    date_order: Literal["dmy", "mdy"] | None = None
    """Whether 03/04/2024 has its day or its month first."""
    case: Literal["keep", "ignore"] | None = None
    """Whether categories and classes that differ only in letter case are different."""
    missing: list[str | int | float] = Field(default=[])
    """More codes for a missing value, such as `-200`, or `depth=-1` for one column."""
    not_missing: list[str] = Field(default=[])
    """Words such as `NA` that are categories here; `region=NA` for one column."""
