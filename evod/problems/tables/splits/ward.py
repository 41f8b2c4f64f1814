"""Clustering points into as many round clusters as fit them best."""

import numpy as np

from evod.core.arrays import Doubles, Integers
from evod.problems.tables.splits.evidence import means, numbered

STEPS = 32
"""To a unit. Distances in whole steps are exact, however a processor sums them."""
LEAST_GAIN = 0.3
"""In log-likelihood for each point, over a single cluster."""


def cluster(points: Doubles) -> tuple[Integers, Doubles]:
    """Each point's cluster, and the matrix that turns and scales points so that those are round.

    It starts from each point and its nearest, merges by Ward's method, and tidies by Lloyd's.
    """
    shape = np.eye(points.shape[1])
    for _ in range(3):
        shaped = points @ shape
        clusters = _joined(nearest(shaped, shaped, 2)[:, 1])
        shape = _rounding(points, clusters)
    # Until they are tidied, clusters fit badly, and their number is let off lightly.
    for price in 0.8, 1.0:
        shaped = in_steps(points @ shape) / STEPS
        clusters = _merged(shaped, clusters, price)
        for _ in range(3):
            clusters = numbered(nearest(shaped, means(clusters, shaped))[:, 0])
        shape = _rounding(points, clusters)
    return clusters, shape


def in_steps(points: Doubles) -> Doubles:
    return np.asarray(np.rint(points * STEPS))


def nearest(points: Doubles, among: Doubles, count: int = 1) -> Integers:
    """`[point, rank]`."""
    points, among = in_steps(points), in_steps(among)
    # One product then gives half the squared distance, less what is the same for all.
    among = np.c_[-among, (among * among).sum(axis=1) / 2].T
    points, found = np.c_[points, np.ones(len(points))], np.empty((len(points), count), np.intp)
    for start in range(0, len(points), 64):
        distances = points[start : start + 64] @ among
        for rank in range(count):
            found[start : start + 64, rank] = best = distances.argmin(axis=1)
            distances[np.arange(len(distances)), best] = np.inf
    return found


def _rounding(points: Doubles, clusters: Integers) -> Doubles:
    rest = points - means(clusters, points)[clusters]
    spread = rest.T @ rest / len(rest)
    spread += np.eye(len(spread)) * (0.02 * np.trace(spread) / len(spread) + 1e-6)
    return np.linalg.inv(np.linalg.cholesky(spread)).T


def _joined(partners: Integers) -> Integers:
    """The connected components, where each node has one edge."""
    labels = np.arange(len(partners))
    while True:
        merged = np.minimum(labels, labels[partners])
        np.minimum.at(merged, partners, labels)
        if (merged == labels).all():
            return numbered(labels)
        labels = merged[merged]


def _merged(points: Doubles, clusters: Integers, price: float) -> Integers:
    """As they are at the step of Ward's merging at which they are likeliest."""
    centers, sizes = means(clusters, points), np.bincount(clusters).astype(float)
    inside = float(((points - centers[clusters]) ** 2).sum())
    total, every = float(points.var(axis=0).sum()), np.arange(len(sizes))
    steps = in_steps(centers)
    squares = (steps * steps).sum(axis=1)
    costs = (squares[:, None] + squares - 2 * steps @ steps.T) / STEPS**2
    costs /= 1 / sizes[:, None] + 1 / sizes
    np.fill_diagonal(costs, np.inf)
    partners, labels, is_left = costs.argmin(axis=1), every, np.ones(len(sizes), bool)
    history = [(_likelihood(sizes, inside, total, points.shape[1], price), labels)]
    for _ in every[1:]:
        kept = costs[every, partners].argmin()
        gone = partners[kept]
        cost, own, other = costs[kept, gone], sizes[kept], sizes[gone]
        # Lance and Williams' update.
        row = (sizes + own) * costs[kept] + (sizes + other) * costs[gone] - sizes * cost
        costs[kept] = costs[:, kept] = row / (sizes + own + other)
        costs[gone] = costs[:, gone] = np.inf
        sizes[kept], is_left[gone], inside = own + other, False, inside + cost
        labels = np.where(labels == gone, kept, labels)
        stale = is_left & ((partners == kept) | (partners == gone))
        partners[stale] = costs[stale].argmin(axis=1)
        history.append((_likelihood(sizes[is_left], inside, total, points.shape[1], price), labels))
    best, likeliest = max(history, key=lambda step: step[0])
    return numbered(likeliest if best > history[-1][0] + LEAST_GAIN else labels)[clusters]


def _likelihood(sizes: Doubles, inside: float, total: float, columns: int, price: float) -> float:
    """Its logarithm for each point, if centres and points about them are drawn from normal laws.

    `inside` is the sum of squares within the clusters, and `total` the variance of all points.
    """
    count = sizes.sum()
    variance = inside / (count - len(sizes)) + 1e-9
    membership = (sizes * np.log(sizes / count)).sum() / count
    centers = np.log1p(sizes * max(total / variance - 1, 0)).sum() / count
    return float(price * membership - columns / 2 * (np.log(variance) + centers))
