import math
import os
import subprocess
import sys
from random import Random

import numpy as np
import oracle
from hypothesis import given
from hypothesis import strategies as st
from support.networks import random_network

from evod.networks.network import Network, Unit
from evod.training.circuit import assemble, lane_tsse, randomise
from evod.training.kernel import Lesson, Probes, Rule, backpropagate
from evod.training.lanes import EVERY_LANE, WIDTH

ROWS = 6

seeds = st.integers(0, 2**32)


def problem(seed, steps=4 * ROWS):
    numbers = np.random.default_rng(seed)
    network = random_network(numbers, 3, 3, "logistic", numbers.integers(5), 0.7).trimmed()
    network = network._replace(units=tuple(Unit(unit.sources) for unit in network.units))
    lesson = Lesson(
        numbers.uniform(-1, 1, (ROWS, 3)).astype(np.float32),
        np.eye(3, dtype=np.float32)[numbers.integers(3, size=ROWS)],
        np.full(ROWS, EVERY_LANE, np.uint16),
        numbers.integers(ROWS, size=steps).astype(np.uint32),
    )
    return network, lesson


def trained(network, lesson, rule, last=ROWS, probes=None):
    circuit, (span,) = assemble([network])
    randomise(circuit.weight, circuit.bounds, np.uint64(7))
    before = circuit.weight.astype(float)
    backpropagate(circuit, lesson, rule, probes or Probes(), last)
    return before, circuit.weight, lane_tsse(circuit, span)


def assert_as_the_oracle(network, lesson, rule, lane):
    before, after, tsse = trained(network, lesson, rule)
    seen = lesson.lanes >> lane & 1
    weights, errors = oracle.train(network, before[:, lane], *lesson[:2], lesson.order, rule, seen)
    np.testing.assert_allclose(after[:, lane], weights, atol=2e-4)
    np.testing.assert_allclose(tsse[lane], errors[-ROWS:].sum(), atol=2e-4, rtol=1e-4)
    return after


@given(seeds, st.sampled_from([0.0, 0.8]), st.integers(0, WIDTH - 1))
def test_each_lane_trains_as_the_oracle_does(seed, momentum, lane):
    network, lesson = problem(seed, steps=100)
    masks = np.random.default_rng(seed).integers(2**WIDTH, size=ROWS).astype(np.uint16)
    rule = Rule(0.1, momentum, 0.1)
    assert_as_the_oracle(network, lesson._replace(lanes=masks), rule, lane)


@given(seeds)
def test_a_step_follows_the_numerical_gradient(seed):
    network, lesson = problem(seed, steps=1)
    inputs, targets = lesson.inputs[lesson.order[0]], lesson.targets[lesson.order[0]]

    def loss(weights):
        y = oracle.outputs(network, weights, inputs)
        return ((targets - y) ** 2).sum() / 2

    before, after, _ = trained(network, lesson, Rule(1.0))
    start, nudges = before[:, 3], np.eye(len(before)) * 1e-6
    gradient = [(loss(start + nudge) - loss(start - nudge)) / 2e-6 for nudge in nudges]
    np.testing.assert_allclose(start - after[:, 3], gradient, atol=2e-5)


@given(seeds)
def test_weights_keep_their_bounds(seed):
    rng, (network, lesson) = Random(seed), problem(seed)
    kinds = (0.0, math.inf), (-math.inf, 0.0), (1.5, 1.5), (-math.inf, math.inf)
    units = [u._replace(bounds=tuple(rng.choices(kinds, k=len(u.sources)))) for u in network.units]
    network = network._replace(units=tuple(units))
    after = assert_as_the_oracle(network, lesson, Rule(0.05, 0.5), lane=5)
    for weights, (low, high) in zip(after, (b for u in units for b in u.bounds), strict=True):
        assert low <= weights.min() <= weights.max() <= high


def test_the_logistic_is_accurate_over_the_whole_line():
    x = np.concatenate([np.linspace(-40, 40, 4001), [-1e30, 1e30]]).astype(np.float32)[:, None]
    circuit, _ = assemble([Network(1, 1, (Unit((0,)),))])
    circuit.weight[:] = 1
    probes = Probes(trace=np.empty((len(x), 1, 2), np.float32), watched=np.zeros(len(x), np.uint8))
    lesson = Lesson(x, x, np.zeros(len(x), np.uint16), np.arange(len(x), dtype=np.uint32))
    backpropagate(circuit, lesson, Rule(0.0, learns=False), probes, 0)
    exact = (1 + np.tanh(x[:, 0] / 2)) / 2
    np.testing.assert_allclose(probes.trace[:, 0, 0], exact, atol=4e-7)


def test_first_weights_are_uniform_and_differ_between_lanes():
    circuit, _ = assemble([Network(9999, 1, (Unit(tuple(range(9999))),))])
    randomise(circuit.weight, circuit.bounds, np.uint64(1))
    counts, _ = np.histogram(circuit.weight, 10, (-0.5, 0.5))
    assert counts.sum() == circuit.weight.size
    assert np.abs(counts / counts.mean() - 1).max() < 0.03
    assert np.abs(np.corrcoef(circuit.weight.T) - np.eye(WIDTH)).max() < 0.04


FINGERPRINT = """
import evod, hashlib
found = [
    evod.evaluate("xor", "1" * 30, replicates=40)["tsse"],
    evod.evaluate("what-where", "h1=2(i1) o1(h1) o2(h1)", replicates=3, grow=True,
                  growth={"steps": 2, "candidates": 2})["tsse"],
]
import numpy as np
x = np.random.default_rng(0).uniform(size=(90, 4))
table = evod.run(x, (x[:, 0] * 3).astype(int), trials=24, workers=0, url=URL)
found += [table.front(), table.model().model.weights.tolist()]
print(hashlib.sha256(repr(found).encode()).hexdigest())
"""


def test_a_build_for_an_older_processor_gives_the_same_bits():
    """On x86 that is AVX2 against whatever this machine has; elsewhere, the generic target."""
    older = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    if os.uname().machine == "x86_64":
        older = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
        older["NPY_DISABLE_CPU_FEATURES"] = "X86_V4 AVX512_ICL AVX512_SPR"

    def fingerprint(name, environment):
        command = [sys.executable, "-c", FINGERPRINT.replace("URL", repr(name))]
        return subprocess.check_output(command, env=os.environ | environment)

    assert fingerprint("older.db", older) == fingerprint("native.db", {})
