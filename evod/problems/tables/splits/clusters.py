"""Finding groups that no column names, as rows that lie in many tight clusters."""

from collections.abc import Mapping

import numpy as np

from evod.core.arrays import Doubles, Floats, Integers
from evod.problems.tables.reading.columns import Values
from evod.problems.tables.splits.evidence import Evidence, numbered, ranks, share_between

SAMPLE, NEIGHBOURS = 3000, 3
FEWEST_COLUMNS = 3
"""On a line or a plane, even random points fall apart into clusters."""
FEWEST_CLUSTERS = 10
STEPS = 140
"""To a standard deviation. Distances in whole steps are exact, however they are summed."""


def find(columns: Mapping[str, Values], evidence: Evidence) -> Integers | None:
    """Each row's cluster, if rows and their nearest neighbours form islands that tell the target.

    Classes form islands too, so there must be several to a class.
    """
    rows = len(evidence.rows)
    names = [n for n, v in evidence.numbers.items() if len(np.unique(v)) > min(rows / 4, 200)]
    if len(names) < FEWEST_COLUMNS:
        return None
    sample = np.sort(np.random.default_rng(0).permutation(rows)[:SAMPLE])
    sample = sample[np.unique(evidence.matrix(names)[sample], axis=0, return_index=True)[1]]
    points = _in_steps(evidence.matrix(names)[sample])
    islands = _islands(_nearest(points, points, NEIGHBOURS + 1))
    sizes = np.bincount(islands)
    fewest = max(FEWEST_CLUSTERS, 3 * (evidence.classes.max() + 1))
    if len(sizes) < fewest or 2 * sizes.max() > len(sample):
        return None
    if share_between(islands, evidence.residuals()[sample]).max() < 0.1:
        return None
    everywhere = _in_steps(np.array([ranks(np.asarray(columns[name])) for name in names]).T)
    nearest = _nearest(everywhere, everywhere[evidence.rows[sample]], 1)
    return numbered(islands[nearest[:, 0]])


def _in_steps(points: Doubles) -> Floats:
    return np.rint(np.clip(points, -2, 2) * STEPS).astype(np.float32)


def _nearest(points: Floats, among: Floats, count: int) -> Integers:
    """`[point, rank]`."""
    found, squares = np.empty((len(points), count), np.intp), (among * among).sum(axis=1) / 2
    for start in range(0, len(points), 256):
        distances = squares - points[start : start + 256] @ among.T
        for rank in range(count):
            found[start : start + 256, rank] = nearest = distances.argmin(axis=1)
            distances[np.arange(len(distances)), nearest] = np.inf
    return found


def _islands(neighbours: Integers) -> Integers:
    """The connected components of that graph."""
    labels = np.arange(len(neighbours))
    while True:
        lowest = labels[neighbours].min(axis=1)
        merged = np.minimum(labels, lowest)
        np.minimum.at(merged, neighbours, lowest[:, None])
        if (merged[merged] == labels).all():
            return numbered(labels)
        labels = merged[merged]
