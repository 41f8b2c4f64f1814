"""Charts of individuals: the population, the front, and what one of them scored."""

from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any

from evod.core.objective import Objective
from evod.core.problem import BaseProblem
from evod.core.trial import Individual
from evod.core.wording import Row, figure
from evod.problems.functions.text import short
from evod.views.figures.axes import (
    OWN_INK,
    by_name,
    chart,
    count_axis,
    fitness_axis,
    layer,
    name_axis,
    number_axis,
)
from evod.views.figures.figure import Figure, Spec
from evod.views.noise import Noise
from evod.views.style import DOT, INK, MUTED, NEGATIVE, POSITIVE, inks, labels, plain

_BASELINES = {"linear_score": ("linear model", INK), "trivial_score": ("trivial guess", DOT)}


def point(problem: BaseProblem, member: Individual, x: object) -> Spec:
    """A row that puts it at the height of its fitness."""
    fitness, objective = problem.fitness(member), problem.objective
    tip = f"individual {member.id}\n{objective.name} {objective.text(fitness)}"
    tip += f"\n{member.size:,} connections" if member.size else ""
    tip += f"\n{member.evaluations:,} evaluation{'s' * (member.evaluations != 1)}"
    return {"x": x, "y": fitness, "individual": member.id, "tip": tip}


def population(noise: Noise, ranked: Sequence[Individual]) -> Figure:
    problem, places = noise.problem, list(enumerate(ranked, 1))
    dots = [point(problem, member, x) | {"count": member.evaluations} for x, member in places]
    bars = [
        {"x": x, "y": ends[0], "y2": ends[1]}
        for x, member in places
        if (ends := noise.interval(member))
    ]
    # Two evaluations give an interval so wide that it would flatten the rest.
    widths = [row["y2"] - row["y"] for row in bars]
    usual = [row for row in bars if row["y2"] - row["y"] <= 2 * median(widths)]
    reach = [
        row[end] for row in usual for end in ("y", "y2") if row[end] != problem.objective.least
    ]
    y = fitness_axis(problem.objective, [*reach, dots[0]["y"]], [row["y"] for row in dots])
    bars = [row | {"y": max(row["y"], y["scale"]["domain"][0])} for row in bars]
    area = {"field": "count", "type": "quantitative", "scale": {"range": [30, 170]}}
    spec = chart(
        count_axis("rank", len(ranked)),
        y,
        layer("rule", bars, color=POSITIVE, opacity=0.45, strokeWidth=1.5),
        layer("circle", dots, {"size": area}, color=POSITIVE, opacity=1),
    )
    key = {"member, larger with more evaluations": (POSITIVE, "dot")}
    return Figure(spec, key | ({"95% interval": (POSITIVE, "line")} if bars else {}))


def front(
    problem: BaseProblem,
    cost_name: str,
    members: Sequence[Individual],
    others: Sequence[Individual],
    best: Row,
) -> Figure:
    """Cost against fitness. The winner alone has a figure that played no part in the search."""
    steps, dots = ([point(problem, m, problem.cost(m)) for m in some] for some in (members, others))
    winner = [row for row in steps if row["individual"] == best["individual"]]
    key = {"front": (POSITIVE, "line"), "winner": (INK, "ring")}
    confirmed, bar, levels = [], [], []
    if best.get("confirmed") and winner:
        key["confirmed, with its 95% interval"] = NEGATIVE, "dot"
        confirmed = [{"x": winner[0]["x"], "y": best["fitness"]}]
        if ends := best["interval"]:
            bar = [{"x": winner[0]["x"], "y": ends[0], "y2": ends[1]}]
    for name, (label, ink) in _BASELINES.items():
        if (value := best.get(name)) is not None:
            key[f"{label}: {problem.objective.text(value)}"] = ink, "dash"
            levels.append(layer("rule", [{"y": value}], color=ink, strokeDash=[5, 4]))
    heights = [row["y"] for row in steps + confirmed] + [row["y2"] for row in bar]
    heights.append(best.get("linear_score"))
    y = fitness_axis(problem.objective, heights, [row["y"] for row in dots])
    bar = [row | {"y": max(row["y"], y["scale"]["domain"][0])} for row in bar]
    spec = chart(
        number_axis(cost_name, [row["x"] for row in steps + dots], log_from=12),
        y,
        layer("circle", dots, color=DOT, size=16, opacity=0.75),
        *levels,
        layer("line", steps, color=POSITIVE, strokeWidth=2, interpolate="step-after"),
        layer("rule", bar, color=NEGATIVE, strokeWidth=2),
        layer("circle", confirmed, color=NEGATIVE, size=60, opacity=1),
        layer("point", winner, color=INK, size=230, strokeWidth=1.5, opacity=1),
        layer("circle", steps, color=POSITIVE, size=45, opacity=1),
    )
    return Figure(spec, key)


