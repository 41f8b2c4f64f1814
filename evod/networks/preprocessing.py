"""How a table's raw values become a network's inputs, and its outputs become answers."""

from dataclasses import dataclass, field
from typing import Literal

from evod.networks.description import Description
from evod.networks.task import Kind

LabelType = Literal["text", "integer", "number", "boolean"]

CLIP = 6.0
"""Standardised inputs are held within this many deviations, so that no outlier swamps a unit."""


@dataclass(frozen=True)
class Feature:
    """One input of a network, made from one column.

    - number: `(value - center) / scale`, clipped to +-`CLIP`; 0 if the value is missing.
      With a `knee`, the value is first squashed: for `u = (value - origin) / knee`, it becomes
      `sign(u) * ((1 + |u|) ** (1/8) - 1)`.
    - date: the same, of the days since 1970-01-01. With a `period` (and then no `knee`), the
      value is first replaced by its place in a cycle: for `d = value - origin`, it becomes
      `d - period * floor(d / period)`. So one column may give the time of day, of week and of year.
    - category: 1 if the value is `level`, else 0, as for a missing or unseen value. Text is
      compared with its outer spaces trimmed and its ASCII letters in lower case, unless the
      column's features all `keep_case`. Where that confuses no two of a column's categories,
      they are matched `by_value`: 02 as 2, true as 1.
    - missing: 1 if the number or date is missing, else 0.
    """

    column: str
    kind: Literal["number", "date", "category", "missing"]
    center: float = 0.0
    scale: float = 1.0
    origin: float = 0.0
    knee: float = 0.0
    level: str = ""
    by_value: bool = False
    keep_case: bool = False
    period: float = 0.0
    low: float | None = None
    high: float | None = None
    """The range of a number or a date in the search rows, before any squashing or cycle."""
    whole: bool = False
    """Whether all of those values are whole numbers."""


@dataclass(frozen=True)
class Target:
    """The meaning of a network's outputs.

    `net` is an output unit's weighted sum, before its activation. `Model.answers` applies all this.

    - patterns: the outputs as they are, named by `labels`.
    - binary: one output. The probability of `labels[1]` is `logistic(net * sharpness + shift)`,
      and it is the answer if `net + lean > 0`.
    - multiclass: one output for each of `labels`. The probabilities are
      `softmax(net * sharpness + shifts)`, and the answer is the first with the largest
      `net + leans`.
    - regression: one linear output. The answer is `net * scale + center`, held within `low` and
      `high`.
    """

    column: str
    kind: Kind
    labels: tuple[str, ...] = ()
    """As they are written in the training file."""
    center: float = 0.0
    scale: float = 1.0
    low: float | None = None
    high: float | None = None
    sharpness: float = 1.0
    shifts: tuple[float, ...] = ()
    """With `sharpness`, the calibration. One for each output; none means zeros."""
    leans: tuple[float, ...] = ()
    """The decision rule. One for each output; none means zeros, the rule that was trained."""
    label_type: LabelType = "text"
    """What the labels are in Python. The commands and the exports give them as text."""


@dataclass(frozen=True)
class Preprocessing:
    features: tuple[Feature, ...]
    """One for each input of the network, in order."""
    target: Target
    columns: tuple[str, ...] = ()
    """If the training table had no header, all of its columns, by whose places a model reads."""
    description: Description = field(default_factory=Description)

    def names_by_place(self, width: int) -> list[str] | None:
        """For rows with no header: the training table's columns, with or without the target."""
        inputs = [name for name in self.columns if name != self.target.column]
        return next((names for names in ([*self.columns], inputs) if len(names) == width), None)
