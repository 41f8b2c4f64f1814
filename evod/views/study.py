"""Variants side by side, each with its seeds."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from evod.core.wording import Row
from evod.results.compare import compare
from evod.views.experiment import ExperimentView
from evod.views.figures import members, search
from evod.views.figures.figure import Figure

Variants = Mapping[str, Sequence[ExperimentView]]


class StudyView:
    """Of variants that have one objective, and whose seeds all have results."""

    def __init__(self, variants: Variants) -> None:
        self.variants = variants
        self.objective = next(iter(variants.values()))[0].objective

    @cached_property
    def rows(self) -> Sequence[Row]:
        """Those of `evod compare`."""
        readers = {name: [v.experiment for v in seeds] for name, seeds in self.variants.items()}
        return compare(readers, None)

    @cached_property
    def curves(self) -> Figure:
        return search.curves(
            {name: [view.history for view in seeds] for name, seeds in self.variants.items()}
        )

    @cached_property
    def results(self) -> Figure:
        found = {
            name: {v.name: value for v in seeds if (value := v.status["fitness"]) is not None}
            for name, seeds in self.variants.items()
        }
        return members.results(self.objective, found)


def studies(variants: Variants) -> list[StudyView]:
    """One for each objective, of the runs that have a result."""
    found: dict[object, dict[str, list[ExperimentView]]] = {}
    for name, seeds in variants.items():
        if begun := [view for view in seeds if view.status["fitness"] is not None]:
            found.setdefault(begun[0].objective, {})[name] = begun
    return [StudyView(rivals) for rivals in found.values()]
