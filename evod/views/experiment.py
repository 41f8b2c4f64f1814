"""One experiment as it stands. Each part is worked out when it is first asked for, and once."""

import re
from functools import cached_property
from typing import Any, NamedTuple

from evod.core.trial import Individual, SearchState
from evod.core.wording import Row
from evod.results.reader import Reader
from evod.results.status import StatusRow
from evod.search import search_for
from evod.store import details, experiments, individuals, trends
from evod.views.figures import columns, members, search
from evod.views.figures.figure import Figure
from evod.views.genomes import genes, wiring
from evod.views.history import BIRTHS, PEDIGREE, History, Payoff, best_first
from evod.views.individual import IndividualView
from evod.views.noise import Noise
from evod.views.traits import Traits

MOST_MEMBERS, MOST_GENES, MOST_EFFECTS, FAILURES = 100, 9, 9, 200

_NUMBER = re.compile(r"0x\w+|-?\d[\d.e+-]*")
"""Failures whose messages differ only in these have one cause."""


class FailureGroup(NamedTuple):
    times: int
    latest: Any


class ExperimentView:
    def __init__(self, experiment: Reader, status: StatusRow) -> None:
        self.experiment, self.status, self.name = experiment, status, experiment.name
        self.problem, self.objective = experiment.problem, experiment.problem.objective
        self.cost_name = getattr(self.problem, "cost_name", None) or "connections"
        self.has_results = status["leader"] is not None
        self.is_going = status["status"] in ("queued", "running")
        self.is_sampled, self.pedigree = status["trials"] > BIRTHS, PEDIGREE

    @cached_property
    def best(self) -> Row:
        """While it is going, its sealed rows are left alone."""
        return self.experiment.show() if self.is_going else self.experiment.best()

    @property
    def standing(self) -> str:
        """Of the figure that it is judged by."""
        return "confirmed" if self.experiment.is_confirmed() else "unconfirmed"

    @cached_property
    def winner(self) -> IndividualView:
        return IndividualView(self.experiment, self.best["individual"])

    @property
    def verdict(self) -> list[str]:
        if self.is_going:
            return [
                "Its figure also chose it, and may be lucky. The verdict comes when the run ends."
            ]
        return self.problem.verdict_lines(self.best)

    @cached_property
    def history(self) -> History:
        return History(self.experiment, self.status["trials"])

    @cached_property
    def noise(self) -> Noise:
        return Noise(self.experiment, self.status["trials"])

    @cached_property
    def living(self) -> list[Individual]:
        """The best first."""
        with self.experiment.database.reading() as connection:
            return best_first(self.problem, individuals.living(connection, self.experiment.id))

    @property
    def ranked(self) -> list[Individual]:
        return self.living[:MOST_MEMBERS]

    @property
    def has_cost(self) -> bool:
        return self.problem.cost(self.winner.individual) is not None

    @cached_property
    def progress(self) -> Figure:
        return search.progress(self.history, self.noise)

    @cached_property
    def sizes(self) -> Figure:
        return search.sizes(self.history, self.cost_name)

    @cached_property
    def front_rows(self) -> list[Row]:
        return list(self.experiment.front())

    @cached_property
    def front(self) -> Figure:
        found = self.problem.front(self.living, self.winner.individual)
        return members.front(self.problem, self.cost_name, found, self.history.dots, self.best)

    @cached_property
    def population(self) -> Figure:
        return members.population(self.noise, self.ranked)

    @cached_property
    def _traits(self) -> Traits:
        return Traits(self.history, self.best["genotype"])

    @cached_property
    def diversity(self) -> Figure:
        return search.diversity(self._traits)

    @cached_property
    def frequencies(self) -> Figure:
        return search.frequencies(self._traits)

    @cached_property
    def families(self) -> Figure:
        return search.families(*self.history.families())

    @cached_property
    def payoffs(self) -> list[Payoff]:
        return self.history.payoffs()

    @cached_property
    def has_genes(self) -> bool:
        """Whether its genotypes are values by name, rather than networks."""
        return wiring(self.problem, self.best["genotype"]) is None

    @cached_property
    def winning_genes(self) -> dict[str, Any]:
        return genes(self.problem, self.best["genotype"])

    @cached_property
    def gene_charts(self) -> dict[str, Figure]:
        dots = self.history.dots
        with self.experiment.database.reading() as connection:
            texts = trends.genotypes(connection, self.experiment.id, [one.id for one in dots])
        read = {one: genes(self.problem, texts[one.id]) for one in dots}
        return {
            name: members.gene(
                self.problem, {m: g[name] for m, g in read.items() if name in g}, own
            )
            for name, own in list(self.winning_genes.items())[:MOST_GENES]
        }

    @property
    def has_columns(self) -> bool:
        return hasattr(self.problem, "importance") and bool(self.winner.individual.state)

    @cached_property
    def column_charts(self) -> tuple[Figure, dict[str, Figure]] | None:
        """How much the winner's columns matter, and the effects of those that matter most."""
        table: Any = self.problem
        if not (losses := self.best.get("importance") or table.importance(self.winner.individual)):
            return None
        effects = table.effects(self.winner.individual, list(losses)[:MOST_EFFECTS])
        return columns.importance(self.objective, losses), columns.effects(effects)

    @cached_property
    def failures(self) -> tuple[int, list[FailureGroup]]:
        """How many evaluations failed, and the latest by their cause, the commonest first."""
        with self.experiment.database.reading() as connection:
            count, latest = details.failures(connection, self.experiment.id, FAILURES)
        causes: dict[tuple[str, str], list[Any]] = {}
        for row in latest:
            causes.setdefault((row.kind, _NUMBER.sub("", row.message)), []).append(row)
        groups = [FailureGroup(len(rows), rows[0]) for rows in causes.values()]
        return count, sorted(groups, key=lambda group: -group.times)

    @property
    def summary(self) -> list[str]:
        """A function's needs its code."""
        return [] if self.problem.runs_foreign_code else self.problem.summary()

    @cached_property
    def settings(self) -> dict[str, tuple[Any, bool]]:
        """Those that have an effect, each with whether it was chosen rather than a default."""
        with self.experiment.database.reading() as connection:
            record = experiments.lookup(connection, self.name)
        chosen = record.chosen if record else []
        used = {*search_for(self.problem, SearchState()).reads(), *chosen}
        return {
            key: (value, key in chosen)
            for key, value in self.problem.settings.flat().items()
            if key in used and value not in (None, (), [], {})
        }
