"""Fill the lanes. A trial's replicates train in cohorts of up to sixteen, and small cohorts of
different networks can share the lanes of one *overlay*, which has all of their connections.

In an overlay, a connection that a lane's own network lacks is held at 0. That adds nothing to any
sum, so a replicate's bits do not depend on its neighbours.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from evod.core.arrays import Integers
from evod.core.trial import Trial, derive_seed
from evod.networks.network import Network, Unit
from evod.training.circuit import NO_BOUNDS, Span, assemble, randomise
from evod.training.kernel import Circuit
from evod.training.lanes import EVERY_LANE, WIDTH


class Cohort(NamedTuple):
    network: Network
    seed: int
    size: int


def cohorts(trial: Trial, network: Network) -> list[Cohort]:
    return [
        Cohort(network, derive_seed(trial.seed, first), min(WIDTH, trial.replicates - first))
        for first in range(0, trial.replicates, WIDTH)
    ]


def start(groups: Sequence[Sequence[Cohort]]) -> tuple[Circuit, list[Span]]:
    """A circuit with random first weights, and a span for each group: a cohort, or an overlay.

    The cohorts of an overlay lie side by side from lane 0. Their units must be logistic, and their
    weights free.
    """
    overlays = [_overlay([cohort.network for cohort in group]) for group in groups]
    circuit, spans = assemble([network for network, _ in overlays])
    if any(places for _, places in overlays):
        circuit = circuit._replace(present=np.full(len(circuit.source), EVERY_LANE, np.uint16))
    for group, (_, places), (mine, _) in zip(groups, overlays, spans, strict=True):
        weight, present, lane = circuit.weight[mine], circuit.present[mine], 0
        if not places:
            randomise(weight, circuit.bounds[mine], np.uint64(group[0].seed))
            continue
        present[:] = 0
        for cohort, place in zip(group, places, strict=True):
            alone = np.empty((len(place), WIDTH), np.float32)
            randomise(alone, NO_BOUNDS, np.uint64(cohort.seed))
            weight[place, lane : lane + cohort.size] = alone[:, : cohort.size]
            present[place] |= (2**cohort.size - 1) << lane
            lane += cohort.size
    return circuit, spans


def _overlay(networks: list[Network]) -> tuple[Network, list[Integers]]:
    """A network with all their connections and, if there are several, where each one's lie."""
    if len(networks) == 1:
        return networks[0], []
    inputs, outputs, _ = networks[0]
    hidden = max(network.hidden for network in networks)
    cells = [_cells(network, hidden) for network in networks]
    matrix = np.zeros((hidden + outputs, 1 + inputs + hidden + outputs), bool)
    matrix.flat[np.concatenate(cells)] = True
    units = tuple([Unit(tuple((row.nonzero()[0] - 1).tolist())) for row in matrix])
    place_of = matrix.cumsum() - 1
    return Network(inputs, outputs, units), [place_of[mine] for mine in cells]


@lru_cache(maxsize=256)
def _cells(network: Network, hidden: int) -> Integers:
    """Its connections as cells of a `[unit, source]` matrix that has room for `hidden` units."""
    first_output, gap = network.inputs + network.hidden, hidden - network.hidden
    width = 1 + network.inputs + hidden + network.outputs
    numbers = [n + gap * (n >= first_output) for n in range(first_output + network.outputs)] + [-1]
    cells = [(numbers[to] - network.inputs) * width + 1 + numbers[s] for s, to in network.links()]
    return np.array(cells, np.intp)
