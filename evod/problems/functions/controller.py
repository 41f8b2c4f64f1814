"""A network whose wiring and weights both evolve, as in Whitley's own use of GENITOR.

    {"x1>y1": 0.8, "b>y1": -0.2, "x2>h417": 1.3, "h417>y1": 0.5}

`x` is an input, `y` an output and `b` the bias. A hidden unit's number is drawn when it first
appears, and only later units can read it. Relatives so share their names for links, which is all
that crossover needs to line them up.
"""

import math
import re
from collections.abc import Sequence
from random import Random
from typing import Any

from evod.core.errors import InputError
from evod.problems.functions.genome import Genome

Links = dict[str, float]

NUMBERS = 10_000
"""Hidden units are numbered below this."""

ADD_UNIT, ADD_LINK, DROP_LINK = 0.03, 0.1, 0.05
"""The chance of each in a mutation."""

STEPS = 2.0, 1.0, 0.5, 0.2, 0.05
"""A mutation moves weights by about one of these."""

MOST_WEIGHT = 30.0

_LINK = re.compile(r"(b|[xh][1-9]\d*)>([hy][1-9]\d*)")


def _place(name: str) -> tuple[int, int]:
    """In the order of the forward pass."""
    return "bxhy".index(name[0]), int(name[1:] or 0)


def _ends(link: str) -> list[str]:
    return link.split(">")


class ControllerNetwork:
    """Call it with a value for each input. It gives a list of outputs between -1 and 1."""

    def __init__(self, inputs: int, outputs: int, links: Links) -> None:
        self.inputs, self.outputs, self.links = inputs, outputs, links
        hidden = sorted({end for link in links for end in _ends(link) if end[0] == "h"}, key=_place)
        units = [*hidden, *(f"y{n + 1}" for n in range(outputs))]
        slots = {
            name: n for n, name in enumerate([*(f"x{n + 1}" for n in range(inputs)), "b", *units])
        }
        incoming: dict[str, list[tuple[int, float]]] = {unit: [] for unit in units}
        for link, weight in links.items():
            source, unit = _ends(link)
            incoming[unit].append((slots[source], weight))
        self._units = list(incoming.values())

    def __repr__(self) -> str:
        return f"<ControllerNetwork {self.links}>"

    def __call__(self, inputs: Sequence[float]) -> list[float]:
        if len(inputs) != self.inputs:
            raise ValueError(f"The controller has {self.inputs} inputs, not {len(inputs)}.")
        values = [*inputs, 1.0]
        for sources in self._units:
            net = 0.0
            for slot, weight in sources:
                net += weight * values[slot]
            values.append(math.tanh(net))
        return values[-self.outputs :]


class Controller(Genome):
    """It starts with each input linked to each output, and gains tanh units as they help."""

    def __init__(self, inputs: int, outputs: int) -> None:
        if (
            not all(isinstance(n, int) and n > 0 for n in (inputs, outputs))
            or inputs * outputs > 10**5
        ):
            raise InputError(
                "A Controller has 1 input and output or more, and 100,000 links at most."
            )
        self.inputs, self.outputs = inputs, outputs
        self._sources = ["b", *(f"x{n + 1}" for n in range(inputs))]
        self._outputs = [f"y{n + 1}" for n in range(outputs)]

    def random_genotype(self, rng: Random) -> Links:
        pairs = ((source, unit) for unit in self._outputs for source in self._sources[1:])
        return _tidy({f"{source}>{unit}": rng.gauss(0, 1) for source, unit in pairs})

    def crossover(self, a: Links, b: Links, rng: Random) -> Links:
        """The wiring of `a`, with the weights that both have moved along the line through them."""
        share = 2 * rng.random() - 0.75
        return _tidy({link: w + share * (b.get(link, w) - w) for link, w in a.items()})

    def mutate(self, genotype: Links, rng: Random) -> Links:
        step, chance = rng.choice(STEPS), rng.choice((1.0, 2 / (len(genotype) + 1)))
        links = {
            link: weight + rng.gauss(0, step) if rng.random() < chance else weight
            for link, weight in genotype.items()
        }
        if links and rng.random() < DROP_LINK:
            del links[min(rng.choices(list(links), k=3), key=lambda link: abs(links[link]))]
        if links and rng.random() < ADD_UNIT:
            self._split(links, rng)
        if not links or rng.random() < ADD_LINK:
            hidden = sorted({e for link in links for e in _ends(link) if e[0] == "h"}, key=_place)
            unit = rng.choice([*hidden, *self._outputs])
            source = rng.choice([s for s in (*self._sources, *hidden) if _place(s) < _place(unit)])
            links.setdefault(f"{source}>{unit}", rng.gauss(0, step))
        return _tidy(links)

    def _split(self, links: Links, rng: Random) -> None:
        """Put a unit on a link, which at first changes little, as in NEAT."""
        source, unit = _ends(link := rng.choice(list(links)))
        after = _place(source)[1] if source[0] == "h" else 0
        if numbers := range(after + 1, _place(unit)[1] if unit[0] == "h" else NUMBERS):
            new = f"h{rng.choice(numbers)}"
            links[f"{source}>{new}"], links[f"{new}>{unit}"] = 1.0, links.pop(link)

    def develop(self, genotype: Links) -> ControllerNetwork:
        return ControllerNetwork(self.inputs, self.outputs, genotype)

    def size(self, genotype: Links) -> int:
        return len(genotype)

    def checked(self, genotype: Any) -> Links:
        if not isinstance(genotype, dict):
            raise InputError(f'A controller reads like {{"x1>y1": 0.5}}, unlike {genotype!r}.')
        for link, weight in genotype.items():
            ends = _ends(link) if _LINK.fullmatch(link) else ["y1", "b"]
            is_known = all(e[0] == "h" or e in self._sources or e in self._outputs for e in ends)
            if not (
                is_known and _place(ends[0]) < _place(ends[1]) and isinstance(weight, int | float)
            ):
                raise InputError(f"This controller cannot have the link {link!r}: {weight!r}.")
        return _tidy(genotype)

    def description(self) -> dict[str, Any]:
        return {"type": "Controller", "inputs": self.inputs, "outputs": self.outputs}


def _tidy(links: Links) -> Links:
    """In one order, rounded, and without the units that nothing reads."""
    heard: set[str] = set()
    kept = []
    for link in sorted(links, key=lambda link: [*map(_place, _ends(link))][::-1], reverse=True):
        source, unit = _ends(link)
        if unit[0] == "y" or unit in heard:
            heard.add(source)
            kept.append(link)
    return {k: round(min(max(links[k], -MOST_WEIGHT), MOST_WEIGHT), 5) + 0.0 for k in kept[::-1]}
