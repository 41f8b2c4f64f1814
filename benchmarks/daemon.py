"""The whole daemon on two cores, storing everything, beside DEAP."""

from support.networks import encoding
from support.postgres import Cluster

import evod
from benchmarks.measuring import (
    command,
    heading,
    new_database,
    row,
    seconds,
    side_by_side,
    times,
    trial_rate,
)
from benchmarks.peers import scalar, searchers

SECONDS = 5
XOR = "--task", "xor", "--time", SECONDS, "--workers", 2
QUADRANT = "--task", "four-quadrant", "--time", SECONDS


def scalar_rate():
    """On the networks that the search spends its time on."""
    url = new_database()
    command("run", "--task", "xor", "--url", url)
    query = "SELECT genotype FROM trials JOIN individuals ON id = individual WHERE trial % 20 = 0"
    genotypes = [found["genotype"] for found in evod.open(url).sql(query)]
    mean_tsse = scalar.trainer(encoding("xor"))
    mean_tsse(genotypes[0], 0, 1)
    return lambda: 16 * len(genotypes) / seconds(lambda: [mean_tsse(g, 0, 16) for g in genotypes])


def daemon_cost():
    """The daemon's own processor seconds for a trial of XOR, less its start."""
    short, long = (
        command("run", "--task", "xor", "--trials", n, "--url", new_database())
        for n in (5_000, 55_000)
    )
    return (long.cpu - short.cpu) / 50_000


def main():
    with searchers.two_processes() as pool, Cluster(durable=True) as postgres:
        rates = side_by_side(
            {
                "xor": lambda: trial_rate(*XOR),
                "deap": lambda: searchers.deap_rate(pool, SECONDS),
                "scalar": scalar_rate(),
                "postgres": lambda: trial_rate(*XOR, url=postgres.new_database()),
                "one": lambda: trial_rate(*QUADRANT, "--workers", 1),
                "two": lambda: trial_rate(*QUADRANT, "--workers", 2),
            }
        )
    xor = rates["xor"]
    heading("a second", "evod", "against", "", "ratio")
    for what, ours, peer, theirs in (
        ("XOR trainings", 16 * xor, "DEAP, two processes", rates["deap"]),
        ("XOR trainings", 16 * xor, "scalar kernel, one core", rates["scalar"]),
        ("XOR trials on Postgres", rates["postgres"], "on SQLite", xor),
        ("four-quadrant trials, two trainers", rates["two"], "one trainer", rates["one"]),
    ):
        row(what, ours, peer, theirs, times(ours / theirs))
    print(f"\nThe daemon's own cost: {daemon_cost() * 1e6:.0f} µs a trial.")
