"""Train a network of the user's own design, with no database."""

from pathlib import Path
from typing import Any, TypedDict

from evod.core.trial import Individual, Trial, derive_seed
from evod.core.validation import merge
from evod.core.wording import figure, indented
from evod.problems.network import measured
from evod.problems.patterns.own import Patterns
from evod.problems.patterns.problem import PatternProblem, growth_lines
from evod.problems.patterns.settings import PatternSettings


class Evaluation(TypedDict):
    tsse: list[float | None]
    """One for each replicate; None where training diverged."""
    mean: float | None
    standard_error: float | None
    diverged: int
    connections: int
    network: list[str]
    growth: list[dict[str, Any]]


def evaluate(
    task: str | Patterns,
    genotype: str,
    *,
    replicates: int = 64,
    grow: bool = False,
    **settings: Any,
) -> Evaluation:
    """Train `genotype` on one of the papers' tasks, or on `Patterns`.

    Its notation tells its encoding. With `grow`, its modules gain units during training, the same
    in all replicates. `settings` are an
    experiment's, such as `seed=2` or `training={"epochs": 500}`.
    """
    is_recipe = any(letter in genotype for letter in "ABCD")
    name = "modular" if "(" in genotype else "lsystem" if is_recipe else "matrix"
    implied = {
        "task": task if isinstance(task, str) else None,
        "network": {"encoding": name},
        "training": {"replicates": replicates},
        "search": {"inheritance": "baldwinian" if grow else "none"},
    }
    resolved = PatternSettings.resolve(merge(implied, settings))
    problem = PatternProblem.pose(resolved, {} if resolved.task else {"patterns": task}, Path())
    genotype = problem.encoding.parse(genotype)
    trial = Trial(0, 0, genotype, derive_seed(resolved.seed, "evaluate"), problem.replicates)
    (result,) = problem.evaluator()().evaluate([trial])
    tried = Individual(0, genotype, problem.encoding.size(genotype), "founder", (), 0)
    tried.record(result)
    return Evaluation(
        tsse=result.values,
        mean=tried.mean,
        standard_error=problem.estimate(tried).standard_error,
        diverged=tried.diverged,
        connections=tried.size,
        network=problem.describe(tried)["network"],
        growth=[{"step": n, **step._asdict()} for n, step in enumerate(result.growth)],
    )


def evaluation_lines(found: Evaluation) -> list[str]:
    finite = sorted(tsse for tsse in found["tsse"] if tsse is not None)
    lines = [measured({**found, "tsse": found["mean"], "evaluations": len(found["tsse"])})]
    if len(finite) > 1:
        least, median, most = map(figure, (finite[0], finite[len(finite) // 2], finite[-1]))
        lines.append(f"  least {least}, median {median}, most {most}")
    grown = f", grown to {found['growth'][-1]['connections']:,}" if found["growth"] else ""
    lines.append(f"  {found['connections']:,} connections{grown}")
    return [*lines, *indented(found["network"]), *growth_lines(found["growth"])]
