"""Wall time until a network with all ten copying links has been trained, start-up apart."""

from statistics import median

from support import Processes, wait_for

import evod
from benchmarks.measuring import command, heading, row, times
from benchmarks.peers import searchers

SEEDS = range(1, 21)


def solving_trials():
    """A history repeats, so a first run tells where the timed one should end."""
    command("run", "--task", "copy", "--seeds", len(SEEDS), "--trials", 500, "--url", "scout.db")
    lab, found = evod.open("scout.db"), {}
    for experiment in lab.experiments():
        query = (
            f"SELECT genotype, born_trial FROM individuals WHERE experiment_id = {experiment.id}"
        )
        solved = (r["born_trial"] for r in lab.sql(query) if searchers.copies(r["genotype"]))
        found[experiment.settings.seed] = min(solved) + 1
    return found


def main():
    trials, took = solving_trials(), {"evod": [], "DEAP": [], "Optuna": []}
    with Processes() as processes, searchers.two_processes() as pool:
        processes.evod("start", "--url", "evod.db", "--workers", 2)
        wait_for(lambda: (evod.open().daemon() or {}).get("trainers") == 2)
        searchers.optuna_solving(0)
        for seed in SEEDS:
            experiment = evod.run(task="copy", name=f"copy-{seed}", seed=seed, trials=trials[seed])
            took["evod"].append(experiment.status()["seconds"])
            took["DEAP"].append(searchers.deap_solving(pool, seed))
            took["Optuna"].append(searchers.optuna_solving(seed))
    heading("searcher", "trainings of each network", "median ms", "evod is quicker by")
    for name, seconds in took.items():
        ratio = "" if name == "evod" else times(median(seconds) / median(took["evod"]))
        row(name, 16 if name == "evod" else 1, 1000 * median(seconds), ratio)
