import os
import subprocess
import sys
from random import Random

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli_json
from support.networks import encoding, training_for

import evod
from evod.core.trial import Trial
from evod.training.kernel import Rule
from evod.training.lane_packing import cohorts, start

STANDARD, FULL = "000000000000110001110001001101", "000000000000110001111001111101"
SPLIT = "h1=1(i1) h2=1(i1) o1(h1) o2(h2)"


def test_xor_is_solved_at_the_rates_of_an_independent_implementation():
    def tsse(genotype):
        options = "--task", "xor", "--genotype", genotype, "--replicates", 4096
        return np.array(cli_json("evaluate", *options)["tsse"])

    standard, full = tsse(STANDARD), tsse(FULL)
    assert 0.80 < (standard < 0.05).mean() < 0.84
    assert standard.mean() == pytest.approx(0.10, abs=0.012)
    assert (full < 0.05).mean() > 0.995
    assert full.mean() == pytest.approx(0.010, abs=0.002)


@pytest.mark.parametrize(("bias", "expected"), [("0", 1280), ("1", 0.55)])
def test_copying_needs_its_biases(bias, expected):
    rows = ["0" * 21] * 10 + ["0" * n + "1" + "0" * (19 - n) + bias for n in range(10)]
    assert evod.evaluate("copy", "".join(rows))["mean"] == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("replicates", [1, 15, 16, 17, 50])
def test_tsse_is_the_oracles_for_any_number_of_replicates(replicates):
    matrix = encoding(training={"epochs": 20})
    network, task = matrix.develop(FULL), matrix.task
    trial = Trial(0, 0, FULL, 3, replicates)
    (result,) = training_for(matrix).evaluate([trial])
    assert len(set(result.values)) == replicates
    assert result.work == 12 * 4 * 20 * replicates
    last = cohorts(trial, network)[-1]
    weights = start([[last]])[0].weight[:, last.size - 1]
    order, rule = [0, 1, 2, 3] * 20, Rule(0.4, 0.8)
    _, errors = oracle.train(network, weights, task.inputs, task.targets, order, rule)
    assert result.values[-1] == pytest.approx(errors[-4:].sum(), rel=1e-4)


@given(
    st.integers(0, 2**32),
    st.sampled_from([{}, {"shuffle": True}, {"held_out": 0.25}]),
    st.sampled_from([["absent", "learnable"], ["absent", "learnable", "positive", -1.0]]),
    st.sampled_from(["xor", "copy"]),
)
def test_batching_changes_no_bit(seed, training, constraints, task):
    rng, epochs = Random(seed), 40 if task == "xor" else 1
    matrix = encoding(
        task, training=training | {"epochs": epochs}, network={"constraints": constraints}
    )
    sizes = 1, 1, 2, 4, 7, 16, 16, 20
    trials = [
        Trial(n, n, matrix.random_genotype(rng, n), seed + n, rng.choice(sizes)) for n in range(11)
    ]
    course = training_for(matrix)
    assert course.evaluate(trials) == [course.evaluate([trial])[0] for trial in trials]


def test_diverged_training_is_recorded_as_such():
    found = evod.evaluate(
        "copy", "1" * 420, replicates=5, training={"rate": 1e38, "derivative_offset": 1.0}
    )
    assert found["tsse"] == [None] * 5
    assert (found["mean"], found["diverged"]) == (None, 5)


def test_held_out_patterns_are_not_learnt():
    """Three of XOR's patterns say nothing good about the fourth."""
    assert evod.evaluate("xor", FULL, training={"held_out": 0.25})["mean"] > 0.8


def test_constraints_decide_what_can_be_learnt():
    assert evod.evaluate("xor", FULL.replace("1", "+"))["mean"] > 0.9
    designed = "0" * 12 + "[9][9]000[-4] [9][9]000[-13] 00+-01"
    assert evod.evaluate("xor", designed)["mean"] < 0.02


@pytest.mark.parametrize("growth", [{}, {"deficiency": "outgoing"}, {"candidates": 16}])
def test_modules_grow_as_in_the_1995_paper(growth):
    paths = [
        evod.evaluate("what-where", SPLIT, replicates=1, grow=True, seed=seed, growth=growth)[
            "growth"
        ]
        for seed in range(5)
    ]
    assert all(path[-1]["tsse"] < 0.5 <= path[-2]["tsse"] for path in paths)
    assert sum(path[1]["module"] == 2 for path in paths) >= 4
    what, where = np.median([path[-1]["sizes"] for path in paths], axis=0)
    assert 12 <= what <= 17
    assert 4 <= where <= 8


def test_growth_adds_one_unit_at_a_time_and_only_where_it_counts():
    dead_end = "h1=1(i1) h2=3(i1) h3=1(i1,h1) o1(h1) o2(h3)"
    growth = {"steps": 4, "epochs": 5, "deficiency": "signs", "candidates": 2}
    found = evod.evaluate("what-where", dead_end, replicates=20, grow=True, growth=growth)
    assert [sum(step["sizes"]) for step in found["growth"]] == [5, 6, 7, 8, 9]
    assert {step["sizes"][1] for step in found["growth"]} == {3}
    assert len(set(found["tsse"])) == 20
    assert found["standard_error"] is None


def test_a_torn_cache_is_compiled_again(tmp_path):
    def warm_up():
        script = "import evod; print(evod.evaluate('xor', '1' * 30)['mean'])"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        command = [sys.executable, "-c", script]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)

    first = warm_up()
    assert "Compiling the kernel" in first.stderr
    torn = list(tmp_path.rglob("*.nb?"))
    assert torn
    for file in torn:
        file.write_bytes(b"")
    assert warm_up().stdout == first.stdout
