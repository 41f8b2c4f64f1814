"""The three runs of Miller, Todd and Hegde (1989), with their own GA."""

import math
from collections import Counter
from collections.abc import Iterable
from statistics import fmean

import numpy as np

import evod
from benchmarks.papers import charts
from benchmarks.papers.charts import NEGATIVE, POSITIVE, draw_network
from benchmarks.papers.page import claims, count, is_lower, median, mostly, number, spread, table
from benchmarks.papers.race import COPIES
from benchmarks.papers.study import Study, column

XOR_SOLVED = 0.05
XOR_DESIGNS = {
    "standard, 4 units (Figure 2a)": "000000000000110001000000111001",
    "standard, 5 units (2b)": "000000000000110001110001001101",
    "with one direct link (2c)": "000000000000110001110001101101",
    "fully connected": "000000000000110001111001111101",
}
QUADRANT_SOLVED = 25
ONE_LAYER, TWO_LAYERS = "h1=4(i1) o1(h1)", "h1=2(i1) h2=2(h1) o1(h2)"


class Runs:
    """The repeats of one task. Arrays are `[seed, generation, member]`."""

    def __init__(self, lab: evod.Lab, task: str) -> None:
        self.task, self.experiments = task, lab.experiments(task)
        self.winners = [experiment.best() for experiment in self.experiments]
        self.encoding = self.experiments[0].problem.encoding
        self._rows = lab.sql(f"""
            SELECT genotype, mean, {COPIES} AS copies
            FROM individuals JOIN experiments e ON e.id = experiment_id
            WHERE series = '{task}' ORDER BY e.id, born_trial""")

    def __getitem__(self, name: str) -> np.ndarray:
        population = self.encoding.settings.search.population
        return np.reshape(column(self._rows, name), (len(self.experiments), -1, population))

    def direct_links(self) -> list[bool]:
        """Whether each winner links an input straight to the output."""
        networks = map(self.encoding.develop, column(self.winners, "genotype"))
        return [any(0 <= s < net.inputs for s in net.units[-1].sources) for net in networks]


def first_generations(reached: Iterable[np.ndarray]) -> list[float]:
    return [int(run.argmax()) if run.any() else math.inf for run in reached]


def report(study: Study) -> dict[str, str]:
    lab = study.run()
    xor, quadrant, copy = runs = [Runs(lab, task) for task in ("xor", "four-quadrant", "copy")]
    draw_fitness(runs)
    draw_winners(runs)
    designs = {
        name: study.evaluate("xor", genotype, replicates=4096)["tsse"]
        for name, genotype in XOR_DESIGNS.items()
    }
    rates = [
        (name, f"`{XOR_DESIGNS[name]}`", f"{solved(tsse):.1%}", number(fmean(tsse)))
        for name, tsse in designs.items()
    ]
    return {
        "xor": xor_claims(xor, designs),
        "xor designs": table(["network", "genotype", "solved", "mean TSSE"], rates),
        "four-quadrant": quadrant_claims(quadrant, study),
        "copy": copy_claims(copy),
    }


def solved(tsse: list[float]) -> float:
    return fmean(value < XOR_SOLVED for value in tsse)


def xor_claims(runs: Runs, designs: dict[str, list[float]]) -> str:
    first = first_generations(runs["mean"].min(axis=2) < XOR_SOLVED)
    last = [Counter(map(runs.encoding.develop, run[10].tolist())) for run in runs["genotype"]]
    direct = runs.direct_links()
    _, standard, linked, _ = designs.values()
    return claims(
        (
            "A solution appears almost at once",
            "generation 1",
            f"generation {spread(first)}",
            median(first) <= 1,
        ),
        (
            "The population converges on one architecture",
            "within 10 generations",
            f"{spread([len(networks) for networks in last])} different networks remain",
            mostly([max(networks.values()) >= 0.9 * networks.total() for networks in last]),
        ),
        ("Winners link an input to the output", "several runs", count(direct), mostly(direct)),
        (
            "That link breaks symmetry, so that more trainings solve",
            "a conjecture",
            f"{solved(linked):.0%} with it, {solved(standard):.0%} without",
            is_lower(*(np.greater(tsse, XOR_SOLVED) for tsse in (linked, standard))),
        ),
        (
            "It speeds a typical training up",
            "a conjecture",
            f"TSSE {spread(linked)} with it, {spread(standard)} without",
            is_lower(linked, standard),
        ),
    )


