"""The connectivity constraint matrix of Miller, Todd and Hegde (1989).

Row i says what unit i may receive from each of the N units and, last, from the bias. The genotype
is the N rows in a line. An entry is `0` (absent), `1` (learnable), `+` or `-` (learnable within
that sign), or a fixed weight in brackets, such as `[0.5]`. Entries into an input, or from a unit
that is not earlier, are carried along and ignored. So are those of forbidden links.
"""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from random import Random

from evod.core.encoding import Genetic, mutated_genes
from evod.core.errors import InputError
from evod.encodings.base import NetworkEncoding
from evod.encodings.forbidden import forbidden
from evod.networks.network import BIAS, Bounds, Network, Unit
from evod.networks.settings import LearningSettings
from evod.networks.task import Task

_SYMBOLS = {"absent": "0", "learnable": "1", "positive": "+", "negative": "-"}
_BOUNDS = {"1": (-math.inf, math.inf), "+": (0.0, math.inf), "-": (-math.inf, 0.0)}
_ENTRY = re.compile(r"[01+-]|\[[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?\]")


def _entries(genotype: str) -> Sequence[str]:
    return tuple(_ENTRY.findall(genotype)) if "[" in genotype else genotype


def _bounds(entry: str) -> Bounds:
    return _BOUNDS.get(entry) or (float(entry[1:-1]), float(entry[1:-1]))


class Matrix(NetworkEncoding, Genetic):
    reads = "network.hidden", "network.constraints", "network.forbid"
    breeding_reads = *Genetic.breeding_reads, "search.crossover_by"

    def __init__(self, settings: LearningSettings, task: Task) -> None:
        super().__init__(settings, task)
        self._inputs = len(task.input_names)
        self._first_output = self._inputs + settings.network.hidden
        self._rows = self._first_output + len(task.output_names)
        self._columns = self._rows + 1
        self._alleles = [
            _SYMBOLS[constraint] if isinstance(constraint, str) else f"[{constraint!r}]"
            for constraint in settings.network.constraints
        ]
        self._unit = lru_cache(maxsize=4096)(self._read_row)
        hidden = [f"h{number + 1}" for number in range(settings.network.hidden)]
        names = enumerate(["bias", *task.input_names, *hidden, *task.output_names], BIAS)
        ends = {name: range(number, number + 1) for number, name in names} | {
            "inputs": range(self._inputs),
            "hidden": range(self._inputs, self._first_output),
            "outputs": range(self._first_output, self._rows),
        }
        self._forbidden = forbidden(settings.network.forbid, ends)

    def random_genotype(self, rng: Random, number: int) -> str:
        return "".join(rng.choices(self._alleles, k=self._rows * self._columns))

    def parse(self, written: object) -> str:
        """Its rows may be set apart."""
        return super().parse("".join(written.split()) if isinstance(written, str) else written)

    def mutate(self, genotype: str, rng: Random) -> str:
        entries = list(_entries(genotype))
        for gene in mutated_genes(len(entries), self.search.mutation, rng):
            entries[gene] = rng.choice(self._alleles)
        return "".join(entries)

    def cross(self, a: str, b: str, rng: Random) -> tuple[str, str]:
        ours, theirs = _entries(a), _entries(b)
        first, second = list(ours), list(theirs)
        for part in self._region(rng):
            first[part], second[part] = theirs[part], ours[part]
        return "".join(first), "".join(second)

    def _region(self, rng: Random) -> list[slice]:
        width = self._columns

        def row(unit: int, start: int = 0, stop: int = width) -> slice:
            return slice(unit * width + start, unit * width + stop)

        match self.settings.search.crossover_by:
            case "row":  # One unit's receptive field.
                return [row(rng.randrange(self._rows))]
            case "rows":  # Each unit's, from either parent.
                return [row(unit) for unit in range(self._rows) if rng.random() < 0.5]
            case "column":  # One unit's fan-out.
                return [slice(rng.randrange(width), None, width)]
            case "cross":  # Both, of one unit.
                unit = rng.randrange(self._rows)
                return [row(unit), slice(unit, None, width)]
            case "block":
                top, bottom = sorted(rng.sample(range(self._rows + 1), 2))
                left, right = sorted(rng.sample(range(width + 1), 2))
                return [row(unit, left, right) for unit in range(top, bottom)]

    def _develop(self, genotype: str) -> Network:
        if genotype.strip("01") and (stray := _ENTRY.sub("", genotype)):
            raise InputError(
                f"The genotype holds {stray[0]!r}. An entry is 0, 1, +, - or a weight like [0.5]."
            )
        entries, width = _entries(genotype), self._columns
        if len(entries) != self._rows * width:
            raise InputError(
                f"The genotype has {len(entries)} entries, but {self._rows} units need "
                f"{self._rows} x {width} = {self._rows * width}. "
                "The setting network.hidden changes the number of units."
            )
        units = [
            self._unit(number, entries[number * width : (number + 1) * width])
            for number in range(self._inputs, self._rows)
        ]
        return Network(self._inputs, self._rows - self._first_output, tuple(units)).trimmed()

    def _read_row(self, number: int, row: Sequence[str]) -> Unit:
        hidden = number < self._first_output
        activation = self.task.hidden_activation if hidden else self.task.output_activation
        earlier = self._first_output if activation == "softmax" else number
        present = (source for source in range(BIAS, earlier) if row[source] != "0")
        sources = tuple(source for source in present if (source, number) not in self._forbidden)
        free = all(row[source] == "1" for source in sources)
        return Unit(sources, activation, () if free else tuple(_bounds(row[s]) for s in sources))
