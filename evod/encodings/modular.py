"""A blueprint of modules, such as `h1=15(i1) h2=6(i1) o1(h1) o2(h2)`.

Each term is a hidden module with its size, or a group of outputs, followed by the blocks that feed
it: groups of inputs, and earlier modules.
"""

import re
from collections.abc import Sequence
from random import Random

from evod.core.encoding import mutated_genes
from evod.core.errors import InputError
from evod.encodings.architecture import (
    HIDDEN,
    INPUT,
    MOST_UNITS,
    OUTPUT,
    Architectural,
    Architecture,
    Block,
)
from evod.networks.settings import LearningSettings
from evod.networks.task import Task

_NUMBER = r"[1-9]\d{0,2}"
_SOURCE = rf"[ih]{_NUMBER}"
_TERM = re.compile(rf"(?:h({_NUMBER})=({_NUMBER})|o({_NUMBER}))\(((?:{_SOURCE}(?:,{_SOURCE})*)?)\)")
_EXAMPLE = "A modular genotype reads like 'h1=15(i1) h2=6(i1) o1(h1) o2(h2)'."


def _write(architecture: Architecture) -> str:
    return " ".join(
        f"{block}{f'={size}' if block.layer == HIDDEN else ''}"
        f"({','.join(map(str, architecture.sources(block)))})"
        for block, size in sorted(architecture.sizes.items())
        if block.layer != INPUT
    )


class Modular(Architectural):
    reads = *Architectural.reads, "network.module_size"

    def __init__(self, settings: LearningSettings, task: Task) -> None:
        super().__init__(settings, task)
        self.merges_twins = settings.search.inheritance != "lamarckian"
        self._modules = [Block(HIDDEN, n + 1) for n in range(settings.network.modules)]
        blocks = sorted([*self.groups, *self._modules])
        self._receivers = [block for block in blocks if block.layer != INPUT]
        self._links = [
            (a, b) for b in self._receivers for a in blocks if a < b and a.layer < OUTPUT
        ]

    def _architecture(self, genotype: str) -> Architecture:
        sizes, links, seen = dict(self.groups), set(), set()
        for term in genotype.replace(", ", ",").split() or [""]:
            if not (match := _TERM.fullmatch(term)):
                raise InputError(f"Cannot read {term!r} in the genotype. {_EXAMPLE}")
            module, size, group, sources = match.groups()
            block = Block(HIDDEN, int(module)) if module else Block(OUTPUT, int(group))
            if module:
                sizes[block] = int(size)
            if block in seen or block not in sizes:
                raise InputError(
                    f"The genotype names {block} twice, or the task has no such group."
                )
            if sizes[block] > MOST_UNITS and module:
                raise InputError(
                    f"A module has at most {MOST_UNITS} units, and {block} has {size}."
                )
            seen.add(block)
            for name in filter(None, sources.split(",")):
                source = Block("ih".index(name[0]), int(name[1:]))
                if source not in sizes or source >= block:
                    raise InputError(f"In {term!r}, {name} is no input group or earlier module.")
                links.add((source, block))
        return Architecture(sizes, frozenset(links))

    def write_back(self, genotype: str, module_sizes: Sequence[int]) -> str:
        """The genotype of what `genotype` grew into."""
        return _write(self.architecture(genotype).resized(module_sizes))

    def random_genotype(self, rng: Random, number: int) -> str:
        sizes = [rng.randint(0, self.settings.network.module_size) for _ in self._modules]
        links = frozenset(link for link in self._links if rng.random() < 0.5)
        return _write(Architecture(self.groups, links).resized(sizes))

    def cross(self, a: str, b: str, rng: Random) -> tuple[str, str]:
        """Swap one block, with its size and all of its links."""
        block = rng.choice(self._receivers)

        def graft(host: Architecture, donor: Architecture) -> str:
            sizes = {key: size for key, size in host.sizes.items() if key != block}
            sizes |= {key: size for key, size in donor.sizes.items() if key == block}
            links = {link for link in host.links if block not in link}
            links |= {link for link in donor.links if block in link}
            return _write(Architecture(sizes, frozenset(links)))

        first, second = self.architecture(a), self.architecture(b)
        return graft(first, second), graft(second, first)

    def mutate(self, genotype: str, rng: Random) -> str:
        """Links are drawn again. Modules gain or lose units, and may so vanish or appear."""
        architecture = self.architecture(genotype)
        sizes, links = dict(architecture.sizes), set(architecture.links)
        for gene in mutated_genes(len(self._links), self.search.mutation, rng):
            (links.add if rng.random() < 0.5 else links.discard)(self._links[gene])
        for gene in mutated_genes(len(self._modules), self.search.mutation, rng):
            module = self._modules[gene]
            if module not in sizes:
                sizes[module] = rng.randint(1, self.settings.network.module_size)
                possible = [link for link in self._links if all(end in sizes for end in link)]
                links.add(rng.choice([link for link in possible if link[1] == module]))
                links.add(rng.choice([link for link in possible if link[0] == module]))
            elif (size := sizes.pop(module) + rng.choice((-3, -2, -1, 1, 2, 3))) > 0:
                sizes[module] = min(size, MOST_UNITS)
        return _write(Architecture(sizes, frozenset(links)))
