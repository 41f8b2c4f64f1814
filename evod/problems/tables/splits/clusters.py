"""Finding groups that no column names, as clusters of rows that each have a level of their own."""

from collections.abc import Mapping

import numpy as np

from evod.core.arrays import Doubles, Integers
from evod.problems.tables.reading.columns import Values
from evod.problems.tables.splits import ward
from evod.problems.tables.splits.evidence import Evidence, means, numbered, ranks, share_between

SAMPLE, NEIGHBOURS = 2000, 5
FEWEST_COLUMNS = 3
"""On a line or a plane, even random points fall apart into clusters."""
FEWEST_CLUSTERS = 10
TOUCHING = 0.1
"""The share of rows' neighbours that lie in other clusters, below which clusters stand apart."""
UNEVEN = 0.2
"""How far the logarithms of the clusters' variances may differ, beyond chance, if they touch."""
OWN = 0.1
"""The least share of the target's variance that lies in the clusters' own levels."""
RELATED = 0.4
"""The correlation at which errors count as alike: of adjacent clusters, or of adjacent rows."""


def find(columns: Mapping[str, Values], evidence: Evidence) -> Integers | None:
    """Each row's cluster, if the clusters are like groups.

    Classes form clusters too, so there must be several to a class.
    """
    rows = len(evidence.rows)
    names = [n for n, v in evidence.numbers.items() if len(np.unique(v)) > min(rows / 4, 200)]
    if len(names) < FEWEST_COLUMNS:
        return None
    sample = np.random.default_rng(0).permutation(rows)[:SAMPLE]
    everywhere = np.array([_evened(np.asarray(columns[name])) for name in names]).T
    points, first = np.unique(everywhere[evidence.rows[sample]], axis=0, return_index=True)
    clusters, shape = ward.cluster(points)
    sizes, points = np.bincount(clusters), points @ shape
    if len(sizes) < max(FEWEST_CLUSTERS, 3 * (evidence.classes.max() + 1)):
        return None
    neighbours = ward.nearest(points, points, NEIGHBOURS + 1)[:, 1:]
    stand_apart = np.mean(clusters[neighbours] != clusters[:, None]) < TOUCHING
    if 2 * sizes.max() > len(points) or not (stand_apart or _are_even(points, clusters)):
        return None
    if not _have_own_levels(points, clusters, evidence.targets[sample[first]], neighbours[:, 0]):
        return None
    return numbered(ward.nearest(everywhere @ shape, means(clusters, points))[:, 0])


def _evened(values: Doubles) -> Doubles:
    """Standardised or, if a few values lie far out, as ranks."""
    standard = np.nan_to_num((values - np.nanmean(values)) / np.nanstd(values))
    return ranks(values) if (np.square(standard) ** 2).mean() > 6 else standard


def _are_even(points: Doubles, clusters: Integers) -> bool:
    """Groups scatter alike about their centres, unlike the pieces of one cloud, which thins out."""
    if len(points) < 300:  # Too few to tell.
        return False
    squares = ((points - means(clusters, points)[clusters]) ** 2).sum(axis=1)
    free = np.bincount(clusters) - 1
    sums, free = np.bincount(clusters, squares)[free > 0], free[free > 0]
    logs = np.log(sums / free / (sums.sum() / free.sum()) + 1e-3)
    return bool(np.average(logs**2 - 2 / points.shape[1] / free, weights=free) < UNEVEN**2)


def _have_own_levels(
    points: Doubles, clusters: Integers, targets: Doubles, neighbour: Integers
) -> bool:
    """Whether the target jumps from cluster to cluster, in a way that the others do not foretell.

    Where it is a function of the inputs, however intricate, adjacent clusters err alike, or else
    adjacent rows within a cluster do.
    """
    sizes, centers = np.bincount(clusters), means(clusters, points)
    terms = np.c_[points, points * points]
    terms, targets = terms / terms.std(axis=0), targets - targets.mean(axis=0)
    # Slopes are learnt within the clusters, or the model would learn a few of them by heart.
    local = terms - means(clusters, terms)[clusters]
    slopes = np.linalg.solve(local.T @ local + 5 * np.eye(len(local.T)), local.T @ targets)
    errors = targets - terms @ slopes
    rest = errors - means(clusters, errors)[clusters]
    levels = _unforeseen(centers / points.std(axis=0), sizes, means(clusters, errors))
    spread = (sizes @ levels**2).sum()
    own = spread - len(sizes) * (rest**2).sum() / (len(points) - len(sizes))
    around = levels[ward.nearest(centers, centers, 4)[:, 1:]].mean(axis=1)
    return bool(
        own > OWN * (targets**2).sum()
        and share_between(clusters, errors).any()
        and (sizes @ (levels * around)).sum()
        < RELATED * np.sqrt(spread * (sizes @ around**2).sum())
        and (rest * rest[neighbour]).sum() < RELATED * own
    )


def _unforeseen(centers: Doubles, sizes: Integers, levels: Doubles) -> Doubles:
    """What is left of each cluster's level by the best ridge regression on the other clusters."""
    terms = np.c_[centers - centers.mean(axis=0), np.ones(len(centers))]
    weighted, found = terms.T * sizes / sizes.mean(), []
    for penalty in 1e6, 100, 10, 3, 1, 0.1:
        ridge = np.diag([*[penalty * centers.shape[1]] * centers.shape[1], 0])
        hat = terms @ np.linalg.solve(weighted @ terms + ridge, weighted)
        found.append((levels - hat @ levels) / (1 - hat.diagonal())[:, None])
    return np.asarray(min(found, key=lambda errors: (sizes @ errors**2).sum()))
