"""How many trials each search needs to find the ten links of pattern copying."""

import math

import numpy as np

import evod
from benchmarks.papers import charts
from benchmarks.papers.charts import MUTED, NEGATIVE, POSITIVE
from benchmarks.papers.page import beats, claims, count, median, number, spread, table
from benchmarks.papers.study import Row, Study, grouped

COPIES = " AND ".join(f"substr(genotype, {(10 + n) * 21 + n + 1}, 1) = '1'" for n in range(10))
"""SQL: whether each input feeds its own output, in a matrix of 20 rows and 21 columns."""

BUDGETS = (200, 300, 450, 600, 800, 1000, 1200)
SEARCHES = {
    "genitor": ("GENITOR, `rows` (the default)", POSITIVE, "-"),
    "genitor-row": ("GENITOR, `row`", POSITIVE, "--"),
    "generational-rows": ("generational, `rows`", NEGATIVE, "-"),
    "generational": ("generational, `row` (the paper's)", NEGATIVE, "--"),
    "mutation": ("generational, no crossover", NEGATIVE, ":"),
    "random": ("random search", MUTED, "-"),
}


def finds(lab: evod.Lab) -> list[Row]:
    return lab.sql(f"""
        SELECT name, series, trials, (
            SELECT min(born_trial) + 1 FROM individuals WHERE experiment_id = e.id AND {COPIES}
        ) AS found
        FROM experiments e""")


def run(study: Study) -> dict[str, list[float]]:
    """Only the runs that are still looking go on. A raised budget continues the same history."""
    lab = study.run()
    for budget in BUDGETS:
        looking = [row for row in finds(lab) if not row["found"] and row["trials"] < budget]
        for row in looking:
            lab.resume(row["name"], trials=budget)
        if looking:
            study.run()
    return {
        series: [row["found"] or math.inf for row in rows]
        for series, rows in grouped(finds(lab), "series").items()
    }


def report(study: Study) -> dict[str, str]:
    trials = run(study)
    draw(trials)
    rows = [
        (label, spread(trials[name]), count([found < math.inf for found in trials[name]]))
        for name, (label, *_) in SEARCHES.items()
    ]

    def within(share: float, ours: str, theirs: str) -> tuple[str, bool]:
        ratio = median(trials[ours]) / median(trials[theirs])
        return f"{ratio:.2f}", ratio <= share

    default, ga = median(trials["genitor"]), trials["generational"]
    return {
        "race": table(["search", "trials", f"found within {BUDGETS[-1]:,}"], rows),
        "race claims": claims(
            (
                "The GA needs fewer trials than random search",
                "300 against 1,000",
                *beats(ga, trials["random"]),
            ),
            ("Crossover by row helps it", "inferred", *beats(ga, trials["mutation"])),
        ),
        "race targets": claims(
            ("GENITOR's median trials", "at most 260", number(default), default <= 260),
            ("As a share of the paper's GA's", "1/2", *within(1 / 2, "genitor", "generational")),
            ("As a share of random search's", "1/3", *within(1 / 3, "genitor", "random")),
            (
                "As a share of the GA's, both by `row`",
                "1/2",
                *within(1 / 2, "genitor-row", "generational"),
            ),
            (
                "As a share of the GA's, both by `rows`",
                "1/2",
                *within(1 / 2, "genitor", "generational-rows"),
            ),
            source="target",
        ),
    }


def draw(trials: dict[str, list[float]]) -> None:
    figure = charts.figure(2.8)
    axes, x = figure.subplots(), np.arange(BUDGETS[-1] + 1)
    for name, (label, colour, dashes) in SEARCHES.items():
        found = np.less_equal.outer(trials[name], x).mean(axis=0)
        axes.plot(x, 100 * found, dashes, color=colour, label=label.replace("`", ""))
    axes.set(xlabel="trials", ylabel="runs that have found all ten links, %")
    axes.set(xmargin=0, ylim=(0, 102))
    figure.legend(loc="outside right center")
    charts.save(figure, "race")
