"""Ranking by the front of loss against connections, and the member to recommend."""

import math
from collections.abc import Sequence

from evod.core.ranking import Ranking
from evod.core.trial import Individual

TINY = 30
"""Sizes well below this count for less, so that the tiniest do not each claim a place."""

NEGLIGIBLE, UNNOTICED = 0.004, 0.1
"""A gain in score is worth no more connections if it is below the first, or below that share of
the score's standard error."""


class FrontRanking(Ranking):
    """The front first, each member by what it adds to it; then the rest, the nearest first.

    What a member adds is its gain over the next smaller one, times the stretch of sizes over which
    it is the best: its hypervolume, as in SMS-EMOA (Beume, Naujoks and Emmerich 2007). So members
    gather where the front is steep, and little time goes into sizes that gain nothing.
    """

    def ranked(self) -> list[Individual]:
        sound = [(m.size, m.loss + 1e-9, m.id, m) for m in self.members if m.loss is not None]
        front: list[tuple[int, float, Individual]] = []
        behind = {}
        for size, loss, _, member in sorted(sound):
            if not front or loss < front[-1][1]:
                front.append((size, loss, member))
            else:
                behind[member] = loss / front[-1][1] * (size + 3) / (front[-1][0] + 3)
        adds = {}
        for n, (size, loss, member) in enumerate(front):
            stretch = front[n + 1][0] - size if n + 1 < len(front) else size
            adds[member] = (front[n - 1][1] / loss - 1) * stretch / (size + TINY) if n else math.inf
        ordered = sorted(adds, key=adds.__getitem__, reverse=True)
        # The smallest is never replaced, but it is not worth many children either.
        ordered[len(ordered) // 2 : len(ordered) // 2] = [ordered.pop(0)] if ordered else []
        return list(
            dict.fromkeys([*ordered, *sorted(behind, key=behind.__getitem__), *self.members])
        )


def margin(standard_error: float) -> float:
    """How far below a score another is practically as high. A member's state holds its own."""
    return max(UNNOTICED * standard_error, NEGLIGIBLE)


def recommended(front: Sequence[Individual]) -> Individual:
    """The smallest member that scores practically as high as the best."""
    best = front[-1]
    enough = (best.score or 0.0) - (best.state["margin"][0] if best.state else NEGLIGIBLE)
    return next(member for member in front if (member.score or 0.0) >= enough)
