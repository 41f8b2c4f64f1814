"""Double pole balancing with velocities, as in examples/double_pole.py, beside neat-python."""

from itertools import product
from statistics import fmean, median

import evod
from benchmarks.measuring import heading, row
from benchmarks.peers import neat_pole
from examples.double_pole import STEPS, balance, problem

SEEDS, TUNING_SEEDS, MOST = 30, 6, 10_000


def evods_evaluations():
    """Up to the first success, repeated ones included."""
    search = {"playoff": 0, "confirmations": 2}  # These follow the success, and change no history.
    evod.run_study(
        problem, name="pole", seeds=SEEDS, until=STEPS, trials=MOST, search=search, workers=0
    )
    first = f"""SELECT coalesce(min(CASE WHEN fitness >= {STEPS} THEN trial + 1 END), {MOST}) AS n
                FROM outcomes GROUP BY experiment_id"""
    return [found["n"] for found in evod.open().sql(first)]


def main():
    def neat(seeds, *setup):
        return [neat_pole.evaluations(balance, STEPS, MOST, seed, *setup) for seed in seeds]

    setups = list(product((20, 50, 150), (0.2, 0.5, 1.0)))
    tuned = min(setups, key=lambda setup: fmean(neat(range(100, 100 + TUNING_SEEDS), *setup)))
    heading("search", "mean evaluations", "median", "worst")
    for name, counts in (
        ("evod, default settings", evods_evaluations()),
        ("neat-python, NEAT's population of 150", neat(range(SEEDS), 150, 0.5)),
        (
            "neat-python, tuned: population {}, weight steps {}".format(*tuned),
            neat(range(SEEDS), *tuned),
        ),
    ):
        row(name, fmean(counts), float(median(counts)), float(max(counts)))
