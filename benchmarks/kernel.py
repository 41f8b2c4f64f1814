"""On one core: the patterns' kernel beside scalar Numba and JAX, and the tables' kernel."""

import os
import time
from collections import Counter
from dataclasses import replace
from functools import cache
from random import Random
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from sklearn.datasets import load_digits, make_friedman1
from support.networks import encoding, training_for

import evod
from benchmarks.measuring import heading, row, seconds, side_by_side, times
from benchmarks.peers import scalar
from evod.core.trial import Trial
from evod.problems.tables.search import evaluator
from evod.problems.tables.search.graphs import randomised
from evod.training import minibatch
from evod.training.compiling import compiled
from evod.training.lanes import WIDTH, fma, splat, vectors, zeros
from evod.training.warm_up import warm_up

NETWORKS = 16
JAX_BATCHES = 64, 256, 1024, 4096
SIZES = 300, 1000, 5000


def digits(connections):
    """One matrix of that many connections, with 64 inputs, one hidden layer and 10 outputs."""
    hidden = connections // 25
    like = encoding("copy", network={"hidden": hidden}, training={"epochs": 5, "rate": 0.05})
    x, y = load_digits(return_X_y=True)
    names = {"input_names": tuple(map(str, range(64))), "output_names": tuple("0123456789")}
    rows = {
        "inputs": np.ascontiguousarray(x / 16, np.float32),
        "targets": np.eye(10, dtype=np.float32)[y],
    }
    bits, rng = np.zeros((74 + hidden, 75 + hidden), int), np.random.default_rng(0)
    bits[64:, -1] = 1
    bits[64:-10, :64].flat[rng.choice(hidden * 64, 17 * hidden - 10, replace=False)] = 1
    bits[-10:, 64:-11] = rng.permuted(np.tile(np.arange(10) < 7, (hidden, 1)), axis=1).T
    return type(like)(like.settings, replace(like.task, **names, **rows)), [
        "".join(map(str, bits.flat))
    ] * 2


def rate_of(function, trainings):
    """A measurement of at least a third of a second, once it is compiled."""
    function()
    repeats = int(0.3 / seconds(function)) + 1
    return lambda: trainings * repeats / seconds(lambda: [function() for _ in range(repeats)])


def climb(options, rate):
    """The best of the options, which are tried in order for as long as the rate holds up."""
    rates = {}
    for option in options:
        rates[option] = rate(option)
        if rates[option] < 0.9 * max(rates.values()):
            break
    return max(rates, key=rates.get)


def best_jax(coding, genotypes):
    """For each layout the best unrolling is found, and then the best batch."""
    from benchmarks.peers import batched_jax

    @cache
    def tried(layout, unroll, batch):
        train = batched_jax.trainer(coding, genotypes * (batch // NETWORKS), layout, unroll)
        measure = rate_of(train, batch)
        return measure(), f"{layout}, unroll {unroll}, {batch}", measure, train

    def best_of(layout):
        unrolls = [unroll for unroll in batched_jax.UNROLLS if unroll <= len(coding.task.inputs)]
        unroll = climb(unrolls, lambda unroll: tried(layout, unroll, 256)[0])
        return tried(layout, unroll, climb(JAX_BATCHES, lambda n: tried(layout, unroll, n)[0]))

    return max(map(best_of, batched_jax.LAYOUTS), key=lambda entry: entry[0])[1:]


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
        np.testing.assert_allclose(np.mean(tsse), np.mean([r.values for r in results]), rtol=0.1)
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


def minibatches(size):
    """The tables' kernel, which gives the lanes to rows."""
    coding, (genotype, _) = digits(size)
    task, rng = coding.task, np.random.default_rng(0)
    graph = randomised(coding.develop(genotype), rng)
    blocks = minibatch.pack(task.inputs, task.targets, np.ones(len(task.inputs), np.float32))
    order = rng.integers(len(blocks), size=4000)
    rule = minibatch.Rule(np.full(size, 0.01), np.zeros(size))
    return rate_of(lambda: minibatch.descend(graph, blocks, order, rule), size * len(order) * WIDTH)


def table_trials(rows, trials=400):
    """A default search in one thread, with a clock on each trial and on each descent."""
    spent = Counter()

    def timed(owner, name):
        function = getattr(owner, name)

        def clocked(*arguments):
            started = time.thread_time()
            result = function(*arguments)
            spent[name] += time.thread_time() - started
            if name == "prepare":  # The teacher is made once, within the first trial.
                spent["_evaluate"] -= spent.pop("prepare")
                spent["_descend"] = 0
            return result

        return patch.object(owner, name, clocked)

    with (
        TemporaryDirectory() as folder,
        timed(evaluator, "prepare"),
        timed(evaluator.TableEvaluator, "_evaluate"),
        timed(minibatch, "_descend"),
    ):
        warm_up(evaluator.compile_all, "minibatch")
        spent.clear()
        x, y = make_friedman1(rows, noise=1.0, random_state=0)
        evod.run(x, y, trials=trials, workers=0, holdout=0.0, url=f"{folder}/evod.db")
    return trials / spent["_evaluate"], f"{1 - spent['_descend'] / spent['_evaluate']:.0%}"


def main():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    heading("task", "evod", "scalar Numba", "ratio", "JAX (its best)", "ratio", "10⁹ updates/s")
    for task in "xor", "four-quadrant", "copy":
        coding, rng = encoding(task), Random(1)
        compare(
            task, coding, [coding.random_genotype(rng, n) for n in range(NETWORKS)], with_jax=True
        )
    for size in SIZES:
        compare(f"digits, {size:,} connections", *digits(size), with_jax=False)
    state = zeros(3, 200)
    limit = rate_of(lambda: stream(state, 10_000), 200 * WIDTH * 10_000)()
    print(f"\nThe processor's limit for such updates: {limit / 1e9:.1f} x 10⁹ a second.")
    print()
    heading("a table's network", "10⁹ updates/s")
    for size in SIZES:
        row(f"digits, {size:,} connections", f"{minibatches(size)() / 1e9:.1f}")
    print()
    heading("table", "trials/s", "share of a trial outside gradient descent")
    for rows in 500, 10_000:
        row(f"Friedman's first function, {rows:,} rows", *table_trials(rows))
    os.sched_setaffinity(0, cores)
