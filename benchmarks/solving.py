"""Wall time until a network with all ten copying links has been trained, start-up apart."""

from collections import defaultdict
from functools import partial
from itertools import starmap
from statistics import median

import evod
from benchmarks.measuring import command, heading, row, seconds, times
from benchmarks.peers import searchers

SEEDS = range(1, 21)
REPLICATES = 16, 1


def solving_trials(replicates):
    """By seed. A history repeats, so a first run tells where the timed one should end."""
    url, setting = f"scout-{replicates}.db", f"training.replicates={replicates}"
    command(
        "run",
        "--task",
        "copy",
        "--seeds",
        len(SEEDS),
        "--trials",
        500,
        "--set",
        setting,
        "--set",
        "search.playoff=0",
        "--url",
        url,
    )
    lab, found = evod.open(url), {}
    for experiment in lab.experiments():
        query = f"SELECT * FROM individuals WHERE experiment_id = {experiment.id}"
        solved = (r["born_trial"] for r in lab.sql(query) if searchers.copies(r["genotype"]))
        found[experiment.settings.seed] = min(solved) + 1
    return found


def evod_solving(seed, replicates, trials):
    """By the wall clock round the whole call, in this process, with the winner's confirmation."""
    settings = {"training": {"replicates": replicates}, "search": {"playoff": 0}}
    run = partial(evod.run, task="copy", name=f"{seed}-{replicates}", seed=seed, trials=trials)
    return seconds(lambda: run(**settings, workers=0))


def main():
    trials, took = {n: solving_trials(n) for n in REPLICATES}, defaultdict(list)
    with searchers.two_processes() as pool:
        evod_solving(0, 1, 20)
        searchers.optuna_solving(0)
        for seed in SEEDS:
            for n in REPLICATES:
                took["evod", n].append(evod_solving(seed, n, trials[n][seed]))
                took["DEAP", n].append(searchers.deap_solving(pool.starmap, seed, n))
                took["DEAP alone", n].append(searchers.deap_solving(starmap, seed, n))
            took["Optuna", 1].append(searchers.optuna_solving(seed))
    heading("trainings of each network", "evod ms", "DEAP ms", "Optuna ms", "ratio to the quicker")
    ms = {key: 1000 * median(each) for key, each in took.items()}
    for n in REPLICATES:
        peers = [min(ms["DEAP", n], ms["DEAP alone", n]), ms.get(("Optuna", n), "")]
        row(n, ms["evod", n], *peers, times(min(filter(None, peers)) / ms["evod", n]))
