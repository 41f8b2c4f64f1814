"""The report as one page of HTML, with no scripts and nothing to fetch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from evod.core import wording
from evod.core.arrays import Doubles, Floats
from evod.networks.network import Network
from evod.problems.tables.settings import TableSettings
from evod.problems.tables.table import Summary
from evod.report import charts
from evod.report.ancestry import draw_lineage
from evod.report.drawing import draw_network
from evod.report.history import BIRTHS, Payoff, Populations
from evod.report.pictures import svg
from evod.store.trends import Birth

Row = Mapping[str, Any]


@dataclass
class Run:
    """One experiment, in enough detail to compare it."""

    status: Row
    best: Row
    history: Populations
    summary: Summary | None
    verdict: list[str]

    @property
    def result(self) -> float | None:
        """The figure that it is judged by."""
        score = "test_score" if self.best["confirmed"] else "score"
        return self.best.get(score if self.summary else "tsse")

    @property
    def measure(self) -> str:
        """What `result` is."""
        metric, confirmed = self.best["metric"], self.best["confirmed"]
        if metric:
            return f"{'test' if confirmed else 'validation'} {metric}"
        return "TSSE on fresh trainings" if confirmed else "unconfirmed TSSE"

    @property
    def subject(self) -> str:
        if self.summary:
            return f"{self.summary.target}, from {self.summary.rows:,} rows"
        return f"the {getattr(self.history.encoding.settings, 'task', None) or 'given'} task"


@dataclass
class Chapter:
    """A name, with its repeats if it is a series, and all about the run that stands for them."""

    name: str
    runs: list[Run]
    shown: Run
    network: Network
    weights: Floats | None
    noise: Doubles
    """At each moment, how far chance may have moved the leader's figure."""
    front: Sequence[Row]
    lineage: Sequence[Row]
    dots: list[Birth]
    payoffs: list[Payoff]


def render(chapters: Sequence[Chapter]) -> str:
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {
        "figure": wording.figure,
        "score": wording.score_text,
        "duration": wording.duration,
        "count": "{:,}".format,
        "percent": "{:.0%}".format,
        "svg": _inline,
    }
    return pages.get_template("page.html.jinja").render(
        chapters=[(chapter, _figures(chapter), _settings(chapter.shown)) for chapter in chapters],
        comparisons=_comparisons(chapters),
        most_births=BIRTHS,
    )


def _inline(figure: Figure) -> Markup:
    return Markup(svg(figure))  # Matplotlib escapes the text in it.


def _comparisons(chapters: Sequence[Chapter]) -> list[tuple[str, Figure]]:
    """A chart for each subject that more than one run worked on."""
    subjects: dict[tuple[str, str | None], dict[str, list[Populations]]] = {}
    for chapter in chapters:
        rivals = subjects.setdefault((chapter.shown.subject, chapter.shown.best["metric"]), {})
        rivals[chapter.name] = [run.history for run in chapter.runs]
    return [
        (subject, charts.draw_comparison(rivals, metric))
        for (subject, metric), rivals in subjects.items()
        if sum(map(len, rivals.values())) > 1
    ]


def _figures(chapter: Chapter) -> dict[str, Figure]:
    """Those that there is something to show in."""
    best, history, network = chapter.shown.best, chapter.shown.history, chapter.network
    task = history.encoding.task
    figures = {
        "network": draw_network(network, task.input_names, task.output_names, chapter.weights),
        "ancestry": draw_lineage(chapter.lineage),
    }
    if chapter.shown.result is not None:
        figures["progress"] = charts.draw_progress(
            history, chapter.noise, chapter.dots, best["metric"]
        )
        figures["sizes"] = charts.draw_sizes(chapter.front, best, chapter.dots, task.chance)
        if len(best["growth"]) > 1:
            figures["growth"] = charts.draw_growth(best["growth"])
    if shares := history.frequencies(network):
        kept = history.link_names(network)
        figures["frequencies"] = charts.draw_frequencies(history.moments, shares, kept)
    return figures


def _settings(run: Run) -> dict[str, Any]:
    """Less the sections that had no effect on this run."""
    settings = run.history.encoding.settings
    unused = ("task",) if run.summary else tuple(TableSettings.model_fields)
    if settings.search.inheritance == "none":
        unused += ("growth.",)
    return {key: value for key, value in settings.flat().items() if not key.startswith(unused)}
