"""A network whose wiring and weights both evolve, as in Whitley's own use of GENITOR.

    {"x1>y1": 0.8, "b>y1": -0.2, "x2>h417": 1.3, "h417>y1": 0.5}

`x` is an input, `y` an output and `b` the bias. A hidden unit's number is drawn when it first
appears, and only later units can read it. Relatives so share their names for links, which is all
that crossover needs to line them up.
"""

import math
import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from random import Random
from typing import Any

from evod.core.errors import InputError
from evod.problems.functions.genome import FullGenome

Links = dict[str, float]

NUMBERS = 10_000
"""Hidden units are numbered below this."""

SPLIT_LINK, ADD_UNIT, ADD_LINK, DROP_LINK = 0.03, 0.03, 0.1, 0.05
"""The chance of each in a mutation."""

STEPS = 1.0, 0.5, 0.25, 0.1, 0.03
"""A mutation moves weights by about one of these shares of their typical size. So a search soon
finds the scale that its inputs call for."""

MOST_WEIGHT = 30.0

_LINK = re.compile(r"(b|[xh][1-9]\d*)>([hy][1-9]\d*)")


@lru_cache(maxsize=2**14)
def _place(name: str) -> tuple[int, int]:
    """In the order of the forward pass."""
    return "bxhy".index(name[0]), int(name[1:] or 0)


def _ends(link: str) -> list[str]:
    return link.split(">")


@lru_cache(maxsize=2**14)
def _turn(link: str) -> list[tuple[int, int]]:
    """In the order of the forward pass."""
    return [_place(end) for end in reversed(_ends(link))]


def _hidden(links: Links) -> list[str]:
    ends = {end for link in links if "h" in link for end in _ends(link) if end[0] == "h"}
    return sorted(ends, key=_place)


def _typical(values: Collection[float], least: float) -> float:
    """Their root mean square, but always more than `least`."""
    return math.sqrt(math.fsum([v * v for v in values]) / max(len(values), 1) + least * least)


class ControllerNetwork:
    """Call it with a value for each input. It gives a list of outputs between -1 and 1."""

    def __init__(self, inputs: int, outputs: int, links: Links) -> None:
        self.inputs, self.outputs, self.links = inputs, outputs, links
        units = [*_hidden(links), *(f"y{n + 1}" for n in range(outputs))]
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


class Controller(FullGenome):
    """It starts with each input linked to each output, and gains tanh units as they help."""

    curiosity, memory = 3.0, 512
    """A controller's fitness is mostly plateaus, so it takes bolder guesses, and more of them."""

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
        self.axes = [False] * (1 + inputs) * outputs

    def random_genotype(self, rng: Random) -> Links:
        pairs = ((source, unit) for unit in self._outputs for source in self._sources[1:])
        return _tidy({f"{source}>{unit}": rng.gauss(0, 1) for source, unit in pairs})

    def crossover(self, a: Links, b: Links, rng: Random) -> Links:
        """The wiring of `a`, with the weights that both have moved along the line through them."""
        share = 2 * rng.random() - 0.75
        return _rounded({link: w + share * (b.get(link, w) - w) for link, w in a.items()})

    def mutate(self, genotype: Links, rng: Random) -> Links:
        step = rng.choice(STEPS) * _typical(genotype.values(), least=0.1)
        chance = rng.choice((1.0, 2 / (len(genotype) + 1)))
        links = {
            link: weight + rng.gauss(0, step) if rng.random() < chance else weight
            for link, weight in genotype.items()
        }
        if links and rng.random() < DROP_LINK:
            del links[min(rng.choices(list(links), k=3), key=lambda link: abs(links[link]))]
        if links and rng.random() < SPLIT_LINK:
            self._split(links, rng)
        if rng.random() < ADD_UNIT:
            self._add_unit(links, step, rng)
        if not links or rng.random() < ADD_LINK:
            hidden = _hidden(links)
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

    def _add_unit(self, links: Links, step: float, rng: Random) -> None:
        """A bent function of a few inputs, which splitting links would take many steps to make."""
        new = f"h{rng.randrange(1, NUMBERS)}"
        for source in "b", *rng.choices(self._sources, k=3):
            links[f"{source}>{new}"] = rng.gauss(0, 2)
        links[f"{new}>{rng.choice(self._outputs)}"] = rng.gauss(0, step)

    def coordinates(self, genotype: Links) -> list[float]:
        """The gain from each source to each output, with tanh taken for a straight line.

        Large gains saturate, so that only their direction counts.
        """
        gains: dict[str, dict[str, float]] = {unit: {} for unit in self._outputs}
        for link, weight in genotype.items():
            source, unit = _ends(link)
            into = gains.setdefault(unit, {})
            for origin, gain in gains.get(source, {source: 1.0}).items():
                into[origin] = into.get(origin, 0.0) + weight * gain
        point = [gains[unit].get(source, 0.0) for unit in self._outputs for source in self._sources]
        length = 4 * _typical(point, least=1.0)
        return [gain / length for gain in point]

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
    for link in sorted(links, key=_turn, reverse=True):
        source, unit = _ends(link)
        if unit[0] == "y" or unit in heard:
            heard.add(source)
            kept.append(link)
    return _rounded({link: links[link] for link in reversed(kept)})


def _rounded(links: Links) -> Links:
    return {k: round(min(max(w, -MOST_WEIGHT), MOST_WEIGHT), 5) + 0.0 for k, w in links.items()}
