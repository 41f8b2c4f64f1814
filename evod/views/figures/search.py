"""Charts of a search over time."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from evod.core.arrays import Doubles
from evod.views.figures.axes import (
    OWN_INK,
    by_name,
    chart,
    fitness_axis,
    layer,
    name_axis,
    number_axis,
    share_axis,
    trials_axis,
)
from evod.views.figures.figure import Figure, Spec
from evod.views.figures.members import point
from evod.views.history import LONG, History
from evod.views.noise import Noise
from evod.views.style import DOT, INK, MUTED, NEGATIVE, PALETTE, POSITIVE, inks, labels
from evod.views.traits import Traits

MOST_ISLANDS = 16
MOST_CURVES = 2 * len(PALETTE)
"""Each colour is used twice: solid, and then dashed."""


def progress(history: History, noise: Noise) -> Figure:
    problem, moments = history.problem, history.moments
    leaders = list(zip(moments, history.leaders, strict=True))
    best = [point(problem, leader, x) for x, leader in leaders]
    band = [
        {"x": x, "y": found[0], "y2": found[1]}
        for x, leader in leaders
        if (found := noise.interval(leader))
    ]
    middle = [
        {"x": x, "y": problem.fitness(members[len(members) // 2])}
        for x, members in zip(moments, history.members, strict=True)
    ]
    dots = [point(problem, one, one.born_trial + 1) for one in history.dots]
    homes = history.island_leaders() if problem.settings.search.islands > 1 else {}
    islands = [
        {"x": x, "y": problem.fitness(leader), "island": island}
        for island, home in sorted(homes.items())[:MOST_ISLANDS]
        for x, leader in home.items()
    ]
    ends = [row[e] for row in band[-1:] for e in ("y", "y2") if row[e] != problem.objective.least]
    lines = [row["y"] for row in best + middle]
    y = fitness_axis(problem.objective, lines + ends, [row["y"] for row in dots], share=0.7)
    if least := y["scale"].get("type") == "log" and y["scale"]["domain"][0]:
        band = [row | {"y": max(row["y"], least)} for row in band]
    spec = chart(
        trials_axis(moments[-1]),
        y,
        layer("circle", dots, color=DOT, size=16, opacity=0.75),
        layer("area" if len(band) == len(best) else "rule", band, color=POSITIVE, opacity=0.18),
        layer("line", islands, {"detail": {"field": "island"}}, color=INK, strokeWidth=0.6),
        layer("line", middle, color=NEGATIVE, strokeWidth=1.5),
        layer("line", best, color=POSITIVE, strokeWidth=2.5, strokeJoin="round"),
        layer("circle", best, color=POSITIVE, size=70, opacity=float(len(best) == 1)),
    )
    key = {"best member": (POSITIVE, "line")}
    key |= {"its 95% interval": (POSITIVE, "band")} if band else {}
    key |= {"each island's best": (INK, "line")} if islands else {}
    return Figure(spec, key | {"median member": (NEGATIVE, "line"), "births": (DOT, "dot")})


def sizes(history: History, name: str) -> Figure:
    """The cost that the front trades against fitness, which is called `name`."""
    cost, best, mean = history.problem.cost, [], []
    for x, members in zip(history.moments, history.members, strict=True):
        if costs := [price for member in members if (price := cost(member)) is not None]:
            best.append({"x": x, "y": cost(members[0])})
            mean.append({"x": x, "y": fmean(costs)})
    spec = chart(
        trials_axis(history.moments[-1]),
        number_axis(name, [row["y"] for row in best + mean]),
        layer("line", mean, color=NEGATIVE, strokeWidth=1.5),
        layer("line", best, color=POSITIVE, strokeWidth=2.5, strokeJoin="round"),
        height=170,
    )
    return Figure(spec, {"best member": (POSITIVE, "line"), "population mean": (NEGATIVE, "line")})


def diversity(traits: Traits) -> Figure:
    lines = {
        "distance between members": (POSITIVE, traits.distance()),
        "distinct genotypes": (NEGATIVE, traits.distinct()),
    }
    layers = [
        layer("line", _rows(traits.moments, shares), color=ink, strokeWidth=2, strokeJoin="round")
        for ink, shares in lines.values()
    ]
    spec = chart(trials_axis(traits.moments[-1]), share_axis(None), *layers)
    return Figure(spec, {label: (ink, "line") for label, (ink, _) in lines.items()})


def _rows(moments: Sequence[int], values: Sequence[float | None]) -> list[Spec]:
    return [{"x": x, "y": y} for x, y in zip(moments, values, strict=True)]


def families(moments: Sequence[int], shares: Mapping[int, Doubles]) -> Figure:
    """The most lasting founders, stacked, and all the others as one."""
    named = list(shares)[: len(PALETTE)]
    colours = inks(f"founder {id_}" for id_ in named)
    rows, floor = list[Spec](), np.zeros(len(moments))
    for name, id_ in zip(colours, named, strict=True):
        about = {"name": name, "individual": id_, "tip": f"{name}: {shares[id_][-1]:.0%} at last"}
        ends = zip(moments, floor, floor := floor + shares[id_], strict=True)
        rows += [{"x": x, "y": low, "y2": high} | about for x, low, high in ends]
    key = {name: (ink, "dot") for name, ink in colours.items()}
    key |= {f"{others:,} others": (DOT, "dot")} if (others := len(shares) - len(named)) else {}
    rest = [row | {"y2": 1} for row in _rows(moments, floor.tolist())]
    spec = chart(
        trials_axis(moments[-1]),
        share_axis(None),
        layer("area", rest, color=DOT, opacity=0.5),
        layer("area", rows, by_name("color", colours), opacity=0.9),
    )
    return Figure(spec, key)


def frequencies(traits: Traits) -> Figure:
    """A strip for each trait, which is darker the more members have it."""
    moments, shares = traits.moments, traits.frequencies()
    starts = [int(moments[-1] > LONG), *moments[:-1]]
    names = dict(zip(shares, labels(shares, 44), strict=True))
    rows: list[Spec] = []
    for trait, found in shares.items():
        about = {"y": names[trait], "ink": POSITIVE if trait in traits.winning else MUTED}
        for start, end, share in zip(starts, moments, found.round(2).tolist(), strict=True):
            tip = f"{names[trait]}: {share:.0%} of the members"
            if rows and (rows[-1]["tip"], rows[-1]["x2"]) == (tip, start):
                rows[-1]["x2"] = end
            elif share:
                rows.append({"x": start, "x2": end, "share": share, "tip": tip} | about)
    channels = OWN_INK | {"opacity": {"field": "share", "type": "quantitative", "scale": None}}
    y = name_axis(list(names.values()))
    y["scale"]["paddingInner"] = 0.15
    spec = chart(
        trials_axis(moments[-1]), y, layer("rect", rows, channels), height=16 * max(len(names), 2)
    )
    return Figure(spec, {"the winner's": (POSITIVE, "dot"), "others": (MUTED, "dot")})


def curves(groups: Mapping[str, Sequence[History]]) -> Figure:
    """Each name's best member: the median over its seeds, and their middle half.

    A seed that ended sooner than the others keeps its last value.
    """
    names, lines, bands = labels(groups, 70), [], []
    objective = next(iter(groups.values()))[0].problem.objective
    for name, seeds in zip(names, groups.values(), strict=True):
        moments = max((history.moments for history in seeds), key=lambda moments: moments[-1])
        found = [np.interp(moments, h.moments, h.fitness(h.leaders)) for h in seeds]
        quartiles = np.quantile(found, [0.25, 0.5, 0.75], axis=0).T.tolist()
        for x, (low, middle, high) in zip(moments, quartiles, strict=True):
            tip = f"{name}\n{objective.text(middle)} after {x:,} trials"
            lines.append({"x": x, "y": middle, "name": name, "tip": tip})
            bands.append({"x": x, "y": low, "y2": high, "name": name})
    colours, dashed = inks(names), names[len(PALETTE) :]
    ink = by_name("color", colours)
    dash = by_name("strokeDash", {name: [5, 3] if name in dashed else [1, 0] for name in names})
    spec = chart(
        trials_axis(max(row["x"] for row in lines)),
        fitness_axis(objective, [row[end] for row in bands for end in ("y", "y2")]),
        layer("area", bands, ink, opacity=min(0.16, 0.6 / len(names))),
        layer("line", lines, ink | dash, strokeWidth=2.2, strokeJoin="round"),
        layer("circle", lines, size=70, opacity=0),
        height=300,
    )
    return Figure(spec, {n: (colours[n], "dash" if n in dashed else "line") for n in names})
