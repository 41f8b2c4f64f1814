"""An individual's ancestors, and what each birth changed."""

from typing import NotRequired, TypedDict, cast

from sqlalchemy import Connection

from evod.core.problem import BaseProblem
from evod.core.trial import Individual
from evod.store import individuals


class Ancestor(TypedDict):
    individual: int
    depth: int
    """The fewest births that lead from it to the individual asked about."""
    parents: list[int]
    operator: str
    genotype: str
    fitness: float | None
    gain: float | None
    """How much better the mean of its evaluations is than its better parent's."""
    change: str
    """How it differs from that parent."""
    connections: NotRequired[int]
    tsse: NotRequired[float | None]


def ancestry(
    connection: Connection,
    experiment: int,
    problem: BaseProblem,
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
    return [_row(known[-negated], d, known, problem) for d, negated in listed]


def _row(
    child: Individual, depth: int, known: dict[int, Individual], problem: BaseProblem
) -> Ancestor:
    gain, change = None, ""
    if child.parents:
        parents = [known[id_] for id_ in child.parents]
        parent = min(parents, key=lambda p: (p.mean is None, problem.sign * (p.mean or 0.0)))
        if parent.mean is not None and child.mean is not None:
            gain = problem.sign * parent.mean - problem.sign * child.mean
        change = problem.difference(parent.genotype, child.genotype)
    row = {
        "individual": child.id,
        "depth": depth,
        "parents": list(child.parents),
        "operator": child.operator,
        "genotype": child.genotype,
        "fitness": problem.fitness(child),
        "gain": gain,
        "change": change,
    }
    return cast(Ancestor, row | problem.measures(child, child.mean))
