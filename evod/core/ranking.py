"""An island's members in rank order. The order depends on the members alone, not on their past."""

from bisect import bisect_left

from evod.core.trial import Individual


class Ranking:
    """Members by their standing, the best first."""

    def __init__(self) -> None:
        self.members: list[Individual] = []
        self._standings: list[tuple[float, float, int]] = []
        self._standing_of: dict[int, tuple[float, float, int]] = {}

    def __contains__(self, individual: Individual) -> bool:
        return individual.id in self._standing_of

    def add(self, individual: Individual) -> None:
        standing = self._standing_of[individual.id] = individual.standing
        rank = bisect_left(self._standings, standing)
        self._standings.insert(rank, standing)
        self.members.insert(rank, individual)

    def remove(self, individual: Individual) -> None:
        """Works also after the individual's standing has changed."""
        rank = bisect_left(self._standings, self._standing_of.pop(individual.id))
        del self._standings[rank], self.members[rank]

    def ranked(self) -> list[Individual]:
        """The order in which members are selected and, from the end, replaced."""
        return self.members
