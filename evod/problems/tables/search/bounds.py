"""The user's limits on a network: its connections, the columns that it reads, and its bytes."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evod.core.arrays import Doubles, Integers
from evod.networks.chip_size import flash_bytes
from evod.networks.preprocessing import Preprocessing
from evod.problems.tables.search.graphs import fan_out, to_network
from evod.training.minibatch import Graph


@dataclass(frozen=True, eq=False)
class Bounds:
    column_of: Integers
    """For each input, the number of its column."""
    connections: int | None = None
    columns: int | None = None
    bytes: int | None = None
    preprocessing: Preprocessing | None = None
    """Needed for `bytes` alone."""

    def size(self, graph: Graph, wanted: int) -> int:
        """The size to prune to, which is below the graph's own if that takes too many bytes."""
        wanted = min(wanted, self.connections or wanted)
        if self.bytes and self.preprocessing:
            taken = flash_bytes(to_network(graph), self.preprocessing)
            if taken > self.bytes:
                wanted = min(wanted, graph.size * self.bytes // taken)
        return wanted

    def allowed(self, graph: Graph, rng: Generator) -> Integers:
        """The inputs that new links may read. Now and then a new column may oust an old one."""
        read = self._read(graph)
        if self.columns is None or len(read) < self.columns:
            return np.arange(graph.inputs)
        guests = rng.choice(self.column_of, rng.integers(3))
        return np.flatnonzero(np.isin(self.column_of, np.append(read, guests)))

    def excess(self, graph: Graph) -> int:
        """How many columns too many it reads."""
        return max(len(self._read(graph)) - self.columns, 0) if self.columns else 0

    def weakest(self, graph: Graph, worth: Doubles) -> Integers:
        """The slots of some of the columns that must go, given what each slot is worth."""
        read = self._read(graph)
        totals = np.bincount(self.column_of, worth[1 : graph.first_unit])[read]
        count = min(self.excess(graph), 1 + len(read) // 4)
        return 1 + np.flatnonzero(
            np.isin(self.column_of, read[totals.argsort(stable=True)[:count]])
        )

    def _read(self, graph: Graph) -> Integers:
        return np.unique(self.column_of[fan_out(graph)[1 : graph.first_unit] > 0])
