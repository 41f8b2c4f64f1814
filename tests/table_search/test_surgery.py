import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_tables import answers, coding, table
from support.networks import random_network

from evod.problems.tables.search import growth
from evod.problems.tables.search.graphs import merged, randomised, to_graph, to_network
from evod.problems.tables.search.pruning import Surgeon
from evod.problems.tables.search.rows import real_rows
from evod.problems.tables.search.shortcuts import without_funnel, without_relays
from evod.problems.tables.search.training_set import TrainingSet

SEEDS = st.integers(0, 2**32)
EVERY_INPUT = np.arange(6)


class Bench:
    def __init__(self, task):
        self.task, self.encoding, self.rng = task, coding(task, 10), np.random.default_rng(0)
        self.data = TrainingSet(
            task.kind, self.encoding.settings.training, real_rows(task, self.rng)
        )

    def graph(self, genotype, *weights):
        return to_graph(self.encoding.develop(genotype), np.float32(weights))

    def text(self, graph):
        return self.encoding.write(to_network(graph))

    def answers(self, graph):
        return answers(to_network(graph), graph.weight, self.task)

    def pruned(self, graph, size):
        return Surgeon(graph, self.data, self.rng).prune(size)


LINE, CLASSES = Bench(table("regression")), Bench(table("multiclass"))


def random_graph(rng):
    return randomised(random_network(rng, 6, 3, "softmax").trimmed(), rng)


def test_a_copy_of_a_column_is_cut_and_its_twin_makes_up_for_it():
    task = table("regression")
    task.inputs[:, 1] = task.inputs[:, 0]
    bench = Bench(task)
    graph = bench.pruned(bench.graph("y1 linear: x1 x2 x3", 3, 2, 0.6), 2)
    assert bench.text(graph) == "y1 linear: x1 x3"
    assert graph.weight == pytest.approx([5, 0.6], abs=0.03)


def test_a_unit_left_without_inputs_becomes_a_bias():
    graph = LINE.pruned(LINE.graph("h1 relu: b x2; y1 linear: x1 h1", 2, 0.001, 1, 3), 3)
    assert LINE.text(graph) == "y1 linear: b x1"
    assert graph.weight == pytest.approx([6, 1], abs=0.01)


@given(SEEDS, st.integers(0, 40))
def test_pruning_gives_a_sound_network_within_the_size(seed, size):
    graph = CLASSES.pruned(random_graph(np.random.default_rng(seed)), size)
    assert graph.size <= size
    assert CLASSES.encoding.develop(CLASSES.text(graph)) == to_network(graph)
    assert np.isfinite(graph.weight).all()


@given(SEEDS, st.sampled_from([growth.add_links, growth.add_thresholds, growth.add_units]))
def test_growth_changes_no_answer_until_it_is_trained(seed, grow):
    rng = np.random.default_rng(seed)
    graph = random_graph(rng)
    grown = grow(graph, 3, CLASSES.data, EVERY_INPUT, rng)
    assert grown.size > graph.size
    assert CLASSES.encoding.develop(CLASSES.text(grown)) == to_network(grown)
    np.testing.assert_allclose(CLASSES.answers(grown), CLASSES.answers(graph), atol=1e-5)


def test_the_link_that_is_added_is_the_one_that_is_missed():
    grown = growth.add_links(LINE.graph("y1 linear: x1", 0.8), 1, LINE.data, EVERY_INPUT, LINE.rng)
    assert LINE.text(grown) == "y1 linear: x1 x3"


def test_a_crossover_answers_with_its_parents_mean():
    one = LINE.graph("h1 tanh: x1; y1 linear: b x2 h1", 1, 2, 3, 4)
    other = LINE.graph("h1 relu: x3; h2 elu: h1; y1 linear: x2 h2", 1, -1, 2, 3)
    mean = (LINE.answers(one) + LINE.answers(other)) / 2
    np.testing.assert_allclose(LINE.answers(merged(one, other)), mean, atol=1e-5)


def test_a_unit_that_passes_a_value_on_gives_way_to_a_link():
    relay = LINE.graph("h1 tanh: x1; y1 linear: b x3 h1", 0.1, 0, -0.6, 8)
    direct = without_relays(relay, LINE.data, LINE.rng)
    assert LINE.text(direct) == "y1 linear: b x1 x3"
    assert direct.weight == pytest.approx([0, 0.8, -0.6], abs=0.02)


def test_a_unit_stays_where_its_slight_bend_is_needed():
    bench = Bench(table("regression", rule=lambda x: 3 * np.tanh(0.3 * x[:, :1])))
    bent = bench.graph("h1 tanh: x1; y1 linear: b h1", 0.3, 0, 3)
    assert without_relays(bent, bench.data, bench.rng) is bent


def test_a_lone_unit_before_a_yes_or_no_gives_the_answer_itself():
    bench = Bench(table("binary"))
    funnel = bench.graph("h1 tanh: b x1 x2; y1 logistic: b h1", 1, 2, 3, 0, 4)
    assert bench.text(without_funnel(funnel)) == "y1 logistic: b x1 x2"
