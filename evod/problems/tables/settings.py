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
