"""An experiment's settings. The defaults that depend on the task are in `defaults.py`."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from evod.core.budget import Budget, parse_duration

Share = Annotated[float, Field(ge=0, le=1)]
Groups = list[Annotated[int, Field(ge=1)]]


def _seconds(time: object) -> object:
    return parse_duration(time) if isinstance(time, str) else time


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


class SearchSettings(Section):
    algorithm: Literal["genitor", "generational", "random"] = "genitor"
    """Steady-state GENITOR, the 1989 paper's GA, or random search."""
    population: int = Field(default=50, ge=2, le=100_000)
    """Members of each island."""
    window: int = Field(default=16, ge=1, le=10_000)
    """Trials of each island that may be planned but not yet absorbed. The generational GA plans
    a whole generation instead."""
    bias: float = Field(default=2.0, gt=1, le=2)
    """How much likelier GENITOR is to pick the best member as a parent than the median one."""
    crossover: Share = 1.0
    """The chance that two parents are crossed."""
    crossover_by: Literal["row", "rows", "column", "cross", "block"] = "rows"
    """The region of the matrix that parents swap."""
    mutation: Share = 0.05
    """The chance that each gene is drawn again."""
    retrials: float = Field(default=0.1, ge=0, lt=1)
    """The share of GENITOR's trials that go to members whose rank is uncertain."""
    merge_twins: bool = True
    """Whether GENITOR turns a child with a living member's network into a trial of that member."""
    connection_cost: float = Field(default=0.0, ge=0, le=1e9)
    """TSSE added for each connection when ranking."""
    inheritance: Literal["none", "baldwinian", "lamarckian"] = "none"
    """Whether modules grow in training, and if so whether the growth is written back."""
    islands: int = Field(default=1, ge=1, le=1000)
    """Populations that GENITOR evolves side by side."""
    migrants: int = Field(default=2, ge=0)
    """How many of its best members an island copies to another."""
    migration_interval: int = Field(default=250, ge=1)
    """An island's trials between migrations."""
    confirmations: int = Field(default=8, ge=2, le=10_000)
    """Fresh trials, of 16 replicates each, that measure the winner."""

    @property
    def grows(self) -> bool:
        return self.inheritance != "none"


class NetworkSettings(Section):
    encoding: Literal["matrix", "modular", "lsystem", "sparse"] = "matrix"
    """What a genotype is. `sparse` inherits weights, and is for tables only."""
    hidden: int = Field(default=0, ge=0, le=500)
    """Matrix: the number of hidden units."""
    constraints: list[Literal["absent", "learnable", "positive", "negative"] | float] = Field(
        default=["absent", "learnable"], min_length=2
    )
    """Matrix: what an entry may be: `absent`, `learnable`, `positive`, `negative`, or a number
    for a weight fixed at that value."""
    modules: int = Field(default=4, ge=1, le=64)
    """Modular and L-system: the most hidden modules."""
    module_size: int = Field(default=8, ge=1, le=256)
    """Modular: the most units in a module that is drawn at random."""
    input_groups: Groups = Field(default=[])
    """Modular and L-system: the sizes of the groups of inputs; empty for one group."""
    output_groups: Groups = Field(default=[])
    """The same for the outputs; empty for the task's own groups."""
    rewrites: int = Field(default=3, ge=0, le=12)
    """L-system: how many times the rules are applied."""


class TrainingSettings(Section):
    replicates: int = Field(default=16, ge=1, le=100_000)
    """Trainings in a trial. They run 16 at a time, so 16 cost no more than one."""
    epochs: int = Field(default=1, ge=1, le=10_000_000)
    """Passes over the patterns. On a table, stretches of 1,200 + 40 √rows patterns. Networks
    that grow go by `growth.epochs` instead."""
    rate: float = Field(default=0.1, gt=0, le=1e38)
    """The learning rate."""
    momentum: float = Field(default=0.9, ge=0, lt=1)
    """The share of a weight's last change that is added to its next."""
    shuffle: bool = False
    """Whether each epoch takes the patterns in a new order."""
    derivative_offset: Share = 0.0
    """Added to the outputs' derivative, so that a saturated output still learns."""
    held_out: float = Field(default=0.0, ge=0, lt=1)
    """The share of patterns that each replicate leaves out. If there are any, its TSSE is
    measured on those alone."""


class GrowthSettings(Section):
    deficiency: Literal["incoming", "outgoing", "signs"] = "incoming"
    """Which weight changes measure a module's computational deficiency."""
    candidates: int = Field(default=1, ge=1, le=256)
    """With 1 a new unit is random; with more, it is the trained candidate that best tracks
    the error."""
    epochs: int = Field(default=30, ge=1, le=1_000_000)
    """Epochs of training before each new unit, and after the last."""
    until: float = Field(default=0.5, ge=0)
    """Growth ends when the mean TSSE is below this."""
    steps: int = Field(default=30, ge=1, le=1000)
    """The most units added in a trial."""


class Limits(Section):
    """An experiment's budgets. The first one reached ends the run."""

    trials: int | None = Field(default=None, ge=1, lt=2**62)
    """A budget of trials. With no budget at all, a task gets 2,000 trials and a table 30 s."""
    time: Annotated[float, BeforeValidator(_seconds), Field(gt=0)] | None = None
    """A budget of running time, such as `"30s"` or `"2h"`, counted across restarts."""
    work: float | None = Field(default=None, ge=1, lt=2**62)
    """A budget of training work, in connection updates."""

    @property
    def budget(self) -> Budget:
        return Budget(self.trials, self.time, int(self.work) if self.work else None)


class StoreSettings(Section):
    url: str = "sqlite:///evod.db"
    """The database. `--url` and then `EVOD_URL` come before this. A relative path is relative to
    the config file."""


class TrainerSettings(Section):
    workers: int | None = Field(default=None, ge=1, le=1024)
    """Trainer processes; by default, one for each core that evod may use."""
    dask: str | None = None
    """The address of a Dask scheduler, whose workers then train instead."""
