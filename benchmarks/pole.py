"""Double pole balancing with velocities, as in examples/double_pole.py, beside neat-python."""

from itertools import product
from statistics import fmean, median

import evod
from benchmarks.measuring import heading, row
from benchmarks.peers import neat_pole
from examples.double_pole import STEPS, balance, problem

SEEDS, TUNING_SEEDS, MOST = 30, 6, 10_000


def evods_evaluations(seed):
    """Up to the first success, repeated ones included. Ask and tell has the history of a run."""
    search = evod.Search(problem.genome, "maximize", seed=seed, trials=MOST, name=str(seed))
    for count, proposal in enumerate(search, 1):
        search.tell(proposal, steps := balance(proposal.genome, proposal.seed))
        if steps == STEPS or count == MOST:
            return count
    return MOST


def main():
    def neat(seeds, *setup):
        return [neat_pole.evaluations(balance, STEPS, MOST, seed, *setup) for seed in seeds]

    setups = list(product((20, 50, 150), (0.2, 0.5, 1.0)))
    tuned = min(setups, key=lambda setup: fmean(neat(range(100, 100 + TUNING_SEEDS), *setup)))
    heading("search", "mean evaluations", "median", "worst")
    for name, counts in (
        ("evod, default settings", [evods_evaluations(seed) for seed in range(1, SEEDS + 1)]),
        ("neat-python, NEAT's population of 150", neat(range(SEEDS), 150, 0.5)),
        (
            "neat-python, tuned: population {}, weight steps {}".format(*tuned),
            neat(range(SEEDS), *tuned),
        ),
    ):
        row(name, fmean(counts), float(median(counts)), float(max(counts)))
