"""The papers' encodings as genomes. The function is given a `Network`: wiring, without weights."""

from copy import copy
from random import Random
from typing import Any, ClassVar, Self

import numpy as np

from evod.core.encoding import Genetic
from evod.core.errors import InputError
from evod.core.settings import SearchSettings
from evod.core.validation import check
from evod.encodings import ENCODINGS
from evod.encodings.base import NetworkEncoding
from evod.networks.network import Network
from evod.networks.settings import LearningSettings
from evod.networks.task import Task
from evod.problems.functions.genome import FullGenome


class NetworkGenome(FullGenome):
    """`network` are keys of the section of that name, such as `hidden=4` or `forbid=[...]`."""

    encoding_name: ClassVar[str]
    reads = ("search.mutation",)

    def __init__(self, inputs: int, outputs: int, **network: Any) -> None:
        if not all(isinstance(n, int) and 0 < n <= 1000 for n in (inputs, outputs)):
            raise InputError("A network has 1 to 1,000 inputs, and as many outputs.")
        self._arguments = {"inputs": inputs, "outputs": outputs, **network}
        self._mutation = SearchSettings().mutation
        self._encoding: NetworkEncoding | None = None
        reads = {*self.encoding.reads, *self.encoding.breeding_reads} - {*Genetic.breeding_reads}
        if idle := network.keys() - {key.partition(".")[2] for key in reads}:
            raise InputError(f"{min(idle)}: no effect on a {type(self).__name__}. Take it out.")

    @property
    def encoding(self) -> Any:
        if self._encoding is None:
            network, search = dict(self._arguments), {"mutation": self._mutation}
            names = [
                tuple(f"{prefix}{n + 1}" for n in range(network.pop(side)))
                for prefix, side in (("x", "inputs"), ("y", "outputs"))
            ]
            if "crossover_by" in network:
                search["crossover_by"] = network.pop("crossover_by")
            x, y = (np.empty((0, len(side)), np.float32) for side in names)
            settings = check(LearningSettings, {"network": network, "search": search})
            self._encoding = ENCODINGS[self.encoding_name](
                settings, Task("patterns", x, y, names[0], names[1])
            )
        return self._encoding

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_encoding": None}

    def tuned(self, search: SearchSettings) -> Self:
        tuned = copy(self)
        tuned._mutation = search.mutation
        return tuned

    def random_genotype(self, rng: Random) -> Any:
        return self.encoding.random_genotype(rng, 0)

    def crossover(self, a: str, b: str, rng: Random) -> Any:
        return self.encoding.cross(a, b, rng)[0]

    def mutate(self, genotype: str, rng: Random) -> Any:
        return self.encoding.mutate(genotype, rng)

    def develop(self, genotype: str) -> Network:
        network: Network = self.encoding.develop(genotype)
        return network

    def checked(self, genotype: Any) -> Any:
        return self.encoding.parse(genotype)

    def size(self, genotype: str) -> int:
        return self.develop(genotype).connections

    def description(self) -> dict[str, Any]:
        return {"type": self.encoding_name, **self._arguments}

    def write(self, genotype: str) -> str:
        return genotype

    def read(self, text: str) -> str:
        return text


class Matrix(NetworkGenome):
    """The connectivity matrix of Miller, Todd and Hegde (1989)."""

    encoding_name = "matrix"


class Modular(NetworkGenome):
    """Modules and the links between them, after Boers et al. (1995)."""

    encoding_name = "modular"


class LSystem(NetworkGenome):
    """A recipe that is rewritten into modules."""

    encoding_name = "lsystem"