def evaluations(
    objective: Objective,
    searched: Sequence[tuple[int, float | None]],
    fresh: Sequence[float | None],
) -> Figure:
    """One individual's, in their order: those of the search, and then those that confirmed it."""
    parts = [(f"trial {trial}", POSITIVE, value) for trial, value in searched]
    parts += [("confirmation", NEGATIVE, value) for value in fresh]
    rows: list[Spec] = [
        {"x": x, "y": value, "ink": ink, "tip": f"{source}: {figure(value)}"}
        for x, (source, ink, value) in enumerate(parts, 1)
    ]
    spec = chart(
        count_axis("evaluation", len(rows)),
        fitness_axis(objective, [row["y"] for row in rows]),
        layer("circle", rows, OWN_INK, size=50 if len(rows) < 60 else 20, opacity=0.85),
        height=170,
    )
    key = {"in the search": (POSITIVE, "dot")}
    return Figure(spec, key | ({"fresh, to confirm it": (NEGATIVE, "dot")} if fresh else {}))


def growth(objective: Objective, steps: Sequence[Row]) -> Figure:
    names = [f"module {s['module']} gained a unit" if s["module"] else "at birth" for s in steps]
    rows = [
        {"x": step["connections"], "y": step["tsse"], "name": name}
        for step, name in zip(steps, names, strict=True)
    ]
    colours = inks(sorted(set(names)))
    spec = chart(
        number_axis("connections", [row["x"] for row in rows]),
        fitness_axis(objective, [row["y"] for row in rows]),
        layer("line", rows, color=DOT),
        layer("circle", rows, by_name("color", colours), size=70, opacity=1),
    )
    return Figure(spec, {name: (ink, "dot") for name, ink in colours.items()})


def gene(problem: BaseProblem, tried: Mapping[Individual, Any], winning: Any) -> Figure:
    """Fitness against one gene's value."""
    values = [*tried.values(), winning]
    if all(type(value) in (int, float) for value in values) and len(set(values)) > 2:
        x = number_axis(None, values)
    else:
        tried = {member: plain(short(value, 24)) for member, value in tried.items()}
        winning = plain(short(winning, 24))
        x = name_axis(sorted({*tried.values(), winning}), labelOverlap=True)
    dots = [point(problem, member, value) for member, value in tried.items()]
    y = fitness_axis(problem.objective, [], [row["y"] for row in dots])
    y["axis"]["title"] = None
    spec = chart(
        x,
        y,
        layer("rule", [{"x": winning}], color=NEGATIVE, strokeWidth=1.5),
        layer("circle", dots, color=POSITIVE, size=18, opacity=0.45),
        height=150,
    )
    return Figure(spec)


def results(objective: Objective, groups: Mapping[str, Mapping[str, float]]) -> Figure:
    """For each name, the result of each of its seeds, and their median."""
    names = labels(groups, 70)
    dots, middles = list[Spec](), list[Spec]()
    for name, seeds in zip(names, groups.values(), strict=True):
        middles.append({"x": median(seeds.values()), "y": name})
        for seed, value in seeds.items():
            tip = f"{plain(seed, 70)}: {objective.text(value)}"
            dots.append({"x": value, "y": name, "name": name, "tip": tip})
    lines = max(name.count(",") for name in names) + 1  # One for each key that was swept.
    spec = chart(
        fitness_axis(objective, [row["x"] for row in dots]),
        name_axis(names, grid=True, labelExpr="split(datum.label, ',')", labelOffset=6 - 6 * lines),
        layer("circle", dots, by_name("color", inks(names)), size=80, opacity=0.7),
        layer("tick", middles, color=INK, thickness=2, size=22, opacity=1),
        height=max((20 + 14 * lines) * len(names), min(80 * len(names), 320)),
    )
    return Figure(spec, {"a seed": (MUTED, "dot"), "median": (INK, "line")})
