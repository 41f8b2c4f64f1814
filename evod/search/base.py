"""The bookkeeping that all algorithms share: births, trials, and who is alive."""

from abc import ABC, abstractmethod
from random import Random

from evod.core.trial import (
    Change,
    Individual,
    Move,
    Place,
    Result,
    SearchState,
    Trial,
    derive_seed,
)
from evod.encodings import Encoding
from evod.encodings.base import Child
from evod.encodings.modular import Modular
from evod.search.island import Island


class Search(ABC):
    """Call `ask` at the start and after each single `tell`: one seed then gives one history."""

    merges_twins = False

    def __init__(self, encoding: Encoding, state: SearchState) -> None:
        self.encoding, self.state = encoding, state
        self.settings = encoding.settings.search
        merges = (
            self.merges_twins
            and self.settings.merge_twins
            and encoding.merges_twins
            and self.settings.inheritance != "lamarckian"
        )
        self.islands = [Island(n, encoding, merges) for n in range(self.settings.islands)]
        for place in state.places:
            self.islands[place.island].ranking.add(state.individuals[place.individual])
            self.islands[place.island].hold(state.individuals[place.individual])
        for trial in state.waiting:
            self._island(trial.number).hold(state.individuals[trial.individual])

    @abstractmethod
    def ask(self) -> list[Trial]:
        """Plan every trial that can be planned now, and add it to `state.waiting`."""

    def tell(self, result: Result) -> Change:
        """Absorb the result of the first waiting trial."""
        trial = self.state.waiting.pop(0)
        self.state.absorbed += 1
        island, tried = self._island(trial.number), self.state.individuals[trial.individual]
        change = Change(trial.number, island.number, result, tried)
        if tried.born_trial == trial.number:
            change.born.append(tried)
        if self.settings.inheritance == "lamarckian" and len(result.growth) > 1:
            change.evaluated = self._write_back(tried, change)

        individual = change.evaluated
        individual.record(result, self.settings.connection_cost)
        if change.born:
            self._receive(individual, island, change)
            self._forget(individual)
        else:
            for home in self.islands:
                if individual in home.ranking:
                    home.ranking.remove(individual)
                    home.ranking.add(individual)
        island.release(tried)
        self._forget(tried)
        return change

    def living(self) -> list[Individual]:
        """Every island's members, each once."""
        return list({m.id: m for island in self.islands for m in island.ranking.members}.values())

    def leader(self) -> Individual | None:
        """The member with the best standing."""
        firsts = [island.ranking.members[0] for island in self.islands if island.ranking.members]
        return min(firsts, key=lambda member: member.standing, default=None)

    def _receive(self, newcomer: Individual, island: Island, change: Change) -> bool:
        """Let a newcomer displace the worst member, unless it is worse. Says whether it did."""
        island.ranking.add(newcomer)
        if len(island.ranking.members) > self.settings.population:
            worst = island.ranking.ranked()[-1]
            if worst is newcomer:
                island.ranking.remove(newcomer)
                return False
            self._expel(worst, island, change)
        island.hold(newcomer)
        change.moves.append(Move(Place(island.number, newcomer.id), enters=True))
        return True

    def _expel(self, member: Individual, island: Island, change: Change) -> None:
        island.ranking.remove(member)
        island.release(member)
        self._forget(member)
        change.moves.append(Move(Place(island.number, member.id), enters=False))

    def _forget(self, individual: Individual) -> None:
        for island in self.islands:
            if island.holds(individual):
                return
        self.state.individuals.pop(individual.id, None)

    def _write_back(self, tried: Individual, change: Change) -> Individual:
        """What `tried` grew into. The trial measured that network, so the trial counts for it."""
        assert isinstance(self.encoding, Modular)
        genotype = self.encoding.write_back(tried.genotype, change.result.growth[-1].sizes)
        change.born.append(self._bear(Child(genotype, "write-back", (tried.id,)), change.trial))
        return change.born[-1]

    @property
    def _next_trial(self) -> int:
        return self.state.absorbed + len(self.state.waiting)

    def _island(self, trial: int) -> Island:
        return self.islands[trial % len(self.islands)]

    def _rng(self) -> Random:
        """All the randomness of planning the next trial."""
        return Random(derive_seed(self.encoding.settings.seed, "plan", self._next_trial))

    def _founder(self, rng: Random, number: int) -> Child:
        return Child(self.encoding.random_genotype(rng, number), "founder")

    def _bear(self, child: Child, trial: int) -> Individual:
        self.state.births += 1
        size = self.encoding.develop(child.genotype).connections
        born = Individual(
            self.state.births, child.genotype, size, child.operator, child.parents, trial
        )
        self.state.individuals[born.id] = born
        return born

    def _plan(self, subject: Child | Individual) -> Trial:
        """Plan the next trial: of a child, which is born unless it has a twin, or of a member."""
        number, settings = self._next_trial, self.encoding.settings
        island = self._island(number)
        if isinstance(subject, Child):
            individual = island.twin(subject.genotype) or self._bear(subject, number)
        else:
            individual = subject
        island.hold(individual)
        seed = derive_seed(settings.seed, "train", number)
        replicates = settings.training.replicates
        trial = Trial(number, individual.id, individual.genotype, seed, replicates, subject.weights)
        self.state.waiting.append(trial)
        return trial
