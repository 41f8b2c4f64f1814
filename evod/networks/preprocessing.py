"""How a table's raw values become a network's inputs, and its outputs become answers."""

from dataclasses import dataclass
from typing import Literal

from evod.networks.task import Kind

CLIP = 6.0
"""Standardised inputs are held within this many deviations, so that no outlier swamps a unit."""


@dataclass(frozen=True)
class Feature:
    """One input of a network, made from one column.

    - number: `(value - center) / scale`, clipped to +-`CLIP`; 0 if the value is missing.
      With a `knee`, the value is first squashed: for `u = (value - origin) / knee`, it becomes
      `sign(u) * ((1 + |u|) ** (1/8) - 1)`.
    - date: the same, of the days since 1970-01-01.
    - category: 1 if the value is `level`, else 0, as for a missing or unseen value. Text is
      compared with its outer spaces trimmed and its ASCII letters in lower case. Where that
      confuses no two of a column's categories, they are matched `by_value`: 02 as 2, true as 1.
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


@dataclass(frozen=True)
class Target:
    """The meaning of a network's outputs.

    - patterns: the outputs as they are, named by `labels`.
    - binary: one logistic output, the probability of `labels[1]`.
    - multiclass: one softmax output for each of `labels`.
    - regression: one linear output; the answer is `output * scale + center`.
    """

    column: str
    kind: Kind
    labels: tuple[str, ...] = ()
    """As they are written in the training file."""
    center: float = 0.0
    scale: float = 1.0


@dataclass(frozen=True)
class Preprocessing:
    features: tuple[Feature, ...]
    """One for each input of the network, in order."""
    target: Target
    columns: tuple[str, ...] = ()
    """If the training table had no header, all of its columns, by whose places a model reads."""
