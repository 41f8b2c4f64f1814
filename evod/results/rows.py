"""The results that the API returns, and that commands print with `--json`.

A key that is not required belongs to one kind of problem or two.
"""

from typing import Any, NotRequired, TypedDict


class Figures(TypedDict):
    individual: int
    fitness: float | None
    """Its value of the objective: a mean TSSE, a table's score, or what a function returned."""
    connections: NotRequired[int]
    tsse: NotRequired[float | None]
    """The mean of the trainings that did not diverge."""
    score: NotRequired[float | None]
    """A table's, as the search saw it. In the front of patterns, the 1989 paper's fitness."""
    cost: NotRequired[float | None]
    """A function's second objective."""


class Shown(Figures):
    genotype: str
    operator: str
    parents: list[int]
    born_trial: int
    objective: str
    standard_error: float | None
    interval: tuple[float, float] | None
    """Of `fitness`, with 95% confidence."""
    evaluations: int
    diverged: int
    """The evaluations that failed."""
    failure: dict[str, Any] | None
    """The first of them: its `trial`, `kind`, `message` and `traceback`."""
    metrics: dict[str, float | None]
    """The means of the other numbers that its function returned."""
    growth: list[dict[str, Any]]
    """The stages of its first trial, if it grew."""
    network: NotRequired[list[str]]
    """A line for each unit."""
    genome: NotRequired[Any]
    """Its genotype, as plain values."""


class Best(Shown):
    confirmed: bool
    """Whether `fitness` had no part in choosing it."""
    metric: str | None
    """This and the rest are a table's."""
    test_score: float | None
    linear_score: NotRequired[float]
    trivial_score: NotRequired[float]
    linear_is_as_good: NotRequired[bool]
    linear_is_better: NotRequired[bool]
    trivial_is_as_good: NotRequired[bool]
    rows: NotRequired[int]
    groups: NotRequired[int | None]
    columns: NotRequired[list[str]]
    labels: NotRequired[list[Any]]
    importance: NotRequired[dict[str, float]]
    auc: NotRequired[float | None]
    confusion: NotRequired[Any]
    precision: NotRequired[dict[str, float | None]]
    recall: NotRequired[dict[str, float]]


class FrontRow(Figures):
    recommended: bool
    hidden: NotRequired[int]
    inputs: NotRequired[int]
    """How many of the inputs it reads."""
    columns: NotRequired[int]
    bytes: NotRequired[int]
    """Of flash, as an integer model on a Cortex-M0+."""
    genome: NotRequired[Any]
