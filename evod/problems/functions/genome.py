"""What a user's function is given: how it is drawn, crossed and mutated."""

import json
from collections.abc import Sequence
from random import Random
from typing import Any, Self

from evod.core.errors import InputError
from evod.core.settings import SearchSettings


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays.
        return value.tolist()
    raise InputError(f"A genotype is made of numbers, text, lists and dicts, unlike {value!r}.")


_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, default=_plain).encode


class Genome:
    """Subclass this, or write any class with `random_genotype` and `mutate`.

    A genotype is any value that JSON can hold. The operators may change the ones that they are
    given, and must draw all their randomness from `rng`.
    """

    def random_genotype(self, rng: Random) -> Any:
        raise NotImplementedError

    def crossover(self, a: Any, b: Any, rng: Random) -> Any:
        """One child of two parents. Without this method, children are only mutated."""
        return a

    def mutate(self, genotype: Any, rng: Random) -> Any:
        raise NotImplementedError

    def develop(self, genotype: Any) -> Any:
        """What the function is given. By default, the genotype itself."""
        return genotype


class FullGenome(Genome):
    """All that a search asks of a genome. A user's class need not avoid these names."""

    reads: tuple[str, ...] = ()
    """The settings that its operators follow."""
    memory = 256
    """For this many births a child is the best guess among several, and nobody is born twice. That
    takes a millisecond or more, which pays where evaluations are so dear that there are few."""
    axes: Sequence[bool] = ()
    """For each of its `coordinates`, whether that is a category. With any, a child's rank is
    guessed before it is evaluated."""
    curiosity = 1.0
    """How many standard deviations of doubt count in a child's favour in that guess."""

    def checked(self, genotype: Any) -> Any:
        """A founder, in the form that the operators give. Raises `InputError` if it is none."""
        return genotype

    def size(self, genotype: Any) -> int:
        """Its connections, if it is a network."""
        return 0

    def coordinates(self, genotype: Any) -> list[float]:
        """A point that lies near those of genotypes that behave alike, each axis about 1 long."""
        return []

    def tuned(self, search: SearchSettings) -> Self:
        """A copy that follows those settings."""
        return self

    def description(self) -> dict[str, Any] | None:
        """For evod's own genomes, the arguments that make it again."""
        return None

    def write(self, genotype: Any) -> str:
        """The text that is stored."""
        return _encode(genotype)

    def read(self, text: str) -> Any:
        return json.loads(text)


class Adapted(FullGenome):
    """A class of the user's that has a genome's methods."""

    def __init__(self, own: Any) -> None:
        for name in "random_genotype", "crossover", "mutate", "develop":
            if hasattr(own, name):
                setattr(self, name, getattr(own, name))
