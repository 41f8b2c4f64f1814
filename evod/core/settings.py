"""The settings that every experiment has. Each kind of problem adds its own."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from evod.core.budget import Budget, parse_duration
from evod.core.errors import InputError
from evod.core.validation import Written, check, merge

Share = Annotated[float, Field(ge=0, le=1)]

MOST_WAITING = 20_000
"""Trials that are planned at once, during which the daemon serves nobody else."""


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str | int | float | None)


def _seconds(time: object) -> object:
    return parse_duration(time) if isinstance(time, str) else time


Duration = Annotated[float, BeforeValidator(_seconds), Field(gt=0)]
"""Seconds, which may be written as `"1h30m"`."""


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        defer_build=True,
        frozen=True,
        strict=True,
        allow_inf_nan=False,
    )


class SearchSettings(Section):
    algorithm: Literal["genitor", "generational", "random"] = "genitor"
    """Steady-state GENITOR, the 1989 paper's GA, or random search."""
    population: int = Field(default=50, ge=2, le=100_000)
    """Members of each island."""
    window: Annotated[int, Field(ge=1, le=10_000)] | Literal["growing"] = 16
    """Trials of each island that may be under way at once, and so the most trainers that it keeps
    busy. `growing` starts at 4, and widens to a 64th of the trials so far, up to 128."""
    bias: float = Field(default=2.0, gt=1, le=2)
    """How much likelier GENITOR is to pick the best member as a parent than the median one."""
    crossover: Share = 1.0
    """The chance that two parents are crossed."""
    mutation: Share = 0.05
    """The chance that each gene is changed."""
    retrials: float = Field(default=0.1, ge=0, lt=1)
    """The share of GENITOR's trials that go to members whose rank is uncertain."""
    merge_twins: bool = True
    """Whether GENITOR turns a child that equals a living member into a trial of that member."""
    patience: int = Field(default=0, ge=0)
    """After this many trials with no new best, and a quarter as many as that took to find, GENITOR
    starts afresh from random founders, and keeps only its best. That is for a search with one
    island, no front, no inherited state and no noise. With 0 it never does."""
    islands: int = Field(default=1, ge=1, le=1000)
    """Populations that GENITOR evolves side by side."""
    migrants: int = Field(default=2, ge=0)
    """How many of its best members an island copies to another."""
    migration_interval: int = Field(default=250, ge=1)
    """An island's trials between migrations."""
    playoff: int = Field(default=160, ge=0, le=100_000)
    """The most trials in the playoff that picks the winner. A short run gets fewer."""
    confirmations: int = Field(default=8, ge=2, le=10_000)
    """Fresh trials that measure the winner."""

    def window_at(self, trials: int) -> int:
        """An island's window after that many trials of its own."""
        return min(max(trials // 64, 4), 128) if self.window == "growing" else self.window


class Settings(Section):
    """All that decides an experiment's history, besides its problem's data or code."""

    seed: int = Field(default=1, ge=0, lt=2**63)
    """The source of all randomness."""
    founders: list[Any] = Field(default=[])
    """Genotypes to start from. They are tried first, on each island, and random ones follow."""
    search: SearchSettings = SearchSettings()

    @classmethod
    def resolve(cls, written: Written) -> Self:
        """Fill in the defaults, and refuse what cannot work."""
        settings = check(cls, merge(check(cls, written).defaults(), written))
        for message, is_broken in settings.conflicts().items():
            if is_broken:
                raise InputError(message)
        return settings

    @classmethod
    def stored(cls, text: str) -> Self:
        """A stored experiment may have keys that its problem does not read."""
        return cls.model_validate_json(text, extra="ignore")

    def defaults(self) -> Written:
        """Those that depend on the problem or on other settings."""
        return {}

    def conflicts(self) -> dict[str, object]:
        """Messages, each with whether it applies."""
        search = self.search
        return {
            "search.islands: only GENITOR has islands.": (
                search.islands > 1 and search.algorithm != "genitor"
            ),
            f"search.window times search.islands must not exceed {MOST_WAITING:,}.": (
                search.window_at(2**62) * search.islands > MOST_WAITING
            ),
            "search.migrants: must not exceed search.population.": (
                search.migrants > search.population
            ),
            "founders: write them as numbers, text, lists and dicts; an option, by its name.": (
                not _is_plain(self.founders)
            ),
            "founders: there must not be more of them than search.population.": (
                len(self.founders) > search.population
            ),
        }

    def flat(self) -> dict[str, Any]:
        """Every setting by its dotted name."""
        flat: dict[str, Any] = {}
        for key, value in self.model_dump().items():
            inner = value if isinstance(getattr(self, key), Section) else {"": value}
            flat |= {f"{key}.{name}".rstrip("."): item for name, item in inner.items()}
        return flat

    def chosen(self) -> list[str]:
        """The dotted names of those that are not at their defaults."""
        defaults = check(type(self), self.defaults()).flat()
        return [key for key, value in self.flat().items() if value != defaults[key]]


class Limits(Section):
    """When an experiment ends: at the first of these that it reaches."""

    trials: int | None = Field(default=None, ge=1, lt=2**62)
    """A budget of trials. With no budget at all, patterns get 2,000 trials, a table 30 s and a
    function 300 evaluations."""
    time: Duration | None = None
    """A budget of running time, such as `"30s"` or `"2h"`, counted across restarts."""
    work: float | None = Field(default=None, ge=1, lt=2**62)
    """A budget of training work, in connection updates."""
    evaluations: int | None = Field(default=None, ge=1, lt=2**62)
    """A budget of trainings, or of calls of your function, with those of the playoff and the
    confirmation."""
    until: float | None = None
    """A goal. The search ends at the first trial whose leader has clearly reached it."""

    @property
    def budget(self) -> Budget:
        work = int(self.work) if self.work else None
        return Budget(self.trials, self.time, work, self.evaluations)


class StoreSettings(Section):
    url: str = "sqlite:///evod.db"
    """The database. `--url` and then `EVOD_URL` come before this. A relative path is relative to
    the config file."""


class TrainerSettings(Section):
    workers: int | None = Field(default=None, ge=1, le=1024)
    """Trainer processes; by default, one for each core that evod may use."""
    dask: str | None = None
    """The address of a Dask scheduler, whose workers then train instead."""
