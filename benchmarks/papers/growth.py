"""Figure 1 and Table 1 of Boers et al. (1995), and what they say of the What/Where task."""

from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm

from benchmarks.papers import charts
from benchmarks.papers.charts import INK, NEGATIVE
from benchmarks.papers.page import claims, count, is_lower, median, mostly, spread, table
from benchmarks.papers.study import Row, Study

SEEDS, SOLVED = 50, 0.5
WHAT, WHERE = range(1, 19), range(1, 10)
PUBLISHED = [(1, 1), (1, 2), (1, 3), (1, 4), (1, 5), (2, 5), *((n, 6) for n in range(2, 16))]
"""Table 1. The steps that it leaves out can only have gone to "what"."""

VARIANTS: dict[str, dict[str, Any]] = {
    "incoming weights": {},
    "outgoing weights": {"growth": {"deficiency": "outgoing"}},
    "sign changes": {"growth": {"deficiency": "signs"}},
    "incoming, best of 16 candidates": {"growth": {"candidates": 16}},
    "incoming, pooled over 16 replicates": {"replicates": 16},
}


def split(what: int, where: int) -> str:
    return f"h1={what}(i1) h2={where}(i1) o1(h1) o2(h2)"


def shared(units: int) -> str:
    return f"h1={units}(i1) o1(h1) o2(h1)"


class Paths:
    """Growth from one unit in each module, once for each seed."""

    def __init__(self, study: Study, settings: dict[str, Any]) -> None:
        settings = {"replicates": 1, "grow": True} | settings
        runs = [
            study.evaluate("what-where", split(1, 1), seed=seed, **settings)["growth"]
            for seed in range(1, SEEDS + 1)
        ]
        self.sizes = [[tuple(step["sizes"]) for step in run] for run in runs]
        self.solved = [run[-1]["tsse"] < SOLVED for run in runs]
        self.where_first = [path[1] == (1, 2) for path in self.sizes]
        self.what, self.where = zip(*(path[-1] for path in self.sizes), strict=True)
        self.added = [len(path) - 1 for path in self.sizes]

    def row(self) -> list[str]:
        figures = map(spread, (self.what, self.where, self.added))
        return [count(self.solved), count(self.where_first), *figures]

    def typical(self, step: int) -> tuple[float, ...]:
        """The median sizes after that step, or at the end of a path that is shorter."""
        reached = [path[min(step, len(path) - 1)] for path in self.sizes]
        return tuple(map(median, zip(*reached, strict=True)))


def report(study: Study) -> dict[str, str]:
    errors = {
        (what, where): study.evaluate("what-where", split(what, where), replicates=16)["mean"]
        for what in WHAT
        for where in WHERE
    }
    variants = {name: Paths(study, settings) for name, settings in VARIANTS.items()}
    paths = variants["incoming weights"]
    draw(errors, paths)
    steps = [*range(8), 19]
    sizes = [
        ["published", *("{}, {}".format(*PUBLISHED[step]) for step in steps)],
        ["evod", *("{:g}, {:g}".format(*paths.typical(step)) for step in steps)],
    ]
    head = ["deficiency from", "solved", '"where" first', "what", "where", "units added"]
    return {
        "table 1": table(["step", *steps], sizes),
        "growth variants": table(head, [[name, *each.row()] for name, each in variants.items()]),
        "growth claims": growth_claims(errors, *variants.values()),
        "split": split_claims(study),
    }


def best_split(errors: dict[tuple[int, int], float], units: int) -> tuple[int, int]:
    return min((sizes for sizes in errors if sum(sizes) == units), key=errors.__getitem__)


def growth_claims(errors: dict[tuple[int, int], float], *variants: Paths) -> str:
    paths, outgoing, signs, candidates, _ = variants

    def detour(path: list[tuple[int, int]]) -> float:
        return fmean(abs(sizes[0] - best_split(errors, sum(sizes))[0]) for sizes in path)

    def alike(other: Paths) -> tuple[str, bool]:
        same = [a and b for a, b in zip(other.solved, other.where_first, strict=True)]
        return f'{count(same)} start with "where" and solve', mostly(same, 0.8)

    detours = [detour(path) for path in paths.sizes]
    return claims(
        ("Growth learns the task", "yes", count(paths.solved), mostly(paths.solved, 0.9)),
        ('"Where" grows first', "yes", count(paths.where_first), mostly(paths.where_first, 0.9)),
        (
            "The sizes at the end, to within a unit",
            "15 and 6",
            f"{spread(paths.what)} and {spread(paths.where)}",
            abs(median(paths.what) - 15) <= 1 and abs(median(paths.where) - 6) <= 1,
        ),
        (
            "The path is optimal, to within a unit on average",
            "by eye",
            f"{spread(detours)} units from the best split",
            median(detours) <= 1,
        ),
        ("Outgoing weights give the same path", "rarely differs", *alike(outgoing)),
        ("Sign changes give the same path", "rarely differs", *alike(signs)),
        (
            "Trained candidates learn faster than random units",
            "yes",
            f"{spread(candidates.added)} steps against {spread(paths.added)}",
            is_lower(candidates.added, paths.added),
        ),
    )


def split_claims(study: Study) -> str:
    def trained(genotype: str) -> Row:
        return study.evaluate("what-where", genotype, replicates=128)

    def compare(what: int, where: int, units: int) -> tuple[str, bool]:
        two, one = trained(split(what, where)), trained(shared(units))
        return (
            f"{what} + {where} units, {two['connections']} connections: {spread(two['tsse'])}; "
            f"{units} shared, {one['connections']} connections: {spread(one['tsse'])}",
            is_lower(two["tsse"], one["tsse"]),
        )

    direct = trained("o1(i1) o2(i1)")["tsse"]
    return claims(
        ("It can be learnt with no hidden layer", "yes", spread(direct), min(direct) < SOLVED),
        ("A split layer beats a shared one of as many units", "yes", *compare(15, 6, 21)),
        ("The same, at about as many connections", "not said", *compare(14, 4, 14)),
    )


def draw(errors: dict[tuple[int, int], float], paths: Paths) -> None:
    figure = charts.figure(3.7)
    axes = figure.subplots()
    surface = [[errors[what, where] for what in WHAT] for where in WHERE]
    mesh = axes.pcolormesh(WHAT, WHERE, surface, norm=LogNorm(0.1, 10_000), cmap="Blues")
    scale = figure.colorbar(mesh, label="mean TSSE after 300 epochs", format="%g", pad=0.02)
    scale.ax.set_ylim(0.1, np.max(surface))
    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, (SEEDS, 2))
    for path, shift in zip(paths.sizes, jitter, strict=True):
        (line,) = axes.plot(*(path + shift).T, color=NEGATIVE, lw=0.7, alpha=0.45)
        axes.plot(*(path[-1] + shift), "o", color=NEGATIVE, ms=2.5)
    line.set_label(f"evod, {SEEDS} seeds")
    axes.plot(*np.transpose(PUBLISHED), "o-", color=INK, ms=3.5, label="the paper's Table 1")
    best = [best_split(errors, sum(sizes)) for sizes in PUBLISHED]
    axes.plot(*np.transpose(best), "D", mfc="white", mec=INK, ms=4.5, label="the best split")
    axes.set(xlabel='units for "what"', ylabel='units for "where"', xticks=WHAT, yticks=WHERE)
    figure.legend(loc="outside upper center", ncols=3)
    charts.save(figure, "growth")
