"""The patterns that a network is trained on."""

from dataclasses import dataclass
from typing import Literal

from evod.core.arrays import Floats, Integers
from evod.networks.network import Activation

Kind = Literal["patterns", "binary", "multiclass", "regression"]

_OUTPUT_ACTIVATIONS: dict[Kind, Activation] = {"multiclass": "softmax", "regression": "linear"}

FOLDS = 16
"""A table's rows are dealt into this many folds, one for each SIMD lane."""


@dataclass(frozen=True, eq=False)
class Task:
    """Inputs and targets, `[row, unit]` and C-contiguous, as the network sees them.

    The targets of `kind` "patterns" (the papers' tasks) are zeros and ones. A table has one
    column of zeros and ones (binary), one such column for each class (multiclass), or one
    standardised column (regression). A table's sealed rows are not here.
    """

    kind: Kind
    inputs: Floats
    targets: Floats
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    output_groups: tuple[int, ...] = ()
    """The sizes of the outputs' natural groups; empty if they are one group."""
    folds: Integers | None = None
    """For a table, each row's fold: stratified, with identical rows in one fold."""
    repeats: Integers | None = None
    """For a table with rare classes, how often an epoch presents each row."""
    groups: Integers | None = None
    """For a table whose rows are tied together, each row's group or stretch, numbered from 0.
    A fold holds whole groups. With fewer groups than `FOLDS`, some folds are empty."""
    input_columns: tuple[str, ...] = ()
    """For a table, the column that each input is made from."""

    @property
    def is_table(self) -> bool:
        return self.kind != "patterns"

    @property
    def hidden_activation(self) -> Activation:
        """For encodings whose genotypes do not say."""
        return "tanh" if self.is_table else "logistic"

    @property
    def output_activation(self) -> Activation:
        return _OUTPUT_ACTIVATIONS.get(self.kind, "logistic")

    @property
    def chance(self) -> float:
        """The TSSE of always answering 0.5, from which the 1989 paper measures fitness."""
        return self.targets.size / 4
