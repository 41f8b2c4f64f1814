"""GENITOR (Whitley): one child at a time, parents by rank, and the worst member replaced.

Two additions answer noisy fitness, under which the original lets a lucky individual live for
ever: a twin becomes another trial of its original, and some trials go to uncertain members.
"""

import math
from collections.abc import Callable
from random import Random

from evod.core.problem import BaseProblem
from evod.core.ranking import Ranking
from evod.core.trial import Change, Child, Individual, Migration, Result, SearchState, Trial
from evod.search.base import Algorithm


def biased_rank(size: int, bias: float, rng: Random) -> int:
    """A rank below `size`. Its chance falls in a line, from `bias` times the median's at rank 0."""
    root = math.sqrt(bias * bias - 4 * (bias - 1) * rng.random())
    return min(int(size * (bias - root) / (2 * (bias - 1))), size - 1)


class Genitor(Algorithm):
    merges_twins = True

    def __init__(self, problem: BaseProblem, state: SearchState) -> None:
        super().__init__(problem, state)
        self.can_retry = self.settings.retrials > 0
        is_plain = type(self.islands[0].ranking) is Ranking and not self.encoding.inherits
        self._can_restart = is_plain and len(self.islands) == 1

    def reads(self) -> set[str]:
        own = ["window", "retrials", "islands"]
        own += ["bias"] if self.settings.retrials or not self.problem.selection else []
        own += ["patience"] if self._can_restart else []
        own += ["merge_twins"] if self.encoding.merges_twins else []
        own += ["migrants", "migration_interval"] if self.settings.islands > 1 else []
        return super().reads() | {*self.encoding.breeding_reads, *(f"search.{k}" for k in own)}

    def ask(self) -> list[Trial]:
        return [self._plan(self._choose(self._rng())) for _ in range(self._room)]

    def tell(self, result: Result) -> Change:
        change = super().tell(result)
        if len(self.islands) > 1:
            self._migrate(change)
        elif self.settings.patience and self._can_restart:
            self._restart_if_stuck(change)
        return change

    def _choose(self, rng: Random) -> Child | Individual:
        number = self._next_trial // len(self.islands)
        ranked = self._island(self._next_trial).ranking.ranked()
        founders = len(self._given) + self.encoding.founders
        if restarted := self.state.restarted:
            ranked = [member for member in ranked if member.born_trial >= restarted]
            founders = restarted + self.encoding.founders
        if number < founders or not ranked or ranked[0].mean is None:
            return self._founder(rng, number)
        if rng.random() < self.settings.retrials:
            return self._least_certain(ranked, rng)

        def breed() -> Child:
            return self.encoding.breed(self._selection(ranked, rng), rng)

        if self.state.births < self.encoding.memory:
            return self.encoding.most_promising(breed, self.state.archive)
        return breed()

    def _selection(self, ranked: list[Individual], rng: Random) -> Callable[[], Individual]:
        if own := self.problem.selection:
            return lambda: own(ranked, rng)
        taken: set[int] = set()

        def select() -> Individual:
            while True:
                rank = biased_rank(len(ranked), self.settings.bias, rng)
                if rank not in taken or len(taken) == len(ranked):
                    taken.add(rank)
                    return ranked[rank]

        return select

    def _least_certain(self, ranked: list[Individual], rng: Random) -> Individual:
        """Of the leader and a few others, the one whose rank is highest for its evidence."""
        ranks = [0, *(biased_rank(len(ranked), self.settings.bias, rng) for _ in range(4))]
        return ranked[min(ranks, key=lambda rank: (rank + 1) * ranked[rank].evaluations)]

    def _restart_if_stuck(self, change: Change) -> None:
        """A small population can close in on a poor optimum, from which no child escapes.

        The best so far stays a member, but is no parent, or it would take over again. Under noise
        there is no restart, for the playoff needs the runners-up.
        """
        state, (island,) = self.state, self.islands
        members = island.ranking.members
        if change.trial >= state.restarted:
            best = next((m for m in members if m.born_trial >= state.restarted), members[0])
            patience = max(self.settings.patience, (best.born_trial - state.restarted) // 4)
            waited = change.trial - max(best.born_trial, state.restarted)
            if waited < patience or any(member.squares for member in members):
                return
            state.restarted = self._next_trial
        for member in members[1:]:  # Also of the children that were under way.
            self._expel(member, island, change)

    def _migrate(self, change: Change) -> None:
        """At each interval an island sends its best to another, the next one along each time."""
        count = len(self.islands)
        rounds, rest = divmod(change.trial // count + 1, self.settings.migration_interval)
        if rest:
            return
        source = self.islands[change.island]
        destination = self.islands[(source.number + 1 + (rounds - 1) % (count - 1)) % count]
        for migrant in source.ranking.ranked()[: self.settings.migrants]:
            known = destination.holds(migrant) or destination.twin(migrant.genotype)
            if not known and self._receive(migrant, destination, change):
                change.migrations.append(Migration(migrant.id, source.number, destination.number))
