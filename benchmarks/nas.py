"""Noisy architecture search on NAS-Bench-201, beside Optuna's TPE and regularized evolution.

An evaluation is one of the recorded trainings of a cell, drawn at random. The regret is how far the
chosen cell's mean accuracy lies below the best cell's, in points.
"""

from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import fmean, stdev

from hpo_benchmarks import NASBench201

import evod
from benchmarks.measuring import heading, new_database, row
from benchmarks.peers import tuners
from evod.core.trial import Individual, Result
from evod.problems.functions.problem import FunctionProblem
from evod.problems.functions.settings import FunctionSettings
from evod.search import playoff

SEEDS, BUDGETS = 100, (100, 300)
DATASETS = "cifar10", "cifar100", "imagenet"
EDGES, OPERATIONS = 6, 5
SPACE = evod.Space(**{f"edge{n}": evod.Choice(range(OPERATIONS)) for n in range(EDGES)})


def cell(genome):
    return "".join(map(str, genome.values()))


def evods_choices(problem):
    """Default settings. A raised budget gives the history that a run of that budget has."""
    url, chosen = new_database(), {}
    for budget in BUDGETS:
        runs = evod.run_study(
            problem, name="nas", seeds=SEEDS, evaluations=budget, url=url, workers=0
        )
        chosen["evod", budget] = [cell(run.best()["genome"]) for run in runs]
    return chosen


def after_a_playoff(posed, observations, budget):
    """The peer stops where evod's search does, and evod's playoff picks among what it has seen."""
    searched, members = playoff.affordable_trials(posed, budget), {}
    for name, accuracy in observations[:searched]:
        genotype = SPACE.write(dict(zip(SPACE.names, map(int, name), strict=True)))
        member = members.setdefault(name, Individual(len(members), genotype, 0, "founder", (), 0))
        member.record(Result([accuracy], 0))
        member.loss = posed.loss(member)
    rounds, evaluator = playoff.decide(posed, list(members.values()), searched), posed.evaluator()()
    try:
        trials = next(rounds)
        while True:
            trials = rounds.send(evaluator.evaluate(trials))
    except StopIteration as end:
        return list(members)[end.value.winner]


def regrets(dataset):
    trainings = {name: found["val_acc"] for name, found in NASBench201(dataset)._dataset.items()}

    def accuracy(genome, seed):
        return Random(seed).choice(trainings[cell(genome)])

    problem = evod.Problem(accuracy, SPACE, "maximize")
    chosen = defaultdict(list, evods_choices(problem))
    for seed in range(SEEDS):
        posed = FunctionProblem.pose(
            FunctionSettings.resolve({"seed": seed}), {"problem": problem}, Path()
        )
        for name, search in tuners.SEARCHES.items():
            rng = Random(seed)
            seen = search(
                lambda c, rng=rng: rng.choice(trainings[c]), EDGES, OPERATIONS, max(BUDGETS), seed
            )
            for budget in BUDGETS:
                chosen[name, budget].append(max(seen[:budget], key=lambda pair: pair[1])[0])
                chosen[f"{name}, with evod's playoff", budget].append(
                    after_a_playoff(posed, seen, budget)
                )
    best = max(map(fmean, trainings.values()))
    return {key: [best - fmean(trainings[c]) for c in cells] for key, cells in chosen.items()}


def main():
    found = [regrets(dataset) for dataset in DATASETS]

    def cells(name, budget):
        each = [one[name, budget] for one in found]
        sums = list(map(sum, zip(*each, strict=True)))
        error = stdev(sums) / len(sums) ** 0.5
        parts = ", ".join(f"{fmean(one):.2f}" for one in each)
        return f"**{fmean(sums):.2f}** ± {error:.2f} ({parts})"

    heading("search", *(f"{budget} evaluations" for budget in BUDGETS))
    for name in dict.fromkeys(name for name, _ in found[0]):
        row(name, *(cells(name, budget) for budget in BUDGETS))
