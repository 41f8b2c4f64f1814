"""neat-python on the same cart and poles."""

import random
from pathlib import Path

import neat

CONFIG = """
[NEAT]
pop_size = {population}
fitness_criterion = max
fitness_threshold = 1e9
reset_on_extinction = True
no_fitness_termination = False

[DefaultGenome]
num_inputs = 6
num_hidden = 0
num_outputs = 1
feed_forward = True
initial_connection = full_direct
single_structural_mutation = False
structural_mutation_surer = default
activation_default = tanh
activation_options = tanh
activation_mutate_rate = 0
aggregation_default = sum
aggregation_options = sum
aggregation_mutate_rate = 0
compatibility_disjoint_coefficient = 1
compatibility_weight_coefficient = 0.4
conn_add_prob = 0.05
conn_delete_prob = 0.02
node_add_prob = 0.03
node_delete_prob = 0.01
enabled_default = True
enabled_mutate_rate = 0
enabled_rate_to_true_add = 0
enabled_rate_to_false_add = 0
{genes}

[DefaultSpeciesSet]
compatibility_threshold = 3

[DefaultStagnation]
species_fitness_func = max
max_stagnation = 15
species_elitism = 1

[DefaultReproduction]
elitism = 2
survival_threshold = 0.2
min_species_size = 2
"""

_KEYS = "init_mean", "init_stdev", "mutate_rate", "mutate_power", "replace_rate"


class Solved(Exception):
    pass


def evaluations(balance, goal, most, seed, population, power):
    """Until a network balances for `goal` steps. Unchanged elites are not evaluated again.

    Its tanh is of 2.5 times the net input, which the weights' scales allow for. The task is
    symmetric, so biases stay at 0.
    """
    values = {
        "weight": (0, 0.4, 0.8, power, 0.05),
        "bias": (0, 0, 0, 0, 0),
        "response": (1, 0, 0, 0, 0),
    }
    lines = [
        f"{gene}_{k} = {v}" for gene in values for k, v in zip(_KEYS, values[gene], strict=True)
    ]
    lines += [
        f"{gene}_{end}"
        for gene in values
        for end in ("max_value = 30", "min_value = -30", "init_type = gaussian")
    ]
    Path("neat.ini").write_text(CONFIG.format(population=population, genes="\n".join(lines)))
    parts = (
        neat.DefaultGenome,
        neat.DefaultReproduction,
        neat.DefaultSpeciesSet,
        neat.DefaultStagnation,
    )
    config, count = neat.Config(*parts, "neat.ini"), 0

    def evaluate(genomes, config):
        nonlocal count
        for _, genome in genomes:
            if genome.fitness is None:
                count += 1
                genome.fitness = balance(
                    neat.nn.FeedForwardNetwork.create(genome, config).activate, 0
                )
                if genome.fitness >= goal or count == most:
                    raise Solved

    random.seed(seed)
    try:
        neat.Population(config).run(evaluate)
    except Solved:
        return count
