"""The baseline that any search must beat: founders only, of which the best are kept."""

from evod.core.trial import Trial
from evod.search.base import Search


class RandomSearch(Search):
    def ask(self) -> list[Trial]:
        free = self.settings.window - len(self.state.waiting)
        return [self._plan(self._founder(self._rng(), self._next_trial)) for _ in range(free)]
