"""The kinds of gene in a `Space` or a `Vector`."""

import json
import math
import re
from abc import ABC, abstractmethod
from contextlib import suppress
from numbers import Real as Number
from random import Random
from typing import Any

from evod.core.errors import InputError

DIGITS = 7
"""Of a real gene's range. Rounding also hides the last bit, in which maths libraries differ."""

LARGEST_STEP, OCTAVES = 0.4, 7
"""A mutation's step, as a share of the range, is the largest one halved up to this often. So it
is as likely to leap as to polish, as in the Breeder GA (Mühlenbein and Schlierkamp-Voosen 1993)."""


class Gene(ABC):
    categories = 0
    """How many values it has, if they are in no order."""

    @abstractmethod
    def draw(self, rng: Random) -> Any: ...

    @abstractmethod
    def blend(self, a: Any, b: Any, share: float) -> Any:
        """The value that lies that share of the way from `a` to `b`, or beyond."""

    @abstractmethod
    def mutate(self, value: Any, rng: Random) -> Any: ...

    @abstractmethod
    def position(self, value: Any) -> float:
        """From 0 to 1 within its range; for a category, its number."""

    @abstractmethod
    def checked(self, value: Any) -> Any: ...

    def develop(self, value: Any) -> Any:
        return value


class Real(Gene):
    """A number from `low` to `high`. With `log`, each tenfold range is as likely as the next."""

    def __init__(self, low: float, high: float, *, log: bool = False) -> None:
        name = type(self).__name__
        if not all(isinstance(end, Number) for end in (low, high)) or not 0 < high - low < math.inf:
            raise InputError(f"{name}({low!r}, {high!r}): give two numbers, the lower first.")
        if log and low <= 0:
            raise InputError(f"{name}({low!r}, {high!r}, log=True): the range must be above 0.")
        self.low, self.high, self.log = self._exact(low), self._exact(high), log
        self._start, end = (math.log(end) if log else end for end in self._ends())
        self._span = end - self._start
        self._grid = 10.0 ** min(max(DIGITS - math.floor(math.log10(high - low)), 0), 300)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.low}, {self.high}{', log=True' * self.log})"

    def _exact(self, value: float) -> float:
        return float(value)

    def _ends(self) -> tuple[float, float]:
        return self.low, self.high

    def _rounded(self, value: float) -> float:
        return float(f"{value:.{DIGITS}g}") if self.log else round(value * self._grid) / self._grid

    def _at(self, position: float) -> float:
        value = self._start + self._span * position
        return self._within(math.exp(value) if self.log else value)

    def _within(self, value: float) -> float:
        value = self._rounded(value)
        return self.low if value < self.low else self.high if value > self.high else value

    def position(self, value: float) -> float:
        return ((math.log(value) if self.log else value) - self._start) / self._span

    def draw(self, rng: Random) -> float:
        return self._at(rng.random())

    def blend(self, a: float, b: float, share: float) -> float:
        if a == b:
            return a
        return self._within(a * (b / a) ** share if self.log else a + share * (b - a))

    def mutate(self, value: float, rng: Random) -> float:
        step = (2 * rng.random() - 1) * LARGEST_STEP * 0.5 ** int(OCTAVES * rng.random())
        return self._at(self.position(value) + step)

    def checked(self, value: Any) -> float:
        if not (isinstance(value, Number) and self.low <= value <= self.high):  # type: ignore[operator]
            raise InputError(f"{value!r} is not within {self!r}.")
        return self._exact(value)  # type: ignore[arg-type]


class Integer(Real):
    """A whole number from `low` to `high`, both included."""

    def _exact(self, value: float) -> int:
        if value != int(value):
            raise InputError(f"An Integer is a whole number, unlike {value!r}.")
        return int(value)

    def _ends(self) -> tuple[float, float]:
        return self.low - 0.5, self.high + 0.5

    def _rounded(self, value: float) -> int:
        return round(value)

    def mutate(self, value: float, rng: Random) -> float:
        if (moved := super().mutate(value, rng)) != value:
            return moved
        return rng.choice([n for n in (value - 1, value + 1) if self.low <= n <= self.high])


class Choice(Gene):
    """One of some options, which are in no order.

    A genotype holds the option itself or, if JSON cannot, as for a class, its name.
    """

    def __init__(self, *options: Any) -> None:
        if len(options) == 1 and isinstance(options[0], list | range):
            options = tuple(options[0])
        self._options, self._labels = options, [_label(option) for option in options]
        self._numbers = {repr(label): number for number, label in enumerate(self._labels)}
        self.categories = len(options)
        if not options or len(self._numbers) < len(options):
            raise InputError(f"{self!r}: give one option or more, with names that differ.")

    def __repr__(self) -> str:
        return f"Choice({', '.join(map(repr, self._labels))})"

    def position(self, value: Any) -> int:
        return self._numbers[repr(value)]

    def draw(self, rng: Random) -> Any:
        return rng.choice(self._labels)

    def blend(self, a: Any, b: Any, share: float) -> Any:
        return a if share < 0.5 else b

    def mutate(self, value: Any, rng: Random) -> Any:
        onward = 1 + int(rng.random() * (self.categories - 1))
        return self._labels[(self.position(value) + onward) % self.categories]

    def checked(self, value: Any) -> Any:
        if repr(label := _label(value)) not in self._numbers:
            raise InputError(f"{value!r} is not one of {self!r}.")
        return label

    def develop(self, value: Any) -> Any:
        return self._options[self.position(value)]


def _label(option: Any) -> Any:
    """A repr would hold an address, which differs from run to run."""
    with suppress(TypeError, ValueError):
        plain = option.tolist() if hasattr(option, "tolist") else option
        return json.loads(json.dumps(plain, allow_nan=False))
    return getattr(option, "__name__", None) or re.sub(r" at 0x[0-9a-f]+", "", repr(option))
