"""Search as ask and tell, with no clock, database, process or global random state."""

from evod.core.trial import SearchState
from evod.encodings import Encoding
from evod.search.base import Search
from evod.search.generational import Generational
from evod.search.genitor import Genitor
from evod.search.random_search import RandomSearch

__all__ = ["ALGORITHMS", "Search", "search_for"]

ALGORITHMS: dict[str, type[Search]] = {
    "genitor": Genitor,
    "generational": Generational,
    "random": RandomSearch,
}


def search_for(encoding: Encoding, state: SearchState) -> Search:
    """The search that the encoding's settings name, going on from `state`, which it will change."""
    return ALGORITHMS[encoding.settings.search.algorithm](encoding, state)
