"""Trainings a second on one core: the kernel, the same algorithm in scalar Numba, and JAX."""

import os
from dataclasses import replace
from random import Random

import numpy as np
from sklearn.datasets import load_digits
from support.networks import encoding, training_for

from benchmarks.measuring import heading, row, seconds, side_by_side, times
from benchmarks.peers import scalar
from evod.core.trial import Trial
from evod.training.compiling import compiled
from evod.training.lanes import WIDTH, fma, splat, vectors, zeros

NETWORKS = 16
JAX_BATCHES = 64, 256, 1024, 4096


def digits():
    """One matrix of 600 connections: 64 inputs, 24 hidden units and 10 outputs."""
    like = encoding("copy", network={"hidden": 24}, training={"epochs": 5, "rate": 0.05})
    x, y = load_digits(return_X_y=True)
    names = {"input_names": tuple(map(str, range(64))), "output_names": tuple("0123456789")}
    rows = {
        "inputs": np.ascontiguousarray(x / 16, np.float32),
        "targets": np.eye(10, dtype=np.float32)[y],
    }
    bits, rng = np.zeros((98, 99), int), np.random.default_rng(0)
    bits[64:88, :64].flat[rng.choice(24 * 64, 400, replace=False)] = 1
    bits[88:, 64:88].flat[rng.choice(10 * 24, 166, replace=False)] = 1
    bits[64:, 98] = 1
    return type(like)(like.settings, replace(like.task, **names, **rows)), [
        "".join(map(str, bits.flat))
    ] * 2


def rate_of(function, trainings):
    """A measurement of at least a third of a second, once it is compiled."""
    function()
    repeats = int(0.3 / seconds(function)) + 1
    return lambda: trainings * repeats / seconds(lambda: [function() for _ in range(repeats)])


def best_jax(coding, genotypes):
    """Larger batches are tried for as long as they pay."""
    from benchmarks.peers import batched_jax

    found = []
    for layout in batched_jax.LAYOUTS:
        best = 0
        for batch in JAX_BATCHES:
            train = batched_jax.trainer(coding, genotypes * (batch // NETWORKS), layout)
            measure = rate_of(train, batch)
            found.append((rate := measure(), f"{layout}, {batch}", measure, train))
            if rate < 1.05 * best:
                break
            best = rate
    return max(found, key=lambda entry: entry[0])[1:]


def compare(name, coding, genotypes, with_jax):
    trials = [Trial(n, n, genotype, n, WIDTH) for n, genotype in enumerate(genotypes)]
    course, mean_tsse = training_for(coding), scalar.trainer(coding)

    def one_by_one():
        return [mean_tsse(genotype, n, 4) for n, genotype in enumerate(genotypes)]

    contenders = {
        "evod": rate_of(lambda: course.evaluate(trials), WIDTH * len(trials)),
        "scalar": rate_of(one_by_one, 4 * len(trials)),
    }
    results, peers = course.evaluate(trials), [one_by_one()]
    if with_jax:
        setup, contenders["jax"], train = best_jax(coding, genotypes)
        peers.append(train())
    for tsse in peers:  # They must all have done the same training.
        np.testing.assert_allclose(np.mean(tsse), np.mean([r.mean for r in results]), rtol=0.1)
    rates = side_by_side(contenders)
    updates = rates["evod"] * np.mean([result.work for result in results]) / WIDTH
    jax = (
        (f"{rates['jax']:,.0f} ({setup})", times(rates["evod"] / rates["jax"]))
        if with_jax
        else ("", "")
    )
    scalars = rates["scalar"], times(rates["evod"] / rates["scalar"])
    row(name, rates["evod"], *scalars, *jax, f"{updates / 1e9:.1f}")


@compiled
def stream(state, rounds):
    """A connection update's loads, stores and arithmetic, with no wiring and no activations."""
    weight, change, signal = vectors(state[0]), vectors(state[1]), vectors(state[2])
    a = b = c = d = splat(0.0)
    for _ in range(rounds):
        for n in range(state.shape[1]):
            a, b, c, d = b, c, d, fma(weight[n], signal[n], a)
        for n in range(state.shape[1]):
            change[n] = moved = fma(a, signal[n], 0.9 * change[n])
            weight[n] += moved


def main():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    heading("task", "evod", "scalar Numba", "ratio", "JAX (its best)", "ratio", "10⁹ updates/s")
    for task in "xor", "four-quadrant", "copy":
        coding, rng = encoding(task), Random(1)
        compare(
            task, coding, [coding.random_genotype(rng, n) for n in range(NETWORKS)], with_jax=True
        )
    compare("digits, 600 connections", *digits(), with_jax=False)
    state = zeros(3, 200)
    limit = rate_of(lambda: stream(state, 10_000), 200 * WIDTH * 10_000)()
    print(f"\nThe processor's limit for such updates: {limit / 1e9:.1f} x 10⁹ a second.")
    os.sched_setaffinity(0, cores)
