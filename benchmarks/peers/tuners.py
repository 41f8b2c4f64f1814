"""Other searches over a row of categories. Each returns what it tried, with what that scored."""

from collections import deque
from functools import partial
from random import Random

import optuna

optuna.logging.set_verbosity(optuna.logging.ERROR)


def tpe(score, genes, options, budget, seed):
    """Multivariate, as Optuna advises where parameters interact."""
    study = optuna.create_study(
        direction="maximize", sampler=optuna.samplers.TPESampler(multivariate=True, seed=seed)
    )
    seen = []

    def objective(trial):
        name = "".join(
            trial.suggest_categorical(str(n), "0123456789"[:options]) for n in range(genes)
        )
        seen.append((name, score(name)))
        return seen[-1][1]

    study.optimize(objective, n_trials=budget)
    return seen


def regularized_evolution(score, genes, options, budget, seed, population, sample):
    """Real et al. (2019): the best of a sample is mutated, and the oldest member dies."""
    rng, members, seen = Random(f"search {seed}"), deque(maxlen=population), []
    while len(seen) < budget:
        if len(members) < population:
            genotype = [rng.randrange(options) for _ in range(genes)]
        else:
            genotype = list(map(int, max(rng.sample(members, sample), key=lambda m: m[1])[0]))
            gene = rng.randrange(genes)
            genotype[gene] = (genotype[gene] + rng.randrange(1, options)) % options
        name = "".join(map(str, genotype))
        seen.append((name, score(name)))
        members.append(seen[-1])
    return seen


SEARCHES = {"Optuna's TPE": tpe} | {
    f"regularized evolution ({population}, {sample})": partial(
        regularized_evolution, population=population, sample=sample
    )
    for population, sample in ((20, 5), (20, 10), (10, 3))
}
