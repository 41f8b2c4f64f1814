"""Train a network of the user's own design, with no database."""

from typing import Any, TypedDict

from evod.api.summaries import measure
from evod.core.defaults import merge, resolve
from evod.core.trial import Trial, derive_seed
from evod.encodings import encoding_for
from evod.networks.text import network_lines
from evod.problems.patterns.papers import paper_task
from evod.problems.training import course_for, warm_up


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
    task: str, genotype: str, *, replicates: int = 64, grow: bool = False, **settings: Any
) -> Evaluation:
    """Train `genotype` on one of the papers' tasks. Its notation tells its encoding.

    With `grow`, its modules gain units during training, the same in all replicates. `settings` are
    an experiment's, such as `seed=2` or `training={"epochs": 500}`.
    """
    is_recipe = any(letter in genotype for letter in "ABCD")
    name = "modular" if "(" in genotype else "lsystem" if is_recipe else "matrix"
    implied = {
        "task": task,
        "network": {"encoding": name},
        "training": {"replicates": replicates},
        "search": {"inheritance": "baldwinian" if grow else "none"},
    }
    resolved = resolve(merge(implied, settings))
    encoding = encoding_for(resolved, paper_task(task))
    genotype = "".join(genotype.split()) if name == "matrix" else genotype
    network = encoding.develop(genotype)
    trial = Trial(
        0, 0, genotype, derive_seed(resolved.seed, "evaluate"), resolved.training.replicates
    )
    warm_up()
    (result,) = course_for(encoding).train([trial])
    measured = measure([result.tsse], together=bool(result.growth))
    return Evaluation(
        tsse=result.tsse,
        mean=measured["tsse"],
        standard_error=measured["standard_error"],
        diverged=measured["diverged"],
        connections=network.connections,
        network=network_lines(
            network, network.names(encoding.task.input_names, encoding.task.output_names)
        ),
        growth=[{"step": n, **step._asdict()} for n, step in enumerate(result.growth)],
    )
