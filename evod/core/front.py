"""Fronts: the members that no other beats in both quality and cost."""

import math
from collections.abc import Callable, Iterable

from evod.core.ranking import Ranking
from evod.core.trial import Individual

Measure = Callable[[Individual], float | None]
"""Lower is better. A member with None is on no front."""


def front(members: Iterable[Individual], cost: Measure, loss: Measure) -> list[Individual]:
    """By rising cost, the members with a lower loss than any cheaper one."""
    measured = [(cost(member), loss(member), member.id, member) for member in members]
    found, least = [], math.inf
    for _, value, _, member in sorted(entry for entry in measured if None not in entry):
        if value is not None and value < least:
            found.append(member)
            least = value
    return found


class ParetoRanking(Ranking):
    """As in NSGA-II (Deb et al. 2002): front after front, and in each the least crowded first."""

    def ranked(self) -> list[Individual]:
        left, ordered = [member for member in self.members if not member.diverged], []
        while layer := front(left, lambda m: m.cost, lambda m: m.loss):
            ordered += _by_room(layer)
            taken = set(layer)
            left = [member for member in left if member not in taken]
        return list(dict.fromkeys([*ordered, *self.members]))


def _by_room(layer: list[Individual]) -> list[Individual]:
    """The best, the cheapest, and then the rest by the distance between their neighbours."""

    def gaps(values: list[float]) -> list[float]:
        span = values[-1] - values[0]
        return [(after - before) / span for before, after in zip(values, values[2:], strict=False)]

    costs, losses = gaps([m.cost or 0.0 for m in layer]), gaps([m.loss or 0.0 for m in layer])
    room = {m: cost + loss for m, cost, loss in zip(layer[1:], costs, losses, strict=False)}
    return [layer[-1], layer[0], *sorted(room, key=room.__getitem__, reverse=True)]
