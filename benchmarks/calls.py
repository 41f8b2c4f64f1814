"""The engine alone: a function that does nothing, and one that only sleeps."""

import sqlite3
import time
from contextlib import closing
from multiprocessing import get_context
from random import Random

import optuna

import evod
from benchmarks.measuring import heading, new_database, row, seconds, side_by_side, times

SPACE = evod.Space(
    width=evod.Integer(4, 256, log=True),
    rate=evod.Real(1e-4, 1, log=True),
    act=evod.Choice("relu", "tanh"),
)
OPTUNA_SECONDS, TRAINERS = 4, 32


def nothing(genome, seed):
    return seed / 2**31


def sleep(genome, seed):
    """From 0.05 to 0.8 s, each doubling as likely as the next."""
    started = time.time()
    time.sleep(0.05 * 16 ** Random(seed).random())
    return {"fitness": nothing(genome, seed), "started": started, "ended": time.time()}


def evod_rate(evaluations):
    """By the wall clock round the whole call, with the start of the trainers."""
    problem = evod.Problem(nothing, SPACE)
    return evaluations / seconds(
        lambda: evod.run(problem, evaluations=evaluations, url=new_database())
    )


def _optimise(storage):
    def objective(trial):
        trial.suggest_int("width", 4, 256, log=True)
        trial.suggest_float("rate", 1e-4, 1, log=True)
        trial.suggest_categorical("act", ["relu", "tanh"])
        return trial.number

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.load_study(
        study_name="a", storage=storage, sampler=optuna.samplers.RandomSampler()
    )
    return seconds(lambda: study.optimize(objective, timeout=OPTUNA_SECONDS))


def optuna_rate(pool, processes):
    """With its quickest sampler, and its database in WAL mode as evod's is."""
    file = new_database()
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
    study = optuna.create_study(study_name="a", storage=f"sqlite:///{file}")
    took = pool.map(_optimise, [f"sqlite:///{file}"] * processes, 1)
    return len(study.trials) / max(took)


def busy_share(window):
    """From when all trainers have begun until the last trial of the search begins."""
    url, search = new_database(), {"window": window, "playoff": 0}
    evod.run(evod.Problem(sleep, SPACE), trials=3000, search=search, workers=TRAINERS, url=url)
    query = "SELECT min(value) AS start, max(value) AS stop FROM metrics GROUP BY trial ORDER BY 1"
    spans = evod.open(url).sql(query)
    first, last = spans[len(spans) // 5]["start"], spans[-1]["start"]
    busy = sum(max(min(s["stop"], last) - max(s["start"], first), 0) for s in spans)
    return busy / (last - first) / TRAINERS


def main():
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with get_context("spawn").Pool(2) as pool:
        rates = side_by_side(
            {n: lambda n=n: evod_rate(n) for n in (10_000, 100_000)}
            | {f"optuna {n}": lambda n=n: optuna_rate(pool, n) for n in (1, 2)}
        )
    theirs = max(rates["optuna 1"], rates["optuna 2"])
    heading("evaluations in the run", "evod, a second", "Optuna on SQLite", "ratio")
    for count in 10_000, 100_000:
        row(f"{count:,}", rates[count], theirs, times(rates[count] / theirs))
    print(f"\n{TRAINERS} trainers, window 128: {busy_share(128):.1%} busy.")
