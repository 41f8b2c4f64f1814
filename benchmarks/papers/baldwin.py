"""The experiment that Boers et al. (1995) propose: no growth, Baldwinian and Lamarckian."""

import os
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import numpy as np

import evod
from benchmarks.papers import charts
from benchmarks.papers.charts import MUTED, NEGATIVE, POSITIVE
from benchmarks.papers.page import beats, claims, median, spread, table
from benchmarks.papers.study import Row, Study, column

KINDS = {
    "none": ("no growth", MUTED),
    "baldwinian": ("Baldwinian", POSITIVE),
    "lamarckian": ("Lamarckian", NEGATIVE),
}
TESTS = {
    "fixed": "trained as born",
    "growing": "left to grow",
    "charged": "left to grow, and charged for it",
}
SHARES = (0.25, 0.5, 0.75, 1.0)
"""Of the work. The best so far is tested after each."""


def best_so_far(lab: evod.Lab, experiment: evod.Experiment, share: float) -> str:
    if share == 1:
        return experiment.best()["genotype"]
    return lab.sql(f"""
        WITH spent AS (
            SELECT trial, sum(work) OVER (ORDER BY trial) AS work
            FROM trials WHERE experiment_id = {experiment.id}
        )
        SELECT genotype FROM individuals
        JOIN experiments e ON e.id = experiment_id JOIN spent ON trial = born_trial
        WHERE e.id = {experiment.id} AND spent.work <= {share} * max_work
        ORDER BY loss NULLS LAST LIMIT 1""")[0]["genotype"]


def examine(study: Study, experiment: evod.Experiment, genotype: str) -> Row:
    """Fresh trainings, with and without growth, whichever way the genotype was bred."""
    settings = experiment.settings
    cost, growth = settings.search.connection_cost, settings.growth.model_dump()
    fixed = study.evaluate("what-where", genotype, replicates=32, seed=settings.seed)
    lives = [
        study.evaluate("what-where", genotype, replicates=16, seed=seed, grow=True, growth=growth)
        for seed in (2 * settings.seed, 2 * settings.seed + 1)
    ]
    born, grown = fixed["connections"], fmean(life["growth"][-1]["connections"] for life in lives)
    tsse = fmean(column(lives, "mean"))
    return {
        "trials": experiment.status()["trials"],
        "born": born,
        "grown": grown,
        "fixed": fixed["mean"] + cost * born,
        "growing": tsse + cost * born,
        "charged": tsse + cost * grown,
    }


def report(study: Study) -> dict[str, str]:
    lab = study.run()

    def examined(kind: str, share: float) -> list[Row]:
        def one(experiment: evod.Experiment) -> Row:
            return examine(study, experiment, best_so_far(lab, experiment, share))

        with ThreadPoolExecutor(os.cpu_count()) as threads:  # The kernel holds no GIL.
            return list(threads.map(one, lab.experiments(kind)))

    results = {(kind, share): examined(kind, share) for kind in KINDS for share in SHARES}
    draw(results)

    def compare(ours: str, theirs: str, test: str, share: float = 1.0) -> tuple[str, bool]:
        return beats(*(column(results[kind, share], test) for kind in (ours, theirs)))

    def winner(test: str) -> str:
        first, *others = sorted(KINDS, key=lambda kind: median(column(results[kind, 1.0], test)))
        tied = [first, *(other for other in others if not compare(first, other, test)[1])]
        return " = ".join(KINDS[kind][0] for kind in tied)

    figures = {"trials": "trials", "born": "connections at birth", "grown": "after growth"}
    figures |= {test: f"loss, {words}" for test, words in TESTS.items()}
    rows = [
        [
            label,
            *(spread(column(results[kind, 1.0], key)) for kind in KINDS),
            winner(key) if key in TESTS else "",
        ]
        for key, label in figures.items()
    ]
    comparisons = {
        "Baldwinian ends better than no growth": ("baldwinian", "none", 1.0),
        "Baldwinian is ahead of it at a quarter of the work": ("baldwinian", "none", 0.25),
        "Baldwinian ends better than Lamarckian": ("baldwinian", "lamarckian", 1.0),
        "Lamarckian is ahead of it at a quarter of the work": ("lamarckian", "baldwinian", 0.25),
    }
    verdicts = [
        (claim, TESTS[test], *compare(ours, theirs, test, share))
        for claim, (ours, theirs, share) in comparisons.items()
        for test in TESTS
    ]
    return {
        "baldwin": table(["", *(label for label, _ in KINDS.values()), "best"], rows),
        "baldwin claims": claims(*verdicts, source="test"),
    }


def draw(results: dict[tuple[str, float], list[Row]]) -> None:
    figure = charts.figure(2.7)
    percent = [100 * share for share in SHARES]
    for axes, (test, title) in zip(figure.subplots(1, 3), TESTS.items(), strict=True):
        for kind, (label, colour) in KINDS.items():
            losses = [column(results[kind, share], test) for share in SHARES]
            charts.band(axes, percent, np.transpose(losses), colour, label)
        axes.set(title=title, xlabel="work spent, %", xticks=percent, xmargin=0)
    figure.axes[0].set(ylabel="fresh loss of the best so far", yscale="log")
    figure.axes[0].yaxis.set_major_formatter("{x:g}")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    charts.save(figure, "baldwin")
