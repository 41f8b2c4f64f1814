"""One population, and the individuals that are waiting to be tried for it."""

from collections.abc import Callable, Hashable

from evod.core.ranking import Ranking
from evod.core.trial import Individual


class Island:
    """An island *holds* an individual while that is a member or has a trial waiting here."""

    def __init__(
        self, number: int, ranking: Ranking, identity: Callable[[str], Hashable] | None
    ) -> None:
        """Without `identity`, nobody has a twin."""
        self.number, self.ranking, self._identity = number, ranking, identity
        self._holds: dict[int, int] = {}
        self._identities: dict[int, Hashable] = {}
        self._twins: dict[Hashable, dict[int, Individual]] = {}
        """Several have one identity only where a fork has begun to merge twins."""

    def holds(self, individual: Individual) -> bool:
        return individual.id in self._holds

    def twin(self, genotype: str) -> Individual | None:
        """The individual held here that this genotype also stands for."""
        alike = self._twins.get(self._identity(genotype)) if self._identity else None
        return alike[min(alike)] if alike else None

    def hold(self, individual: Individual) -> None:
        count = self._holds.get(individual.id, 0)
        self._holds[individual.id] = count + 1
        if self._identity and not count:
            identity = self._identities[individual.id] = self._identity(individual.genotype)
            self._twins.setdefault(identity, {})[individual.id] = individual

    def release(self, individual: Individual) -> None:
        if count := self._holds.pop(individual.id) - 1:
            self._holds[individual.id] = count
        elif self._identity:
            identity = self._identities.pop(individual.id)
            del self._twins[identity][individual.id]
            if not self._twins[identity]:
                del self._twins[identity]
