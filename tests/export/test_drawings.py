import re
import shutil
import subprocess
from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from random_models import HOSTILE, random_weights
from support.networks import random_network

from evod.core.objective import Objective
from evod.networks.network import BIAS, Network, Unit
from evod.report.dot import lineage_dot, network_dot
from evod.views.figures import network as networks
from evod.views.figures.family_tree import MOST_ROWS, family_tree
from evod.views.figures.layout import lay_out
from evod.views.genomes import Wiring
from evod.views.style import NEGATIVE, POSITIVE, plain

TSSE = Objective("TSSE")
SMALL = (
    Network(3, 1, (Unit((BIAS, 0, 2)), Unit((0, 3)))),
    ["x", "unused", "y"],
    ["out"],
    np.float32([0.5, -1.25, 2, 0.03, -40]),
)
SMALL_TEXTS = {"x", "y", "h1", "out", "-1.25", "+2.00", "+0.03", "-40"}
NAMES = [*HOSTILE, "nul\0bell\a", "</svg><script>", "$\\frac{$", "x" * 500]

needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def texts(document):
    found = ElementTree.fromstring(document).iterfind(".//{*}text")
    return {element.text.replace("\N{MINUS SIGN}", "-") for element in found}


def draw_network(*wiring):
    return networks.network(Wiring(*wiring))


def draw_lineage(rows):
    return family_tree(rows, TSSE)


def svg(figure):
    return figure.svg(500)


def lines(document):
    return ElementTree.fromstring(document).find(".//{*}g[@class='mark-path role-mark']")


def places(document):
    """Where each text is anchored."""
    found = ElementTree.fromstring(document).iterfind(".//{*}text")
    return {e.text: [*map(float, re.findall(r"[-\d.]+", e.get("transform")))] for e in found}


def graphviz(source):
    return subprocess.check_output(["dot", "-Tsvg"], input=source.encode())


def row(individual, depth, parents, **fields):
    figures = {"connections": 7, "fitness": None, "gain": None}
    rest = {"operator": "mutation", "change": "", **figures, **fields}
    return {"individual": individual, "depth": depth, "parents": parents, **rest}


FAMILY = [
    row(90, 0, [40, 70], operator="crossover", fitness=0.125, gain=0.5, change='+"$a$"\\ <b>'),
    row(40, 1, [33]),
    row(70, 1, [40, 40], gain=-0.25),
]


def test_a_small_network_shows_its_names_and_weights_but_no_unused_input():
    found = texts(svg(draw_network(*SMALL)))
    assert found >= SMALL_TEXTS | {"+0.50"}
    assert "unused" not in found


def test_colour_shows_the_sign_and_width_the_size():
    drawn = sorted(lines(svg(draw_network(*SMALL))), key=lambda e: float(e.get("stroke-width")))
    by_width = [line.get("stroke") for line in drawn]
    assert by_width == [POSITIVE, NEGATIVE, POSITIVE, NEGATIVE]


@pytest.mark.parametrize("seed", range(30))
def test_units_keep_apart_and_skip_links_pass_between_them(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 8, 3, hidden=seed)
    layout = lay_out(network, 36)
    assert set(layout.routes) == {link for link in network.links() if link[0] != BIAS}
    for (column, y), (other_column, other_y) in combinations(layout.units.values(), 2):
        assert column != other_column or abs(y - other_y) > layout.pitch - 1e-6
    for (source, destination), route in layout.routes.items():
        assert (route[0], route[-1]) == (layout.units[source], layout.units[destination])
        assert all(left[0] + 1 == right[0] for left, right in pairwise(route))
        for column, y in route[1:-1]:
            assert 0 < y < layout.height
            assert all(
                c != column or abs(y - u) > layout.pitch / 2 for c, u in layout.units.values()
            )


def test_a_shuffled_tree_is_drawn_without_crossings():
    units = [Unit(sources) for sources in [(0, 7), (2, 5), (1, 6), (3, 4), (8, 11), (9, 10)]]
    routes = lay_out(Network(8, 2, tuple(units)), 36).routes.values()
    for (a, b), (c, d) in combinations(routes, 2):
        assert a[0] != c[0] or (a[1] - c[1]) * (b[1] - d[1]) >= 0


@pytest.mark.parametrize(("hidden", "density"), [(0, 0), (2, 0.05), (3, 0.3), (30, 0.6)])
def test_any_network_and_names_fit_in_the_figure(hidden, density):
    rng = np.random.default_rng(hidden)
    network = random_network(rng, 20, 3, hidden=hidden, density=density)
    names = [f"WIDE NAME {n}" for n in range(20)]
    figure = draw_network(network, names, ["W" * 99, "b", "c"], random_weights(rng, network))
    root = ElementTree.fromstring(document := svg(figure))
    left, top = map(float, re.findall(r"[-\d.]+", root.find("{*}g").get("transform")))
    for x, y in places(document).values():
        assert 0 < left + x < float(root.get("width"))
        assert 0 < top + y < float(root.get("height"))
    assert float(root.get("width")) - left - places(document)[plain("W" * 99)][0] > 200


def test_of_a_huge_network_the_strongest_connections_are_drawn(monkeypatch):
    monkeypatch.setattr(networks, "MOST_LINES", 2)
    drawn = lines(svg(draw_network(*SMALL)))
    assert [line.get("stroke") for line in drawn] == [POSITIVE, NEGATIVE]


def hostile():
    return Network(len(NAMES), 1, (Unit(tuple(range(len(NAMES)))),)), NAMES, ["out"]


def test_names_stay_text_in_svg():
    found = texts(svg(draw_network(*hostile())))
    assert found == {"out", *map(plain, NAMES)}
    assert found >= {"$a$", "体重", "two lines", "nul�bell�", "</svg><script>"}


@pytest.mark.parametrize("kind", ["png", "svg"])
def test_a_picture_is_the_same_every_time(kind):
    shown = SMALL[0], ["体重", "", "$\\frac{$"], *SMALL[2:]
    assert draw_network(*shown).file(kind) == draw_network(*shown).file(kind)


def test_an_ancestry_puts_parents_below_children():
    figure = draw_lineage(FAMILY)
    found = places(svg(figure))
    assert found["90"][1] < found["70"][1] < found["40"][1]
    assert texts(svg(figure)) >= {"crossover", "0.125", "+0.50", "-0.25", '+"$a$"\\ <b>'}


def test_a_long_ancestry_shows_the_nearest():
    rows = [row(5000 - depth, depth, [4999 - depth]) for depth in range(MOST_ROWS + 1000)]
    found = texts(svg(draw_lineage(rows)))
    assert {"5000", str(5001 - MOST_ROWS), "and 1,000 more"} <= found
    assert str(5000 - MOST_ROWS) not in found


@needs_graphviz
def test_graphviz_draws_the_network():
    assert texts(graphviz(network_dot(*SMALL))) == SMALL_TEXTS | {"bias +0.50"}
    assert texts(graphviz(network_dot(*hostile()))) == {"out", *map(plain, NAMES)}


@needs_graphviz
def test_graphviz_draws_the_ancestry():
    source = lineage_dot(FAMILY, TSSE)
    links = {line.strip(" ;") for line in source.splitlines() if "->" in line}
    assert links == {"40 -> 90", "70 -> 90", "33 -> 40", "40 -> 70"}
    expected = {"90: crossover", "7 connections, TSSE 0.125, gain +0.50", '+"$a$"\\ <b>', "33"}
    assert texts(graphviz(source)) >= expected
