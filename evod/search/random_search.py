"""The baseline that any search must beat: founders only, of which the best are kept."""

from evod.core.trial import Trial
from evod.search.base import Algorithm


class RandomSearch(Algorithm):
    def ask(self) -> list[Trial]:
        return [self._plan(self._founder(self._rng(), self._next_trial)) for _ in range(self._room)]

    def reads(self) -> set[str]:
        return super().reads() | {"search.window"}
