"""The report: one page of HTML, with no scripts and nothing to fetch."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from evod.core.errors import InputError
from evod.core.saving import save
from evod.results.reader import Reader
from evod.views.experiment import ExperimentView
from evod.views.html import environment
from evod.views.study import studies


def write_report(groups: Mapping[str, Sequence[Reader]], path: Path) -> None:
    """`groups` holds, for each name, its experiment or its seeds."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page, and {path} is not. End its name with .html.")
    if not groups:
        raise InputError("Name an experiment to report on. `evod status` lists them.")
    variants = {
        name: [ExperimentView(one, one.status()) for one in seeds] for name, seeds in groups.items()
    }
    begun = {name: [v for v in seeds if v.has_results] for name, seeds in variants.items()}
    if not any(begun.values()):
        next(iter(groups.values()))[0].individual()  # Raises the error that says what to do.
    template = environment("evod.report", lambda *_, **__: None).get_template("report.html")
    page = template.render(
        title=", ".join(groups),
        studies=studies(variants) if sum(map(len, groups.values())) > 1 else [],
        chapters=[(name, len(seeds), _middle(seeds)) for name, seeds in begun.items() if seeds],
    )
    save(page.encode(), path)


def _middle(seeds: Sequence[ExperimentView]) -> ExperimentView:
    def loss(view: ExperimentView) -> float:
        value = view.status["fitness"]
        return math.inf if value is None else view.objective.loss(value)

    return sorted(seeds, key=loss)[len(seeds) // 2]
