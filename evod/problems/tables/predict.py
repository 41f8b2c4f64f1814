"""A model's answers for new rows, and its score on them."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from evod.core.arrays import Array, Floats
from evod.core.errors import InputError
from evod.core.names import distinct
from evod.networks.description import Metric
from evod.networks.model import Answers, Model
from evod.networks.preprocessing import LabelType, Target
from evod.problems.tables import features, new_rows, novelty, targets
from evod.problems.tables.reading.columns import take
from evod.problems.tables.reading.overrides import Overrides
from evod.problems.tables.reading.raw import Text
from evod.problems.tables.reading.sources import Source

if TYPE_CHECKING:
    from evod.problems.tables.scores import Score

log = logging.getLogger(__name__)

CHUNK = 2**16
"""Rows that are encoded at once."""

_TYPES: dict[LabelType, Callable[[str], Any]] = {
    "text": str,
    "integer": int,
    "number": float,
    "boolean": lambda label: label.lower() == "true",
}


@dataclass(frozen=True, eq=False)
class Predictions:
    target: Target
    answers: Answers
    outside: Array
    """For each row, whether it has an unknown category or a number far out of the known range."""
    notes: Sequence[str] = ()
    kept: dict[str, Text] = field(default_factory=dict)

    @property
    def labels(self) -> tuple[Any, ...]:
        """Of the classes, in their own type; or of a task's outputs."""
        return tuple(map(_TYPES[self.target.label_type], self.target.labels))

    @cached_property
    def prediction(self) -> Array:
        """A label or a quantity for each row; for one of the papers' tasks, `[row, output]`."""
        if self.probabilities is None:
            return self.answers.values
        kind = object if self.target.label_type == "text" else None
        return np.asarray(np.array(self.labels, kind)[self.answers.values])

    @property
    def probabilities(self) -> Floats | None:
        """`[row, class]`."""
        return self.answers.probabilities

    def columns(self) -> dict[str, Array]:
        """As a table: the columns that were kept, then `prediction`."""
        cells = self.cells()
        return {
            name: np.array(c.values, object)[c.codes] if isinstance(c, Text) else c
            for name, c in cells.items()
        }

    def cells(self, mark: bool = False) -> dict[str, Text | Array]:
        """The same, with text as it is written. With `mark`, a last column is `outside`."""
        values, labels = self.answers.values, self.target.labels
        own: dict[str, Text | Array] = {"prediction": values.ravel()}
        if self.probabilities is not None:
            names = (f"probability of {label}" for label in labels)
            own = {"prediction": Text(list(labels), values)}
            own |= zip(names, self.probabilities.T, strict=True)
        elif len(labels) > 1:
            bits = [" ".join(row) for row in np.where(values > 0.5, "1", "0").tolist()]
            own = {"prediction": Text.of(bits)}
            own |= zip(labels, values.T, strict=True)
        if mark:
            own["outside"] = self.outside.astype(np.int8)
        return dict(zip(distinct(self.kept, own), self.kept.values(), strict=True)) | own


def predict(
    model: Model, source: Source, given: Overrides | None = None, keep: Sequence[str] = ()
) -> Predictions:
    model = model.pruned()
    preprocessing = model.preprocessing
    rows = new_rows.read(source, preprocessing, given or Overrides(), keep)
    parts = []
    for start in range(0, rows.count, CHUNK):
        part = slice(start, min(start + CHUNK, rows.count))
        columns = {name: take(column, part) for name, column in rows.columns.items()}
        parts.append(
            model.answers(features.encode(preprocessing.features, columns, part.stop - start))
        )
    values, shares = zip(*parts, strict=True)
    answers = Answers(np.concatenate(values), None if shares[0] is None else np.concatenate(shares))
    outside, notes = _warn(model, rows)
    return Predictions(preprocessing.target, answers, outside, notes, rows.kept)


def score(model: Model, source: Source, given: Overrides | None = None) -> "Score":
    from evod.problems.tables.scores import measure

    model = model.pruned()
    preprocessing, target = model.preprocessing, model.preprocessing.target
    if target.kind == "patterns":
        raise InputError("Only a table's model has a score. For its outputs, use `evod predict`.")
    rows, truth, groups = new_rows.read_answered(source, preprocessing, given or Overrides())
    _warn(model, rows)
    metric: Metric | None = preprocessing.description.metric if target.labels else "R²"
    if metric is None:  # The model does not say, so these rows do.
        is_even = targets.repeats(np.unique(truth, return_inverse=True)[1]) is None
        metric = "accuracy" if is_even else "balanced accuracy"
    inputs = features.encode(preprocessing.features, rows.columns, rows.count)
    return measure(model, inputs, targets.encode(target, truth), groups, metric)


def _warn(model: Model, rows: new_rows.NewRows) -> novelty.Novelty:
    outside, notes = novelty.find(model.preprocessing, rows.columns, rows.count)
    for note in (notes := [*rows.notes, *notes]):
        log.warning("%s", note)
    return novelty.Novelty(outside, notes)
