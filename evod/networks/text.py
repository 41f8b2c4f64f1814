"""Networks, and the differences between them, in words."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

from evod.networks.network import BIAS, Bounds, Network, Unit

LISTED = 4
"""More changed connections than this are counted instead."""


def network_lines(
    network: Network, names: Sequence[str], weights: Sequence[float] | None = None
) -> list[str]:
    """An equation for each unit. Without weights, like units and runs of sources are joined."""
    numbered = list(enumerate(network.units, network.inputs))
    if weights is not None:
        remaining = iter(weights)
        return [
            f"{names[n]} = {unit.activation}({_sum(unit, names, remaining)})"
            for n, unit in numbered
        ]
    first_output, lines = network.inputs + network.hidden, []
    for (unit, _), alike in groupby(numbered, lambda pair: (pair[1], pair[0] < first_output)):
        left = ", ".join(_runs([n for n, _ in alike], names, network))
        if unit.bounds:
            sources = [names[s] + _limit(b) for s, b in zip(unit.sources, unit.bounds, strict=True)]
        else:
            sources = _runs(unit.sources, names, network)
        lines.append(f"{left} = {unit.activation}({', '.join(sources)})")
    return lines


def _sum(unit: Unit, names: Sequence[str], weights: Iterator[float]) -> str:
    terms = [
        f"{'-' if weight < 0 else '+'} {abs(weight):.3g}{'' if s == BIAS else f' * {names[s]}'}"
        for s, weight in zip(unit.sources, weights, strict=False)
    ]
    text = " ".join(terms).removeprefix("+ ") or "0"
    return f"-{text[2:]}" if text.startswith("- ") else text


def _runs(numbers: Sequence[int], names: Sequence[str], network: Network) -> list[str]:
    """Names, with more than five neighbours in a layer as `first..last`."""

    def run_of(pair: tuple[int, int]) -> tuple[int, bool, bool, bool]:
        position, n = pair
        return n - position, n == BIAS, n < network.inputs, n < network.inputs + network.hidden

    parts = []
    for _, pairs in groupby(enumerate(numbers), run_of):
        run = [names[n] for _, n in pairs]
        parts += [f"{run[0]}..{run[-1]}"] if len(run) > 5 else run
    return parts


def _limit(bounds: Bounds) -> str:
    low, high = bounds
    if low == high:
        return f" [fixed at {low:g}]"
    return " [positive]" if low > -math.inf else " [negative]" if high < math.inf else ""


def difference(
    before: Network, after: Network, inputs: Sequence[str], outputs: Sequence[str]
) -> str:
    if before == after:
        return "same network"
    if units := after.hidden - before.hidden:  # Units are numbered anew, so links do not compare.
        connections = after.connections - before.connections
        return f"{_signed(units, 'unit')}, {_signed(connections, 'connection')}"
    old, new, names = set(before.links()), set(after.links()), after.names(inputs, outputs)
    if len(old ^ new) > LISTED:
        return f"+{len(new - old)} -{len(old - new)} connections"
    changes = [
        f"{sign}{names[source]}>{names[destination]}"
        for sign, links in (("+", new - old), ("-", old - new))
        for source, destination in sorted(links)
    ]
    return " ".join(changes) or "same links, other limits or activations"


def _signed(count: int, noun: str) -> str:
    return f"{count:+} {noun}{'' if abs(count) == 1 else 's'}"
