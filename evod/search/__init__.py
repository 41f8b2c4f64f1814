"""Search as ask and tell, with no clock, database, process or global random state."""

from evod.core.problem import BaseProblem
from evod.core.trial import SearchState
from evod.search.base import Algorithm
from evod.search.generational import Generational
from evod.search.genitor import Genitor
from evod.search.random_search import RandomSearch

__all__ = ["ALGORITHMS", "Algorithm", "search_for"]

ALGORITHMS: dict[str, type[Algorithm]] = {
    "genitor": Genitor,
    "generational": Generational,
    "random": RandomSearch,
}


def search_for(problem: BaseProblem, state: SearchState) -> Algorithm:
    """The search that the problem's settings name, going on from `state`, which it will change."""
    return ALGORITHMS[problem.settings.search.algorithm](problem, state)
