"""Wall time until a network with all ten copying links has been trained, start-up apart."""

from collections import defaultdict
from statistics import median

from support import Processes, wait_for

import evod
from benchmarks.measuring import command, heading, row, times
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
    settings = {"seed": seed, "trials": trials, "training": {"replicates": replicates}}
    return evod.run(task="copy", name=f"{seed}-{replicates}", **settings).status()["seconds"]


def main():
    trials, took = {n: solving_trials(n) for n in REPLICATES}, defaultdict(list)
    with Processes() as processes, searchers.two_processes() as pool:
        processes.evod("start", "--url", "evod.db", "--workers", 2)
        wait_for(lambda: (evod.open().daemon() or {}).get("trainers") == 2)
        searchers.optuna_solving(0)
        for seed in SEEDS:
            for n in REPLICATES:
                took["evod", n].append(evod_solving(seed, n, trials[n][seed]))
                took["DEAP", n].append(searchers.deap_solving(pool, seed, n))
            took["Optuna", 1].append(searchers.optuna_solving(seed))
    heading("trainings of each network", "evod ms", "DEAP ms", "Optuna ms", "ratio to the quicker")
    ms = {key: 1000 * median(seconds) for key, seconds in took.items()}
    for n in REPLICATES:
        peers = [ms.get((name, n), "") for name in ("DEAP", "Optuna")]
        row(n, ms["evod", n], *peers, times(min(filter(None, peers)) / ms["evod", n]))
