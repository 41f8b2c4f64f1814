"""The bookkeeping that all algorithms share: births, trials, and who is alive."""

from abc import ABC, abstractmethod
from random import Random

from evod.core.problem import BaseProblem
from evod.core.trial import (
    Change,
    Child,
    Individual,
    Move,
    Place,
    Result,
    SearchState,
    Trial,
    derive_seed,
)
from evod.search.island import Island


class Algorithm(ABC):
    """Call `ask` at the start and after each single `tell`: one seed then gives one history."""

    merges_twins = False
    can_retry = False
    """Whether a member can gain evaluations after its first trial."""

    def __init__(self, problem: BaseProblem, state: SearchState) -> None:
        self.problem, self.encoding, self.state = problem, problem.encoding, state
        self.settings = problem.settings.search
        self._given = [self.encoding.parse(written) for written in problem.settings.founders]
        merges = self.merges_twins and self.settings.merge_twins and self.encoding.merges_twins
        identity = self.encoding.identity if merges else None
        self.islands = [
            Island(n, problem.ranking(), identity) for n in range(self.settings.islands)
        ]
        for place in state.places:
            self.islands[place.island].ranking.add(state.individuals[place.individual])
            self.islands[place.island].hold(state.individuals[place.individual])
        for trial in state.waiting:
            self._island(trial.number).hold(state.individuals[trial.individual])

    @abstractmethod
    def ask(self) -> list[Trial]:
        """Plan every trial that can be planned now, and add it to `state.waiting`."""

    def reads(self) -> set[str]:
        """The settings that have an effect on it."""
        own = {"seed", "founders", "search.algorithm", "search.population"}
        if self.problem.final_replicates:
            own |= {"search.playoff", "search.confirmations"}
        return own | {*self.encoding.reads} | self.problem.reads()

    def tell(self, result: Result) -> Change:
        """Absorb the result of the first waiting trial."""
        trial = self.state.waiting.pop(0)
        self.state.absorbed += 1
        island, tried = self._island(trial.number), self.state.individuals[trial.individual]
        is_birth = tried.born_trial == trial.number
        if not is_birth and result.genotype not in (None, tried.genotype):
            result = Result([None] * len(result.values), result.work)  # It measured someone else.
        change = Change(trial.number, island.number, result, tried)
        change.twin = self.state.twins.pop(trial.number, None)
        if is_birth:
            change.born.append(tried)
            if result.genotype:
                tried.genotype, tried.size = result.genotype, self.encoding.size(result.genotype)
        if result.acquired:  # The trial measured what it turned into, so it counts for that.
            change.evaluated = self._bear(
                Child(result.acquired, "write-back", (tried.id,)), trial.number
            )
            change.born.append(change.evaluated)

        individual = change.evaluated
        if (added := individual.record(result)).samples:
            change.mean, individual.loss = added.mean, self.problem.loss(individual)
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
        while len(island.ranking.members) > self.settings.population:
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

    @property
    def _next_trial(self) -> int:
        return self.state.absorbed + len(self.state.waiting)

    @property
    def _room(self) -> int:
        """How many more trials the windows hold."""
        islands = len(self.islands)
        window = self.settings.window_at(self.state.absorbed // islands)
        return window * islands - len(self.state.waiting)

    def _island(self, trial: int) -> Island:
        return self.islands[trial % len(self.islands)]

    def _rng(self) -> Random:
        """All the randomness of planning the next trial."""
        return Random(derive_seed(self.problem.settings.seed, "plan", self._next_trial))

    def _founder(self, rng: Random, number: int) -> Child:
        if number < len(self._given):
            return Child(self._given[number], "founder")
        return Child(self.encoding.random_genotype(rng, number - len(self._given)), "founder")

    def _bear(self, child: Child, trial: int) -> Individual:
        self.state.births += 1
        size = self.encoding.size(child.genotype)
        born = Individual(
            self.state.births, child.genotype, size, child.operator, child.parents, trial
        )
        self.state.individuals[born.id] = born
        if born.id < self.encoding.memory:
            self.state.archive.append(born)
        return born

    def _plan(self, subject: Child | Individual) -> Trial:
        """Plan the next trial: of a child, which is born unless it has a twin, or of a member."""
        number = self._next_trial
        island = self._island(number)
        if not isinstance(subject, Child):
            individual = subject
        elif twin := island.twin(subject.genotype):
            individual, self.state.twins[number] = twin, subject
        else:
            individual = self._bear(subject, number)
        island.hold(individual)
        seed = derive_seed(self.problem.settings.seed, "train", number)
        replicates = self.problem.replicates
        trial = Trial(number, individual.id, individual.genotype, seed, replicates, subject.state)
        self.state.waiting.append(trial)
        return trial
