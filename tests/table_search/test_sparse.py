from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_tables import answers, coding, parent, table
from support.networks import random_network

from evod.core.errors import InputError
from evod.networks.network import BIAS, Network, Unit
from evod.problems.tables.search.sparse import FOUNDERS
from evod.problems.tables.search.surgery import Surgery

TASK = table("multiclass", rows=64)
SPARSE = coding(TASK, epochs=1)
BINARY = coding(table("binary"))
SEEDS = st.integers(0, 2**32)


def operated(genotype, saliency):
    """A surgery on a network whose weights are 1, 2, 3, ... in every lane."""
    lanes = np.arange(1, len(saliency) + 1)[:, None] * np.ones(16)
    return Surgery(BINARY.develop(genotype), {"lanes": lanes, "saliency": saliency})


def outcome(surgery):
    network, lanes = surgery.finish()
    return BINARY.write(network), lanes[:, 0].tolist()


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
    assert max(sizes) < 5000


def test_pruning_cuts_the_least_salient_and_the_rest_keep_their_weights():
    surgery = operated("h1 tanh: b x1 x2; y1 logistic: b x3 h1", [99, 1, 99, 99, 2, 99])
    surgery.prune(2, Random(1))
    assert outcome(surgery) == ("h1 tanh: b x2; y1 logistic: b h1", [1, 3, 4, 6])


def test_links_are_idle_up_to_a_share_of_the_saliency():
    assert operated("y1 logistic: x1 x2 x3 x4", [2, 90, 1, 7]).idle(0.05) == 2


def test_a_unit_left_without_inputs_goes_and_so_does_what_only_it_fed():
    genotype = "h1 tanh: b x1; h2 tanh: b h1; h3 relu: x2; y1 logistic: h2 h3"
    surgery = operated(genotype, [99, 1, 99, 99, 99, 99, 99])
    surgery.prune(1, Random(1))
    assert outcome(surgery) == ("h1 relu: x2; y1 logistic: h1", [5, 7])


def test_dropping_takes_every_link_of_the_weakest_input():
    surgery = operated("h1 tanh: x1 x2; y1 logistic: x1 x2 h1", [1, 99, 1, 99, 99])
    surgery.drop(1, Random(1))
    assert outcome(surgery) == ("h1 tanh: x2; y1 logistic: x2 h1", [2, 4, 5])


@given(SEEDS)
def test_a_child_inherits_a_weight_for_each_link_and_growth_changes_no_answer(seed):
    rng = Random(seed)
    elder = parent(SPARSE, SPARSE.random_genotype(rng, 99))
    child = SPARSE.breed(lambda: elder, rng)
    network = SPARSE.develop(child.genotype)
    assert child.parents == (elder.id,)
    assert child.state["lanes"].shape == (network.connections, 16)
    assert SPARSE.write(network) == child.genotype
    if child.operator in ("prune", "drop"):
        assert 0 < network.connections < elder.size
    if child.operator in ("link", "unit"):
        assert network.connections > elder.size
        before = answers(SPARSE.develop(elder.genotype), elder.state["lanes"][:, 5], TASK)
        assert answers(network, child.state["lanes"][:, 5], TASK) == pytest.approx(before, 1e-4)


def test_the_last_connection_is_never_cut():
    elder = parent(BINARY, "y1 logistic: x1")
    children = [BINARY.breed(lambda: elder, Random(seed)) for seed in range(99)]
    assert all(BINARY.develop(child.genotype).connections for child in children)
    assert {"copy", "unit"} <= {child.operator for child in children}


def test_a_diverged_parent_gives_way_to_a_founder():
    elder = parent(BINARY, "y1 logistic: x1")
    elder.state = None
    child = BINARY.breed(lambda: elder, Random(1))
    assert (child.operator, child.parents, child.state) == ("founder", (), None)
