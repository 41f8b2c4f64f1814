"""A modular architecture (Boers et al. 1995): blocks of units, and forward links between blocks."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from evod.core.encoding import Genetic
from evod.core.errors import InputError
from evod.encodings.base import NetworkEncoding
from evod.encodings.forbidden import forbidden
from evod.networks.network import BIAS, Network, Unit
from evod.networks.settings import LearningSettings
from evod.networks.task import Task

MOST_UNITS = 256
"""In one module, however it got them."""


class Block(NamedTuple):
    """A group of inputs (`i`), a hidden module (`h`) or a group of outputs (`o`).

    Blocks sort in that order, which is the order of the forward pass.
    """

    layer: int
    number: int

    def __str__(self) -> str:
        return f"{'iho'[self.layer]}{self.number}"


INPUT, HIDDEN, OUTPUT = range(3)


class Architecture(NamedTuple):
    sizes: dict[Block, int]
    """Every block that has units."""
    links: frozenset[tuple[Block, Block]]
    """Each unit of the first block feeds each unit of the second. Every unit has a bias."""

    def blocks(self, layer: int) -> list[Block]:
        return sorted(block for block in self.sizes if block.layer == layer)

    def sources(self, block: Block) -> list[Block]:
        return sorted(a for a, b in self.links if b == block and a in self.sizes)

    def module_sizes(self) -> tuple[int, ...]:
        """Of modules 1, 2, ... up to the last that exists; 0 for one that does not."""
        last = max((block.number for block in self.blocks(HIDDEN)), default=0)
        return tuple(self.sizes.get(Block(HIDDEN, number), 0) for number in range(1, last + 1))

    def resized(self, module_sizes: Sequence[int]) -> "Architecture":
        modules = {Block(HIDDEN, n): size for n, size in enumerate(module_sizes, 1) if size}
        return self._replace(sizes=self.sizes | modules)

    def units(self) -> dict[Block, range]:
        """The numbers of each block's units, less the modules that cannot reach an output."""
        needed = {*self.blocks(INPUT), *self.blocks(OUTPUT)}
        for block in sorted(self.sizes, reverse=True):
            if block in needed:
                needed.update(self.sources(block))
        units, start = {}, 0
        for block in sorted(needed):
            units[block] = range(start, start + self.sizes[block])
            start += self.sizes[block]
        return units

    def network(self, task: Task) -> Network:
        numbers = self.units()
        units: list[Unit] = []
        for block in numbers:
            if block.layer != INPUT:
                sources = (BIAS, *(n for source in self.sources(block) for n in numbers[source]))
                hidden = block.layer == HIDDEN
                activation = task.hidden_activation if hidden else task.output_activation
                units += [Unit(sources, activation)] * self.sizes[block]
        return Network(len(task.input_names), len(task.output_names), tuple(units))


class Architectural(NetworkEncoding, Genetic):
    """An encoding that develops into an `Architecture`, so that its modules can grow."""

    reads: tuple[str, ...] = tuple(
        f"network.{key}" for key in ("modules", "input_groups", "output_groups", "forbid")
    )

    def __init__(self, settings: LearningSettings, task: Task) -> None:
        super().__init__(settings, task)
        output_groups = settings.network.output_groups or task.output_groups
        self.groups = {
            **_groups(INPUT, settings.network.input_groups, len(task.input_names)),
            **_groups(OUTPUT, output_groups, len(task.output_names)),
        }
        layers = {"inputs": [INPUT], "hidden": [HIDDEN], "outputs": [OUTPUT]}
        self._forbidden = forbidden(settings.network.forbid, layers)

    @abstractmethod
    def _architecture(self, genotype: str) -> Architecture: ...

    def architecture(self, genotype: str) -> Architecture:
        sizes, links = self._architecture(genotype)
        allowed = ((a, b) for a, b in links if (a.layer, b.layer) not in self._forbidden)
        return Architecture(sizes, frozenset(allowed))

    def _develop(self, genotype: str) -> Network:
        return self.architecture(genotype).network(self.task)


def _groups(layer: int, sizes: Sequence[int], units: int) -> dict[Block, int]:
    if sizes and sum(sizes) != units:
        side = "input" if layer == INPUT else "output"
        raise InputError(
            f"network.{side}_groups: they add up to {sum(sizes)}, but there are {units} {side}s."
        )
    return {Block(layer, number): size for number, size in enumerate(sizes or [units], 1)}
