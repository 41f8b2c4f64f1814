"""One set of tests over every genetic encoding, and then what is particular to each."""

from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.networks import encoding

from evod import InputError
from evod.encodings.lsystem import LARGEST_MODULE, LONGEST_STRING
from evod.networks.network import BIAS, Network, Unit

EVERY_CONSTRAINT = ["absent", "learnable", "positive", "negative", 0.5, -1e-7]
NETWORKS = [
    {"encoding": "matrix", "hidden": 3},
    {"encoding": "matrix", "constraints": EVERY_CONSTRAINT},
    {"encoding": "modular"},
    {"encoding": "lsystem"},
]
every_encoding = pytest.mark.parametrize("network", NETWORKS, ids=str)
seeds = st.integers(0, 2**32)


def assert_sound(network, task):
    assert (network.inputs, network.outputs) == (len(task.input_names), len(task.output_names))
    assert network == network.trimmed()
    for number, unit in enumerate(network.units, network.inputs):
        assert list(unit.sources) == sorted(set(unit.sources))
        assert all(BIAS <= source < number for source in unit.sources)


@every_encoding
@given(seeds, st.sampled_from(["xor", "copy", "what-where"]))
def test_whatever_is_bred_develops(network, seed, task):
    rng, coding = Random(seed), encoding(task, network=network, search={"mutation": 0.3})
    a, b = coding.random_genotype(rng, 0), coding.random_genotype(rng, 1)
    for _ in range(4):
        a, b = (coding.mutate(child, rng) for child in coding.cross(a, b, rng))
        assert_sound(coding.develop(a), coding.task)


@every_encoding
@given(seeds)
def test_like_parents_breed_true(network, seed):
    rng, coding = Random(seed), encoding(network=network, search={"mutation": 0.0})
    genotype = coding.random_genotype(rng, 0)
    assert coding.cross(genotype, genotype, rng) == (genotype, genotype)
    assert coding.mutate(genotype, rng) == genotype


@every_encoding
@given(st.text("01+-[].hio=(), AB>9", max_size=35))
def test_any_text_is_a_network_or_a_clear_error(network, text):
    coding = encoding(network=network)
    try:
        developed = coding.develop(text)
    except InputError:
        return
    assert_sound(developed, coding.task)


def test_the_matrix_of_the_papers_figure_1():
    hidden = Unit((BIAS, 0, 1))
    network = encoding().develop("000000000000110001110001001101")
    assert network == Network(2, 1, (hidden, hidden, Unit((BIAS, 2, 3))))
    assert network.connections == 9


def test_feedback_and_units_that_reach_no_output_do_not_count():
    network = encoding().develop("111111 111111 111111 000110 000110".replace(" ", ""))
    assert network == Network(2, 1, (Unit(()), Unit((2,))))


@pytest.mark.parametrize("kind", ["row", "rows", "column", "cross", "block"])
@given(seeds)
def test_crossover_swaps_a_region_of_its_shape(kind, seed):
    first, second = encoding(search={"crossover_by": kind}).cross("0" * 30, "1" * 30, Random(seed))
    assert second == first.translate(str.maketrans("01", "10"))
    cells = {divmod(index, 6) for index, entry in enumerate(first) if entry == "1"}
    rows, columns = {r for r, _ in cells}, {c for _, c in cells}
    if kind == "cross":
        assert any(
            cells == {(r, c) for r in range(5) for c in range(6) if u in (r, c)} for u in rows
        )
        return
    assert len(cells) == len(rows) * len(columns)
    if kind == "block":
        assert (max(rows) - min(rows) + 1) * (max(columns) - min(columns) + 1) == len(cells)
    else:
        assert (len(rows), len(columns)) in {
            "row": [(1, 6)],
            "rows": [(0, 0)] + [(n, 6) for n in range(1, 6)],
            "column": [(5, 1)],
        }[kind]


def test_mutation_draws_again_and_so_flips_half_as_often_anywhere():
    rng, coding = Random(1), encoding(search={"mutation": 0.1})
    mutants = [coding.mutate("0" * 30, rng) for _ in range(8000)]
    flips = Counter(index for mutant in mutants for index, bit in enumerate(mutant) if bit == "1")
    assert all(330 < flips[index] < 470 for index in range(30))


def test_modules_express_the_split_and_the_shared_hidden_layer():
    develop = encoding("what-where").develop
    assert develop("h1=15(i1) h2=6(i1) o1(h1) o2(h2)").connections == 21 * 26 + 9 * 16 + 9 * 7
    assert develop("h1=21(i1) o1(h1) o2(h1)").connections == 21 * 26 + 18 * 22


def test_groups_of_inputs_and_outputs():
    groups = {"encoding": "modular", "input_groups": [3, 7], "output_groups": [1, 9]}
    network = encoding("copy", network=groups).develop("o1(i1) o2(i2)")
    assert [unit.sources for unit in network.units[:2]] == [(BIAS, 0, 1, 2), (BIAS, *range(3, 10))]
    with pytest.raises(InputError, match="add up to 10, but there are 2 inputs"):
        encoding("xor", network=groups)


@pytest.mark.parametrize(
    "genotype", ["h1=2(h1) o1(h1)", "o1(h1)", "o3(i1)", "o1() o1()", "h1=999()"]
)
def test_a_wrong_blueprint_is_refused(genotype):
    with pytest.raises(InputError):
        encoding("what-where").develop(genotype)


def test_one_recipe_gives_a_family_of_growing_networks():
    def sizes(rewrites):
        recipes = encoding("what-where", network={"encoding": "lsystem", "rewrites": rewrites})
        return recipes.architecture("[A]1[B]1 A>AA B>BC").module_sizes()

    assert [sizes(n) for n in range(5)] == [(1, 1), (2, 2), (4, 3), (8, 4), (16, 5)]


def test_development_is_bounded():
    recipes = encoding(network={"encoding": "lsystem", "rewrites": 12})
    assert len(recipes.rewrite("A A>AAAAAAAAAAAA")) == LONGEST_STRING
    assert recipes.architecture("A A>AAAAAAAAAAAA").module_sizes() == (1, 1, 1, 1)
    assert recipes.architecture("[A] A>AAAAAAAAAAAA").module_sizes() == (LARGEST_MODULE,)
