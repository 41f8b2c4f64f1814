"""Genotypes as something to draw and to compare: a network's wiring, or named genes."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from evod.core.arrays import Floats
from evod.core.problem import BaseProblem
from evod.encodings.base import NetworkEncoding
from evod.encodings.matrix import Matrix
from evod.networks.network import BIAS, Network, Unit
from evod.problems.functions.controller import Controller
from evod.problems.functions.encoding import GenomeEncoding
from evod.problems.functions.networks import NetworkGenome

LINK = object()


class Wiring(NamedTuple):
    network: Network
    input_names: Sequence[str]
    output_names: Sequence[str]
    weights: Floats | None = None


def _network_encoding(problem: BaseProblem) -> NetworkEncoding | None:
    encoding = problem.encoding
    if isinstance(encoding, GenomeEncoding) and isinstance(encoding.genome, NetworkGenome):
        encoding = encoding.genome.encoding
    return encoding if isinstance(encoding, NetworkEncoding) else None


def wiring(problem: BaseProblem, genotype: str) -> Wiring | None:
    """The network that it stands for, if it does. Only a controller's genotype holds weights."""
    if encoding := _network_encoding(problem):
        task = encoding.task
        return Wiring(encoding.develop(genotype), task.input_names, task.output_names)
    if isinstance(genome := getattr(problem.encoding, "genome", None), Controller):
        return _controller(genome, genome.read(genotype))
    return None


def _controller(genome: Controller, links: dict[str, float]) -> Wiring:
    inputs = [f"x{n + 1}" for n in range(genome.inputs)]
    outputs = [f"y{n + 1}" for n in range(genome.outputs)]
    named = {end for link in links for end in link.split(">") if end[0] == "h"}
    units = [*sorted(named, key=lambda name: int(name[1:])), *outputs]
    number = {name: n for n, name in enumerate([*inputs, *units])} | {"b": BIAS}
    incoming: dict[str, dict[int, float]] = {unit: {} for unit in units}
    for link, weight in links.items():
        source, unit = link.split(">")
        incoming[unit][number[source]] = weight
    built = tuple(Unit(tuple(sorted(sources)), "tanh") for sources in incoming.values())
    weights = [weight for sources in incoming.values() for _, weight in sorted(sources.items())]
    network = Network(genome.inputs, genome.outputs, built)
    return Wiring(network, inputs, outputs, np.array(weights, np.float32))


def genes(problem: BaseProblem, genotype: str) -> dict[str, Any]:
    """Its values by name. A network's are its connections, each with the value `LINK`."""
    if encoding := _network_encoding(problem):
        return dict.fromkeys(_links(encoding, genotype), LINK)
    assert isinstance(problem.encoding, GenomeEncoding)
    value = problem.encoding.genome.read(genotype)
    if isinstance(problem.encoding.genome, Controller):
        return {_signed_link(link, weight): LINK for link, weight in value.items()}
    if isinstance(value, list):
        return {f"[{n}]": item for n, item in enumerate(value)}
    return value if isinstance(value, dict) else {"genome": value}


def _signed_link(link: str, weight: float) -> str:
    """Of a controller. Its hidden units have no fixed places, so they count as one."""
    ends = [{"h": "hidden", "b": "bias"}.get(end[0], end) for end in link.split(">")]
    return f"{' → '.join(ends)}, {'negative' if weight < 0 else 'positive'}"


def _links(encoding: NetworkEncoding, genotype: str) -> list[str]:
    """Only a matrix gives each unit a fixed place. Elsewhere, like units count as one."""
    network, task = encoding.develop(genotype), encoding.task
    names = network.names(task.input_names, task.output_names)
    if not isinstance(encoding, Matrix):
        if not task.is_table:  # Modules connect the papers' numbered units en bloc.
            names = [re.sub(r"\d+$", "", name) for name in names]
        names[network.inputs : network.inputs + network.hidden] = ["hidden"] * network.hidden
    pairs = {(names[source], names[destination]) for source, destination in network.links()}
    return [f"{source} → {destination}" for source, destination in pairs]
