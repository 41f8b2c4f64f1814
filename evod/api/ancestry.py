"""An individual's ancestors, and what each birth changed."""

from typing import TypedDict

from sqlalchemy import Connection

from evod.core.trial import Individual
from evod.encodings import Encoding
from evod.networks.text import difference
from evod.store import individuals


class Ancestor(TypedDict):
    individual: int
    depth: int
    """The fewest births that lead from it to the individual asked about."""
    parents: list[int]
    operator: str
    genotype: str
    connections: int
    tsse: float | None
    gain: float | None
    """How much lower its TSSE is than its better parent's."""
    change: str
    """How its network differs from that parent's."""


def ancestry(
    connection: Connection,
    experiment: int,
    encoding: Encoding,
    first: Individual,
    depth: int | None,
) -> list[Ancestor]:
    known, depths = {first.id: first}, {first.id: 0}
    generation, distance = [first], 0
    while generation and (depth is None or distance <= depth):
        distance += 1
        parents = {parent for child in generation for parent in child.parents} - known.keys()
        found = individuals.by_id(connection, experiment, parents)
        known |= found
        depths |= dict.fromkeys(found, distance)
        generation = list(found.values())
    listed = sorted((d, -id_) for id_, d in depths.items() if depth is None or d <= depth)
    return [_row(known[-negated], d, known, encoding) for d, negated in listed]


def _row(
    child: Individual, depth: int, known: dict[int, Individual], encoding: Encoding
) -> Ancestor:
    gain, change = None, ""
    if child.parents:
        parents = [known[id_] for id_ in child.parents]
        parent = min(parents, key=lambda p: (p.mean is None, p.mean or 0.0))
        if parent.mean is not None and child.mean is not None:
            gain = parent.mean - child.mean
        before, after = encoding.develop(parent.genotype), encoding.develop(child.genotype)
        change = difference(before, after, encoding.task.input_names, encoding.task.output_names)
    return Ancestor(
        individual=child.id,
        depth=depth,
        parents=list(child.parents),
        operator=child.operator,
        genotype=child.genotype,
        connections=child.connections,
        tsse=child.mean,
        gain=gain,
        change=change,
    )
