"""Finding groups that no column names, as rows that lie in many tight clusters."""

from collections.abc import Mapping

import numpy as np

from evod.core.arrays import Doubles, Floats, Integers
from evod.problems.tables.reading.columns import Values
from evod.problems.tables.splits.evidence import Evidence, means, numbered, ranks, share_between

SAMPLE, NEIGHBOURS = 3000, 5
FEWEST_COLUMNS = 3
"""On a line or a plane, even random points fall apart into clusters."""
FEWEST_CLUSTERS = 10
BRIDGE = 0.05
"""The share of its rows' links by which a cluster is one with another."""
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
    neighbours = _nearest(points, points, NEIGHBOURS + 1)
    islands, leaving = _islands(neighbours, BRIDGE)
    sizes = np.bincount(islands)
    fewest = max(FEWEST_CLUSTERS, 3 * (evidence.classes.max() + 1))

    def are_enough(sizes: Integers) -> bool:
        return bool(len(sizes) >= fewest and 2 * sizes.max() <= len(sample))

    if not are_enough(sizes):
        return None
    # Where the target is a function of the inputs, however intricate, adjacent islands err alike.
    errors = evidence.residuals()[sample]
    centers, levels = _in_steps(means(islands, points / STEPS)), means(islands, errors)
    steps = levels - levels[_nearest(centers, centers, 2)[:, 1]]
    own_share = (sizes @ steps**2).sum() / 2 / (errors**2).sum()
    # The more the islands touch, the more of the errors must be their own.
    if own_share < np.clip(8 * leaving, 0.15, 0.45) or not share_between(islands, errors).any():
        return None
    # A group in two parts would leak, while two groups in one do no harm.
    wider = _islands(neighbours, BRIDGE / 5)[0]
    islands = wider if are_enough(np.bincount(wider)) else islands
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


def _islands(neighbours: Integers, bridge: float) -> tuple[Integers, float]:
    """Each point's cluster, and the share of the links to `neighbours` that leave a cluster.

    Each point joins its nearest, and then each cluster the one that it has the most links with.
    """
    own = np.repeat(np.arange(len(neighbours)), neighbours.shape[1] - 1)
    links = np.c_[np.r_[own, neighbours[:, 1:].ravel()], np.r_[neighbours[:, 1:].ravel(), own]]
    islands = _joined(neighbours[:, 1])
    while True:
        count, ends = islands.max() + 1, islands[links]
        between = np.bincount(ends[:, 0] * count + ends[:, 1], minlength=count**2).reshape(
            count, -1
        )
        totals = between.sum(axis=1)
        np.fill_diagonal(between, 0)
        joins = between.max(axis=1) > bridge * totals
        if not joins.any():
            return islands, float(between.sum() / totals.sum())
        islands = _joined(np.where(joins, between.argmax(axis=1), np.arange(count)))[islands]


def _joined(partners: Integers) -> Integers:
    """The connected components, where each node has one edge."""
    labels = np.arange(len(partners))
    while True:
        merged = np.minimum(labels, labels[partners])
        np.minimum.at(merged, partners, labels)
        if (merged == labels).all():
            return numbered(labels)
        labels = merged[merged]
