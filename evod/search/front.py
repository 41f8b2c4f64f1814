"""Ranking by the front of error against connections."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from evod.search.ranking import Ranking
from evod.values.trial import Individual


class FrontRanking(Ranking):
    """Members by their front, and within a front the least crowded first."""

    def ranked(self) -> list[Individual]:
        sound = [member for member in self.members if member.score is not None]
        diverged = [member for member in self.members if member.score is None]
        return [member for layer in _layers(sound) for member in _by_room(layer)] + diverged


def _layers(members: list[Individual]) -> list[list[Individual]]:
    """The front, the front of the rest, and so on; each from its largest member to its smallest."""
    layers: list[list[Individual]] = []
    smallest: list[int] = []
    for member in members:
        depth = bisect_right(smallest, member.connections)
        if depth == len(layers):
            layers.append([])
            smallest.append(0)
        layers[depth].append(member)
        smallest[depth] = member.connections
    return layers


def _by_room(layer: list[Individual]) -> list[Individual]:
    """The two ends, then the others by the area, in ratios, that they alone dominate."""
    room = [math.inf] * len(layer)
    for index in range(1, len(layer) - 1):
        larger, member, smaller = layer[index - 1 : index + 2]
        gain = 1 - (member.loss or 0.0) / (smaller.loss or 1.0)
        room[index] = gain * (1 - member.connections / larger.connections)
    return [layer[index] for index in sorted(range(len(layer)), key=lambda index: -room[index])]


def front(members: Iterable[Individual]) -> list[Individual]:
    """By rising size, the members that score higher than any smaller one."""
    scored = [(m.connections, -m.score, m.id, m) for m in members if m.score is not None]
    found, best = [], math.inf
    for _, negated, _, member in sorted(scored, key=lambda entry: entry[:3]):
        if negated < best:
            found.append(member)
            best = negated
    return found


def recommended(front: Sequence[Individual], rows: int) -> Individual:
    """The smallest member whose score is about as good as the best, as `rows` rows can tell."""
    error = 1 - (front[-1].score or 0.0)
    allowed = 1.05 * error + sampling_error(error, rows)
    return next(member for member in front if 1 - (member.score or 0.0) <= allowed)


def sampling_error(error: float, rows: int) -> float:
    """Roughly the standard error of a score that falls `error` short of 1 on that many rows."""
    return math.sqrt((error + 1 / rows) / rows)
