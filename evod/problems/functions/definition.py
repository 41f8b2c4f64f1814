"""`evod.Problem`: a function, and the genome that it judges."""

import inspect
from collections.abc import Callable
from random import Random
from typing import Any, Literal, NamedTuple

from evod.core.errors import InputError
from evod.problems.functions.genome import Adapted, FullGenome, Genome


class Member(NamedTuple):
    """One of the population, as a user's own selection sees it."""

    individual: int
    genome: Any
    fitness: float | None
    """The mean so far; None if all of its evaluations failed."""
    evaluations: int
    cost: float | None


class Problem:
    """`function(genome, seed)` is one noisy evaluation.

    It returns a number, or a dict with `"fitness"` and other numbers, which are stored. If it has
    a parameter named `state`, that is given what its parent returned as `"state"`: a dict of
    arrays, or None for a founder.

    direction
        Whether to "minimize" or "maximize" the fitness.
    cost
        A second objective, to keep low: the name of another number that the function returns, or a
        function of the genome. The search then keeps a front of fitness against cost.
    version
        Any text or number. A run resumes only with the code that began it: with this, code counts
        as the same until you change its version.
    crossover, mutate
        In place of the genome's own: `crossover(a, b, rng)` and `mutate(genotype, rng)`.
    select
        `select(members, rng)` returns one of the `Member`s, which come best first, as a parent.
    """

    experiment_key = "problem"

    def __init__(
        self,
        function: Callable[..., Any],
        genome: Any,
        direction: Literal["minimize", "maximize"] = "minimize",
        *,
        cost: str | Callable[[Any], float] | None = None,
        version: str | int | None = None,
        crossover: Callable[[Any, Any, Random], Any] | None = None,
        mutate: Callable[[Any, Random], Any] | None = None,
        select: Callable[[list[Member], Random], Member] | None = None,
    ) -> None:
        if direction not in ("minimize", "maximize"):
            raise InputError(f"direction: should be 'minimize' or 'maximize', not {direction!r}.")
        if not (cost is None or callable(cost) or isinstance(cost, str)) or cost == "fitness":
            raise InputError(
                "cost: name another number that the function returns, or give a function."
            )
        self.inherits = _takes_state(function)
        self.function, self.direction, self.cost, self.version = function, direction, cost, version
        self.crossover, self.mutate, self.select = crossover, mutate, select
        self.given_genome = genome
        self.genome = genome if isinstance(genome, FullGenome) else Adapted(genome)
        needed = ["random_genotype", *([] if mutate else ["mutate"])]
        if isinstance(genome, type) or any(self._lacks(method) for method in needed):
            raise InputError(
                "The genome is a Space, a Vector, a Controller, a Matrix, a Modular, an LSystem, "
                "or an object with the methods random_genotype(rng) and mutate(genotype, rng), "
                f"unlike {genome!r}."
            )

    def _lacks(self, method: str) -> bool:
        return getattr(getattr(self.genome, method), "__func__", None) is getattr(Genome, method)

    def __repr__(self) -> str:
        return f"<Problem: {self.direction} {self.name}>"

    @property
    def name(self) -> str:
        function = getattr(self.function, "func", self.function)
        return str(getattr(function, "__name__", type(function).__name__))


def _takes_state(function: Callable[..., Any]) -> bool:
    try:
        signature = inspect.signature(function)
        inherits = "state" in signature.parameters
        signature.bind("genome", "seed", **({"state": None} if inherits else {}))
    except TypeError:
        raise InputError(
            f"The function is called as function(genome, seed), which {function!r} does not allow."
        ) from None
    except ValueError:  # Compiled code may have no signature.
        return False
    return inherits
