"""Variants side by side, each with its seeds."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from evod.core.objective import Objective
from evod.core.wording import Row
from evod.results.compare import compare
from evod.views.experiment import ExperimentView
from evod.views.figures import members, search
from evod.views.figures.figure import Figure

Variants = Mapping[str, Sequence[ExperimentView]]


class StudyView:
    """Of variants that have one objective."""

    most_curves = search.MOST_CURVES

    def __init__(self, objective: Objective, variants: Variants) -> None:
        self.objective, self.variants = objective, variants
        self.runs = [view for seeds in variants.values() for view in seeds]
        self.has_results = any(view.status["fitness"] is not None for view in self.runs)
        study, *others = {view.status["study"] for view in self.runs}
        self._prefix = "" if others or study is None else f"{study}:"

    def label(self, name: str) -> str:
        """Of a variant or a run. Within one study, the study's name is left out."""
        return name.removeprefix(self._prefix)

    @cached_property
    def rows(self) -> Sequence[Row]:
        """Those of `evod compare`."""
        readers = {name: [v.experiment for v in seeds] for name, seeds in self.variants.items()}
        return compare(readers, None)

    @cached_property
    def _drawn(self) -> Variants:
        """The runs that have a result, by label. With too many for curves, the best are first."""
        is_crowded = len(self.variants) > self.most_curves
        return {
            self.label(name): seeds
            for name in ([row["name"] for row in self.rows] if is_crowded else self.variants)
            if (seeds := [v for v in self.variants[name] if v.status["fitness"] is not None])
        }

    @cached_property
    def curves(self) -> Figure:
        drawn = list(self._drawn.items())[: self.most_curves]
        return search.curves({label: [view.history for view in seeds] for label, seeds in drawn})

    @cached_property
    def results(self) -> Figure:
        found = {
            label: {self.label(view.name): view.status["fitness"] or 0.0 for view in seeds}
            for label, seeds in self._drawn.items()
        }
        return members.results(self.objective, found)


def studies(variants: Variants) -> list[StudyView]:
    """One for each objective."""
    found: dict[Objective, dict[str, Sequence[ExperimentView]]] = {}
    for name, seeds in variants.items():
        found.setdefault(seeds[0].objective, {})[name] = seeds
    return [StudyView(objective, rivals) for objective, rivals in found.items()]
