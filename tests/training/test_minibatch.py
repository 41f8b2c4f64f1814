import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.networks import random_network

from evod.networks.network import BIAS, Network, Unit
from evod.problems.tables.search.graphs import to_graph
from evod.training import minibatch
from evod.training.lanes import zeros
from evod.training.minibatch import Rule, descend, pack
from evod.training.products import products

SEEDS = st.integers(0, 2**32)
HEADS = st.sampled_from([("linear", 1), ("logistic", 1), ("softmax", 3)])
ONE_BATCH = np.arange(4)


def problem(seed, head, rows=50):
    """The last block is not full, and the rows have weights."""
    rng, (activation, outputs) = np.random.default_rng(seed), head
    network = random_network(rng, 3, outputs, activation, rng.integers(4), 0.7).trimmed()
    weights = rng.uniform(-1, 1, network.connections).astype(np.float32)
    inputs = rng.uniform(-1, 1, (rows, 3)).astype(np.float32)
    targets = np.eye(3, dtype=np.float32)[rng.integers(3, size=rows), :outputs]
    return network, weights, (inputs, targets, rng.uniform(0.5, 2, rows).astype(np.float32))


@given(SEEDS, HEADS, st.integers(1, 90))
def test_answers_are_the_oracles(seed, head, count):
    network, weights, rows = problem(seed, head, count)
    blocks = pack(*rows)
    found = minibatch.answers(to_graph(network, weights), blocks, np.arange(len(blocks)))
    expected = [oracle.outputs(network, weights, row) for row in rows[0]]
    np.testing.assert_allclose(found.T[:count], expected, atol=1e-5)


@settings(max_examples=15)
@given(SEEDS, HEADS)
def test_the_deltas_give_the_numerical_gradient(seed, head):
    network, weights, rows = problem(seed, head)
    graph = to_graph(network, weights)
    values, deltas = minibatch.trace(graph, pack(*rows), ONE_BATCH, probe=False)
    pulls = (values[graph.source] * deltas[graph.unit - graph.first_unit]).sum(axis=1)
    gradient = oracle.gradient(network, weights.astype(float), *rows)
    smooth = all(unit.sources for unit in network.units)  # A unit at rest may sit on ReLU's kink.
    np.testing.assert_allclose(-pulls, gradient, atol=1e-3 if smooth else 1e-2)


@settings(max_examples=10)
@given(SEEDS, HEADS)
def test_two_steps_are_adams(seed, head):
    network, start, rows = problem(seed, head)
    rule = Rule(np.full(len(start), 0.01), np.zeros(len(start)), momentum=0.8)
    found = descend(to_graph(network, start), pack(*rows), np.tile(ONE_BATCH, 2), rule).weight
    weights, mean, square = start.astype(float), 0, 0
    for step, share in (1, 1.0), (2, 0.5):
        pull = -oracle.gradient(network, weights, *rows)
        mean, square = 0.8 * mean + 0.2 * pull, 0.99 * square + 0.01 * (pull * pull + 1e-6)
        weights = weights + 0.01 * share * mean / np.sqrt(square / (1 - 0.99**step))
    np.testing.assert_allclose(found, weights, atol=2e-4)


def test_the_penalty_empties_a_link_and_limits_hold_another():
    inputs = np.random.default_rng(0).standard_normal((640, 2), np.float32)
    blocks = pack(inputs, 1 + inputs @ np.float32([[0.1], [2]]), np.ones(640, np.float32))
    graph = to_graph(Network(2, 1, (Unit((BIAS, 0, 1), "linear"),)), np.zeros(3, np.float32))
    order, rates = np.arange(4000) % 40, np.full(3, 0.05)
    free = descend(graph, blocks, order, Rule(rates, np.zeros(3)))
    assert free.weight == pytest.approx([1, 0.1, 2], abs=0.01)
    limits = np.float32([[-9, -9, -9], [9, 9, 1.5]])
    held = descend(graph, blocks, order, Rule(rates, np.array([0, 0.5, 0]), limits=limits))
    assert held.weight[1:] == pytest.approx([0, 1.5], abs=0.02)


@given(SEEDS, st.integers(1, 20), st.integers(1, 40))
def test_products_are_those_of_matrices(seed, few, many):
    rng = np.random.default_rng(seed)
    left, right = (zeros(count, 3).reshape(count, -1) for count in (few, many))
    left[:], right[:] = rng.random(left.shape), rng.random(right.shape)
    np.testing.assert_allclose(products(left, right), left @ right.T, rtol=1e-5)
