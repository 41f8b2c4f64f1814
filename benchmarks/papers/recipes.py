"""One recipe, and the family of networks that it develops into."""

from itertools import pairwise

from benchmarks.papers import charts
from benchmarks.papers.page import claims
from benchmarks.papers.study import Study
from evod.encodings.lsystem import LSystem
from evod.problems.patterns.papers import paper_task
from evod.problems.patterns.settings import PatternSettings

TASK, RECIPE = "four-quadrant", "A A>[BB]0A B>BB"


def grammar(rewrites: int) -> LSystem:
    network = {"encoding": "lsystem", "rewrites": rewrites, "modules": 8}
    return LSystem(PatternSettings.resolve({"task": TASK, "network": network}), paper_task(TASK))


def report(_: Study) -> dict[str, str]:
    family = [grammar(rewrites) for rewrites in range(1, 6)]
    draw(family[:3])
    sizes = [member.develop(RECIPE).connections for member in family]
    ours = f"{', '.join(map(str, sizes))} connections after 1 to {len(sizes)} rewrites"
    grows = all(smaller < larger for smaller, larger in pairwise(sizes))
    return {"recipes": claims(("A small recipe scales to large networks", "yes", ours, grows))}


def draw(family: list[LSystem]) -> None:
    figure, task = charts.figure(2.6), paper_task(TASK)
    panels = list(zip(family, figure.subplots(1, 3, width_ratios=[3, 4, 5]), strict=True))
    for member, axes in panels:
        axes.set_title(member.rewrite(RECIPE), family="monospace")
        axes.set_axis_off()
    charts.settle(figure)
    for member, axes in panels:
        charts.draw_network(member.develop(RECIPE), task.input_names, task.output_names, axes=axes)
    charts.save(figure, "recipe")
