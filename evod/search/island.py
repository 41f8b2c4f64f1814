"""One population, and the individuals that are waiting to be tried for it."""

from collections import Counter

from evod.core.ranking import Ranking
from evod.core.trial import Individual
from evod.encodings import Encoding
from evod.networks.network import Network
from evod.problems.tables.search.ranking import FrontRanking


class Island:
    """An island *holds* an individual while that is a member or has a trial waiting here."""

    def __init__(self, number: int, encoding: Encoding, merges_twins: bool) -> None:
        self.number = number
        self.ranking = FrontRanking() if encoding.task.is_table else Ranking()
        self._develop = encoding.develop if merges_twins else None
        self._holds: Counter[int] = Counter()
        self._networks: dict[int, Network] = {}
        self._twins: dict[Network, Individual] = {}

    def holds(self, individual: Individual) -> bool:
        return individual.id in self._holds

    def twin(self, genotype: str) -> Individual | None:
        """The individual held here that has this genotype's network, if twins are merged."""
        return self._twins.get(self._develop(genotype)) if self._develop else None

    def hold(self, individual: Individual) -> None:
        if self._develop and individual.id not in self._holds:
            network = self._networks[individual.id] = self._develop(individual.genotype)
            self._twins[network] = individual
        self._holds[individual.id] += 1

    def release(self, individual: Individual) -> None:
        self._holds[individual.id] -= 1
        if not self._holds[individual.id]:
            self._holds.pop(individual.id)
            if self._develop:
                del self._twins[self._networks.pop(individual.id)]
