"""Gather what a report shows."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from evod.core.errors import InputError
from evod.core.saving import save
from evod.core.trial import Individual
from evod.problems.tables.search.ranking import sampling_error
from evod.report.history import Populations, dots, payoffs
from evod.report.page import Chapter, Run, render
from evod.report.picture_files import drawable, network_encoding
from evod.results.ancestry import Ancestor
from evod.results.reader import Reader

ANCESTORS = 20


def write_report(groups: Mapping[str, Sequence[Reader]], path: Path) -> None:
    """`groups` holds, for each name, its experiment or the repeats of its series."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page, and {path} is not. End its name with .html.")
    if not groups:
        raise InputError("Name an experiment to report on. `evod status` lists them.")
    save(render([_chapter(*group) for group in groups.items()]).encode(), path)


def _chapter(name: str, experiments: Sequence[Reader]) -> Chapter:
    # With no results at all, the first one raises the error that says so.
    begun = [one for one in experiments if one.status()["trials"]] or experiments
    runs = {experiment: _run(experiment) for experiment in begun}
    median = sorted(runs, key=lambda experiment: _merit(runs[experiment]))[(len(runs) - 1) // 2]
    winner, islands = runs[median].best["individual"], median.settings.search.islands
    network, _, _, weights = drawable(median, winner)
    front, lineage = median.front(), _nearest_ancestors(median, winner)
    with median.database.reading() as connection:
        births = dots(connection, median.id, islands), payoffs(connection, median.id, islands)
    noise = np.array([_noise(median, one) for one in runs[median].history.leaders], np.float64)
    return Chapter(
        name, [*runs.values()], runs[median], network, weights, noise, front, lineage, *births
    )


def _run(experiment: Reader) -> Run:
    verdict = experiment.problem.verdict_lines
    best, status, about = (
        experiment.best(),
        experiment.status(),
        getattr(experiment.problem, "about", None),
    )
    encoding = network_encoding(experiment)
    with experiment.database.reading() as connection:
        history = Populations(connection, experiment.id, encoding, status["trials"])
    return Run(status, best, history, about.summary if about else None, verdict(best))


def _noise(experiment: Reader, leader: Individual | None) -> float | None:
    """Two standard errors of its score or its mean TSSE."""
    if leader is None:
        return None
    if about := getattr(experiment.problem, "about", None):
        return 2 * sampling_error(1 - (leader.score or 0.0), about.summary.searched_rows)
    error = experiment.problem.estimate(leader).standard_error
    return error and 2 * error


def _merit(run: Run) -> float:
    return -math.inf if run.result is None else run.result if run.summary else -run.result


def _nearest_ancestors(experiment: Reader, individual: int) -> list[Ancestor]:
    """With two parents each they double at every step, so a shallow look comes first."""
    for depth in 4, 8, ANCESTORS:
        if len(rows := experiment.lineage(individual, depth)) >= ANCESTORS:
            break
    return rows[:ANCESTORS]