def quadrant_claims(runs: Runs, study: Study) -> str:
    early = list(runs["mean"][:, 0].min(axis=1) < QUADRANT_SOLVED)
    before, after = runs["mean"][:, [0, 10]].mean(axis=2).T
    direct, evolved = runs.direct_links(), column(runs.winners, "tsse")
    one, two = (
        study.evaluate("four-quadrant", design, replicates=256)["mean"]
        for design in (ONE_LAYER, TWO_LAYERS)
    )
    return claims(
        ("Some founders succeed", "yes", f"in {count(early)} runs", mostly(early)),
        (
            "The population improves over 10 generations",
            "slowly",
            f"mean TSSE from {spread(before)} to {spread(after)}",
            is_lower(after, before),
        ),
        ("Winners skip layers, from input to output", "common", count(direct), mostly(direct)),
        (
            "They beat the layered designs",
            '"perhaps"',
            f"mean TSSE {spread(evolved)}; {count([tsse < min(one, two) for tsse in evolved])} do",
            median(evolved) < min(one, two),
        ),
        (
            "Two hidden layers are more accurate than one",
            "assumed",
            f"mean TSSE {number(two)} for 2-2-2-1, {number(one)} for 2-4-1",
            two < one,
        ),
    )


def copy_claims(runs: Runs) -> str:
    share = runs["copies"].mean(axis=2)
    first, converged = first_generations(share > 0), first_generations(share >= 0.9)
    at_once = [generation == 0 for generation in first]
    return claims(
        (
            "Founders rarely hold a solution",
            "1 run in 20",
            count(at_once),
            not mostly(at_once, 0.2),
        ),
        (
            "A solution is typically found early",
            "within 6 generations",
            f"generation {spread(first)}; {count([n <= 6 for n in first])} in time",
            median(first) <= 6,
        ),
        (
            "The population converges (90% are solutions)",
            "within 15 generations",
            f"generation {spread(converged)}",
            median(converged) <= 15,
        ),
    )


def draw_fitness(tasks: list[Runs]) -> None:
    figure = charts.figure(2.5)
    for axes, runs in zip(figure.subplots(1, 3), tasks, strict=True):
        chance = runs.encoding.task.chance
        fitness = chance - runs["mean"]
        generations = range(fitness.shape[1])
        charts.band(axes, generations, fitness.max(axis=2), POSITIVE, "best")
        charts.band(axes, generations, fitness.mean(axis=2), NEGATIVE, "mean")
        axes.set(title=runs.task, xlabel="generation", ylim=(0, 1.03 * chance), xmargin=0)
    figure.axes[0].set_ylabel("fitness: chance less TSSE")
    figure.axes[-1].legend(loc="lower right")
    charts.save(figure, "fitness")


def draw_winners(tasks: list[Runs]) -> None:
    figure = charts.figure(5.4)
    panels = figure.subplot_mosaic(
        [["xor", "copy"], ["four-quadrant", "four-quadrant"]],
        width_ratios=[4, 3],
        height_ratios=[4, 3],
    )
    for name, axes in panels.items():
        axes.set_title(name)
        axes.set_axis_off()
    charts.settle(figure)
    for runs in tasks:
        model, task = runs.experiments[0].model().model, runs.encoding.task
        names = task.input_names, task.output_names
        draw_network(model.network, *names, model.weights, panels[runs.task])
    charts.save(figure, "winners")
