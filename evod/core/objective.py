"""The number that a problem is judged by. Quick to import."""

import math
from typing import NamedTuple

from evod.core.wording import figure


class Objective(NamedTuple):
    name: str
    maximize: bool = False
    form: str | None = None
    """How a value is written, as for `format`. By default, to four digits."""
    least: float = -math.inf
    """What no value can be below, and so no interval."""

    def loss(self, value: float) -> float:
        """The value on a scale where lower is better."""
        return -value if self.maximize else value

    def bounded(self, interval: tuple[float, float] | None) -> tuple[float, float] | None:
        return interval and (max(interval[0], self.least), interval[1])

    def text(self, value: float | None) -> str:
        return figure(value) if value is None or self.form is None else format(value, self.form)
