"""Optuna and DEAP searching the same matrices, with the scalar kernel."""

import random
import time
from functools import cache
from multiprocessing import get_context

import optuna
from deap import algorithms, base, creator, tools
from support.networks import encoding

from benchmarks.peers import scalar

optuna.logging.set_verbosity(optuna.logging.ERROR)
creator.create("Loss", base.Fitness, weights=(-1.0,))
creator.create("Rows", list, fitness=creator.Loss)


@cache
def _trainer(task):
    return scalar.trainer(encoding(task))


def _tsse(task, genotype, replicates):
    return _trainer(task)(genotype, random.getrandbits(24), replicates)


def _warm_up():
    _tsse("xor", "1" * 30, 1)
    _tsse("copy", "1" * 420, 1)


def two_processes():
    pool = get_context("spawn").Pool(2, _warm_up)
    pool.map(time.sleep, [0.5] * 4, 1)
    return pool


def copies(genotype):
    """Whether each output has a link from its own input."""
    return genotype[210::22] == "1" * 10


def optuna_solving(seed):
    """Seconds, in memory, by its genetic sampler, over the entries that count."""

    def objective(trial):
        genotype = "0" * 210 + "".join(
            trial.suggest_categorical(f"{row},{column}", "01")
            if column < row or column == 20
            else "0"
            for row in range(10, 20)
            for column in range(21)
        )
        if copies(genotype):
            trial.study.stop()
        return _tsse("copy", genotype, 1)

    study = optuna.create_study(sampler=optuna.samplers.NSGAIISampler(seed=seed))
    started = time.perf_counter()
    study.optimize(objective, n_trials=5000)
    return time.perf_counter() - started


def _mutate(rows):
    """Each entry flips as often as in evod's default."""
    for _ in range(round(0.025 * len(rows) * len(rows[0]) + random.uniform(-0.5, 0.5))):
        n, column = random.randrange(len(rows)), random.randrange(len(rows[0]))
        rows[n] = rows[n][:column] + "10"[int(rows[n][column])] + rows[n][column + 1 :]
    return (rows,)


def _generations(starmap, task, units, replicates):
    """The genotypes trained in each generation of a GA with evod's crossover, and tournaments."""
    toolbox = base.Toolbox()
    toolbox.register("mate", tools.cxUniform, indpb=0.5)
    toolbox.register("mutate", _mutate)
    toolbox.register("clone", creator.Rows)
    population = [
        creator.Rows(f"{random.getrandbits(units + 1):0{units + 1}b}" for _ in range(units))
        for _ in range(50)
    ]
    while True:
        genotypes = ["".join(rows) for rows in population]
        found = starmap(_tsse, [(task, genotype, replicates) for genotype in genotypes])
        for rows, tsse in zip(population, found, strict=True):
            rows.fitness.values = (tsse,)
        yield genotypes
        population = algorithms.varAnd(tools.selTournament(population, 50, 4), toolbox, 1.0, 1.0)


def deap_rate(pool, seconds):
    """Trainings a second, storing nothing."""
    started, trainings = time.perf_counter(), 0
    for genotypes in _generations(pool.starmap, "xor", 5, 16):
        trainings += 16 * len(genotypes)
        if (took := time.perf_counter() - started) > seconds:
            break
    return trainings / took


def deap_solving(starmap, seed, replicates):
    random.seed(seed)
    started = time.perf_counter()
    next(
        genotypes
        for genotypes in _generations(starmap, "copy", 20, replicates)
        if any(map(copies, genotypes))
    )
    return time.perf_counter() - started
