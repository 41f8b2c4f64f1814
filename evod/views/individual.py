"""One individual: what it is, how it scored, and its relatives."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from evod.core.errors import InputError
from evod.core.objective import Objective
from evod.core.trial import Individual
from evod.core.wording import Row
from evod.results.ancestry import ancestry
from evod.results.reader import Reader
from evod.store import details, individuals, schema, trends
from evod.views.figures import members
from evod.views.figures.family_tree import family_tree
from evod.views.figures.figure import Figure
from evod.views.figures.network import MOST_LINES, network
from evod.views.genomes import Wiring, wiring
from evod.views.history import best_first

ANCESTORS, CHILDREN, EVALUATIONS = 14, 6, 400
CANDIDATES = 500
"""The children that are shown are picked from this many of the latest."""


class IndividualView:
    most_lines, most_evaluations = MOST_LINES, EVALUATIONS

    def __init__(self, experiment: Reader, id_: int | None) -> None:
        """By default the winner."""
        self.experiment, self.problem = experiment, experiment.problem
        self.individual = experiment.individual(id_)
        self.id, self.name = self.individual.id, experiment.name

    @cached_property
    def shown(self) -> Row:
        return self.experiment.show(self.id)

    @cached_property
    def is_winner(self) -> bool:
        return self.experiment.individual().id == self.id

    @cached_property
    def model(self) -> Any:
        """None if it has none. On patterns, this trains it."""
        with suppress(InputError):
            return None if self.individual.mean is None else self.problem.model(self.individual)
        return None

    @cached_property
    def wiring(self) -> Wiring | None:
        return wiring(self.problem, self.individual.genotype)

    @cached_property
    def trained(self) -> Wiring | None:
        """With weights, if it has or can be given sound ones."""
        if self.wiring is None or self.model is None:
            return self.wiring
        return self.wiring._replace(network=self.model.network, weights=self.model.weights)

    @cached_property
    def network(self) -> Figure | None:
        """With only such weights as need no training."""
        found = self.trained if self.individual.state else self.wiring
        return found and network(found)

    @cached_property
    def trained_network(self) -> Figure | None:
        return self.trained and network(self.trained)

    @cached_property
    def growth(self) -> Figure | None:
        steps = self.shown["growth"]
        return members.growth(self.problem.objective, steps) if len(steps) > 1 else None

    @cached_property
    def evaluations(self) -> Figure | None:
        with self.experiment.database.reading() as connection:
            mine = connection, self.experiment.id
            searched = details.evaluations(*mine, self.id, EVALUATIONS)
            confirming = individuals.final_trials(*mine, schema.confirmations)
        fresh = [value for id_, values in confirming if id_ == self.id for value in values]
        if self.individual.mean is None or not (searched or fresh):  # Or `evod trim` took them.
            return None
        # What is scored by its trial as a whole has the losses of its folds as evaluations.
        objective = self.problem.objective if self.individual.score is None else Objective("loss")
        return members.evaluations(objective, searched, fresh[:EVALUATIONS])

    @cached_property
    def parents(self) -> list[tuple[Individual, str]]:
        """Each with how this one differs from it."""
        with self.experiment.database.reading() as connection:
            found = individuals.by_id(connection, self.experiment.id, self.individual.parents)
        difference, own = self.problem.difference, self.individual.genotype
        return [(parent, difference(parent.genotype, own)) for parent in found.values()]

    @cached_property
    def children(self) -> tuple[int, list[Row]]:
        """How many it has, and the best of them, with those first who had children in turn."""
        with self.experiment.database.reading() as connection:
            mine = connection, self.experiment.id
            count, bred = details.children(*mine, self.id, CANDIDATES)
            ranked = best_first(self.problem, trends.outlines(*mine, bred).values())
            picked = sorted((child.id for child in ranked), key=lambda id_: not bred[id_])[
                :CHILDREN
            ]
            found = individuals.by_id(*mine, picked)
            return count, [ancestry(*mine, self.problem, found[id_], 0)[0] for id_ in picked]

    @cached_property
    def family_tree(self) -> Figure:
        """With two parents each, ancestors double at every step, so a shallow look comes first."""
        for depth in 3, 6, ANCESTORS:
            if len(rows := self.experiment.lineage(self.id, depth)) > ANCESTORS:
                break
        children = [{**child, "depth": -1} for child in self.children[1]]
        return family_tree([*rows[: ANCESTORS + 1], *children], self.problem.objective)
