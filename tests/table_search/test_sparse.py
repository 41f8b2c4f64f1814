from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_tables import coding, table
from support.networks import random_network

from evod.core.errors import InputError
from evod.core.trial import Individual
from evod.networks.network import BIAS, Network, Unit
from evod.problems.tables.search.sparse import FOUNDERS, OPERATORS, Plan

SPARSE = coding(table("multiclass"))
BINARY = coding(table("binary"))
SEEDS = st.integers(0, 2**32)


def test_a_genotype_lists_each_units_sources():
    network = BINARY.develop("h1 relu: x2 b;h2 tanh: x1 ; y1 logistic: h1 x6")
    assert network == Network(6, 1, (Unit((BIAS, 1), "relu"), Unit((5, 6), "logistic")))
    assert BINARY.write(network) == "h1 relu: b x2; y1 logistic: x6 h1"


@given(SEEDS)
def test_any_network_is_written_and_read_back(seed):
    network = random_network(np.random.default_rng(seed), 6, 3, "softmax").trimmed()
    assert SPARSE.develop(SPARSE.write(network)) == network


@pytest.mark.parametrize(
    ("genotype", "complaint"),
    [
        ("", "expected 'y1 logistic: SOURCES'"),
        ("y1 logistic", "expected"),
        ("y1 linear: b", "expected 'y1 logistic"),
        ("h2 tanh: b; y1 logistic: h2", "expected 'h1 tanh"),
        ("h1 softmax: b; y1 logistic: h1", "expected 'h1 tanh"),
        ("y1 logistic: x7", "'x7' cannot feed y1"),
        ("h1 tanh: h1; y1 logistic: h1", "'h1' cannot feed h1"),
    ],
)
def test_bad_text_is_refused(genotype, complaint):
    with pytest.raises(InputError, match=complaint):
        BINARY.develop(genotype)


def test_every_output_must_be_there():
    with pytest.raises(InputError, match="y1 to y3"):
        SPARSE.develop("y1 softmax: b")


def test_random_architectures_come_in_all_sizes():
    drawn = [SPARSE.random_genotype(Random(n), n) for n in range(len(FOUNDERS), 200)]
    sizes = sorted(SPARSE.develop(genotype).connections for genotype in drawn)
    assert sizes[10] < 12 < sizes[100] < 100 < sizes[-10]


def test_the_founders_of_a_wide_table_stay_small_and_the_first_reads_it_all():
    wide = coding(table("binary", rows=16, columns=800))
    sizes = [
        wide.develop(wide.random_genotype(Random(1), n)).connections for n in range(wide.founders)
    ]
    assert sizes[0] == 801
    assert max(sizes) < 6000


def member(number, size, state):
    return Individual(number, "y1 logistic: x1", size, "founder", (), 0, state=state)


def test_children_are_planned_near_their_parents_size_by_every_operator():
    members = [member(n, 100, {"model": np.ones(1)}) for n in (1, 2)]
    rng, found = Random(1), set()
    for _ in range(500):
        child = BINARY.breed(lambda: rng.choice(members), rng)
        plan = Plan.read(child.state)
        assert plan.operator == child.operator
        assert len(child.parents) == {"founder": 0, "crossover": 2}.get(plan.operator, 1)
        assert 55 < plan.size < (100 if plan.operator == "prune" else 141)
        found.add(plan.operator)
    assert found == set(OPERATORS)


def test_a_diverged_parent_gives_way_to_a_founder():
    child = BINARY.breed(lambda: member(1, 1, None), Random(1))
    assert (child.operator, child.parents) == ("founder", ())
