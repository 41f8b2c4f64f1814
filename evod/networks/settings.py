"""The settings of networks that learn by backpropagation, on patterns or on a table."""

from typing import Annotated, Literal

from pydantic import Field

from evod.core.settings import SearchSettings, Section, Settings, Share

Groups = list[Annotated[int, Field(ge=1)]]


class NetworkSearchSettings(SearchSettings):
    crossover_by: Literal["row", "rows", "column", "cross", "block"] = "rows"
    """The region of the matrix that parents swap."""
    connection_cost: float = Field(default=0.0, ge=0, le=1e9)
    """TSSE added for each connection when ranking."""
    inheritance: Literal["none", "baldwinian", "lamarckian"] = "none"
    """Whether modules grow in training, and if so whether the growth is written back."""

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
    forbid: list[str] = Field(default=[])
    """Links that no network may have, such as `"inputs>outputs"`. Each end is `inputs`, `hidden`
    or `outputs` or, for a matrix, the name of a unit or `bias`."""
    rewrites: int = Field(default=3, ge=0, le=12)
    """L-system: how many times the rules are applied."""


class TrainingSettings(Section):
    replicates: int = Field(default=16, ge=1, le=100_000)
    """Trainings in a trial. They run 16 at a time, so 16 cost no more than one."""
    epochs: int = Field(default=1, ge=1, le=10_000_000)
    """Passes over the patterns. On a table it scales every training. Networks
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


class LearningSettings(Settings):
    search: NetworkSearchSettings = NetworkSearchSettings()
    network: NetworkSettings = NetworkSettings()
    training: TrainingSettings = TrainingSettings()
    growth: GrowthSettings = GrowthSettings()
