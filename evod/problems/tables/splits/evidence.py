"""A sample of a table as numbers, in which to look for rows that resemble each other."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evod.core.arrays import Array, Doubles, Integers
from evod.problems.tables.reading.columns import Categories, Values, take

RUNS, RUN_ROWS = 100, 200
"""A large table is sampled in so many runs of neighbouring rows."""
MOST_COLUMNS, MOST_LEVELS = 32, 6
SURE = 4.5
"""Standard errors, beyond which chance is ruled out even after many columns have been tried."""


@dataclass
class Evidence:
    rows: Integers
    """Those of the table that are in the sample."""
    columns: Mapping[str, Values]
    """The sample of the inputs."""
    answers: Doubles
    are_classes: bool

    @classmethod
    def of(
        cls, columns: Mapping[str, Values], answers: Doubles, are_classes: bool, rows: Integers
    ) -> "Evidence":
        """From these `rows`. Mere copies of a row should not be among them."""
        if len(rows) > RUNS * RUN_ROWS:
            starts = np.linspace(0, len(rows) - RUN_ROWS, RUNS).astype(np.intp)
            rows = rows[(starts[:, None] + np.arange(RUN_ROWS)).ravel()]
        sample = {name: take(values, rows) for name, values in columns.items()}
        return cls(rows, sample, answers[rows], are_classes)

    @cached_property
    def classes(self) -> Integers:
        """For a quantity, all rows are of one."""
        return numbered(self.answers) if self.are_classes else np.zeros(len(self.rows), np.intp)

    @cached_property
    def numbers(self) -> dict[str, Doubles]:
        """Numeric columns from all over the table, as standardised ranks."""
        found = [(n, v) for n, v in self.columns.items() if not isinstance(v, Categories)]
        return {name: ranks(values) for name, values in found[:: len(found) // MOST_COLUMNS + 1]}

    @cached_property
    def targets(self) -> Doubles:
        """`[row, output]`, centred: the commonest classes' indicators, or a quantity's ranks."""
        targets = _indicators(self.classes) if self.are_classes else ranks(self.answers)[:, None]
        return np.asarray(targets - targets.mean(axis=0))

    def matrix(self, names: Collection[str]) -> Doubles:
        """`[row, column]`."""
        return np.array([self.numbers[n] for n in names]).reshape(len(names), len(self.rows)).T

    def residuals(self, without: Collection[str] = ()) -> Doubles:
        """What a simple model of the other columns leaves of the target, `[row, output]`."""
        names, terms, products = self._terms
        kept = np.array([name not in without for name in names], bool)
        ridge = products[np.ix_(kept, kept)] + np.eye(kept.sum())
        weights = np.zeros((len(names), self.targets.shape[1]))
        weights[kept] = np.linalg.solve(ridge, (terms.T @ self.targets)[kept])
        return np.asarray(self.targets - terms @ weights)

    @cached_property
    def _terms(self) -> tuple[list[str], Doubles, Doubles]:
        """A parabola for each number and a step for each common category, by column."""
        parts = [(name, np.c_[values, values * values]) for name, values in self.numbers.items()]
        texts = [(n, v) for n, v in self.columns.items() if isinstance(v, Categories)]
        parts += [(name, _indicators(values.codes + 1)) for name, values in texts[:MOST_COLUMNS]]
        terms = np.hstack([np.empty((len(self.rows), 0)), *(part for _, part in parts)])
        terms -= terms.mean(axis=0)
        return [name for name, part in parts for _ in part.T], terms, terms.T @ terms


def numbered(values: Array) -> Integers:
    """Each value's place among the distinct ones."""
    return np.unique(values, return_inverse=True)[1]


def is_sorted(values: Array, blocks: Integers | None = None, share: float = 0.98) -> bool:
    """Whether nearly all its changes go one way, at least within `blocks` of rows."""
    steps = np.diff(values)
    if blocks is not None:
        steps = steps[np.diff(blocks) == 0]
    up, down = int((steps > 0).sum()), int((steps < 0).sum())
    return max(up, down) >= max(share * (up + down), 1)


def ranks(values: Doubles) -> Doubles:
    """Standardised. Equal values share theirs, and a missing one is in the middle."""
    present = ~np.isnan(values)
    _, place, counts = np.unique(values[present], return_inverse=True, return_counts=True)
    found = np.zeros(len(values))
    found[present] = (counts.cumsum() - counts / 2)[place] - present.sum() / 2
    return found / (found.std() or 1.0)


def means(groups: Integers, series: Doubles) -> Doubles:
    """`[group, column]`, for groups that are numbered without gaps."""
    sizes = np.bincount(groups)
    sums = np.array([np.bincount(groups, column) for column in series.T])
    return sums.reshape(-1, len(sizes)).T / sizes[:, None]


def within(groups: Integers, series: Doubles) -> Doubles:
    """Less each group's mean, standardised, and held within 3 so that no few rows decide."""
    rest = series - means(groups, series)[groups]
    spread = rest.std(axis=0)
    return np.asarray(np.clip(rest / np.where(spread > 1e-9, spread, np.inf), -3, 3))


def share_between(groups: Integers, series: Doubles) -> Doubles:
    """For each column, the share of its variance that lies between groups. 0 if chance may do."""
    rows, count = len(groups), int(groups.max()) + 1
    if not 1 < count < rows:
        return np.zeros(series.shape[1])
    total = series.var(axis=0) * rows + 1e-9
    inside = ((series - means(groups, series)[groups]) ** 2).sum(axis=0) + 1e-9
    ratio = np.maximum(total - inside, 0) / (count - 1) / (inside / (rows - count))
    # Paulson's normal approximation to the F distribution.
    a, b, root = 2 / 9 / (count - 1), 2 / 9 / (rows - count), np.cbrt(ratio)
    is_sure = ((1 - b) * root - (1 - a)) / np.sqrt(b * root * root + a) > SURE
    return np.where(is_sure, 1 - inside / (rows - count) / (total / (rows - 1)), 0)


def _indicators(codes: Integers) -> Doubles:
    counts = np.bincount(codes)
    commonest = np.argsort(-counts, stable=True)[: min(MOST_LEVELS, np.count_nonzero(counts))]
    return np.asarray(codes[:, None] == commonest, np.float64)
