"""Ranking by the front of error against connections."""

import math
from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Sequence

from evod.core.ranking import Ranking
from evod.core.trial import Individual

REACH = 2
"""A member is beaten only by better ones of its own size down to that divided by this.

Small networks are bred through more generations, which makes their validation rosier. Left to
compete with all sizes, they drive out large networks that do better on new rows.
"""

TINY = 5
"""Added to sizes when crowding is measured, so that the tiniest do not each claim a place."""

NEGLIGIBLE = 0.003
"""A gain in score that is worth no more connections, however sure it is."""


class FrontRanking(Ranking):
    """Members by their front, and within a front the least crowded first."""

    def ranked(self) -> list[Individual]:
        sound = [member for member in self.members if member.score is not None]
        if not sound:
            return self.members
        ends = max(sound, key=lambda m: m.score or 0.0), min(sound, key=_size), sound[0]
        ordered = [member for layer in _fronts(sound) for member in _by_room(layer)]
        return list(dict.fromkeys([*ends, *ordered, *self.members]))


def _size(member: Individual) -> int:
    return member.size


def _fronts(by_loss: list[Individual]) -> list[list[Individual]]:
    """The members that none beats, those that one beats, and so on."""
    fronts: dict[int, list[Individual]] = defaultdict(list)
    better: list[int] = []
    for member in by_loss:
        size = member.size
        fronts[bisect_right(better, size) - bisect_right(better, size // REACH)].append(member)
        insort(better, size)
    return [fronts[beaten] for beaten in sorted(fronts)]


def _by_room(members: list[Individual]) -> list[Individual]:
    """By the gap in size between each one's two neighbours, the widest first.

    A gap counts for less where the error is high, since few would choose a network from there.
    """
    members = sorted(members, key=_size)
    sizes = [-math.inf, *map(_size, members), math.inf]
    crowding = {
        m: math.sqrt(m.loss or 0.0) * (m.size + TINY) / (sizes[n + 2] - sizes[n] or 0.5)
        for n, m in enumerate(members)
    }
    return sorted(members, key=crowding.__getitem__)


def recommended(front: Sequence[Individual], rows: int) -> Individual:
    """The smallest member whose score is within one standard error of the best."""
    best = front[-1].score or 0.0
    enough = best - max(sampling_error(1 - best, rows), NEGLIGIBLE)
    return next(member for member in front if (member.score or 0.0) >= enough)


def sampling_error(error: float, rows: int) -> float:
    """Roughly the standard error of a score that falls `error` short of 1 on that many rows."""
    return math.sqrt((error + 1 / rows) / rows)
