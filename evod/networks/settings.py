"""Settings."""

from typing import Literal

from pydantic import Field

from evod.core.settings import (
    GrowthSettings,
    Limits,
    NetworkSettings,
    SearchSettings,
    TrainingSettings,
)
from evod.problems.tables.settings import TableSettings


class Settings(TableSettings):
    """All that decides an experiment's history, besides a table's rows."""

    task: Literal["xor", "four-quadrant", "copy", "what-where"] | None = None
    """One of the papers' tasks. For a table, give `data` and `target` instead."""
    seed: int = Field(default=1, ge=0, lt=2**63)
    """The source of all randomness."""
    search: SearchSettings = SearchSettings()
    network: NetworkSettings = NetworkSettings()
    training: TrainingSettings = TrainingSettings()
    growth: GrowthSettings = GrowthSettings()


class Entry(Settings, Limits):
    """An experiment as it is written in a config file."""

    data: str | None = None
    """A table to learn: a CSV, TSV or Parquet file, relative to the config file."""
    seeds: int | None = Field(default=None, ge=1, le=1000)
    """Makes this many repeats, NAME-1 to NAME-N, with seeds that count up from `seed`."""
