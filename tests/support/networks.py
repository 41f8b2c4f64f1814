"""Random networks, and the settings and encodings of the papers' tasks."""

from pathlib import Path

from evod.networks.network import BIAS, Network, Unit
from evod.problems.patterns.problem import PatternProblem, evaluator
from evod.problems.patterns.settings import PatternSettings

ACTIVATIONS = "logistic", "tanh", "relu", "elu", "linear"


def problem(task="xor", **settings):
    return PatternProblem.pose(PatternSettings.resolve({"task": task, **settings}), {}, Path())


def encoding(task="xor", **settings):
    return problem(task, **settings).encoding


def training_for(coding):
    return evaluator(coding.settings, coding.task)


def random_network(rng, inputs, outputs, last=None, hidden=None, density=None):
    """With skip links, units without sources and, unless softmax, outputs that feed outputs."""
    hidden = rng.integers(0, 9) if hidden is None else hidden
    density = rng.uniform(0.15, 0.7) if density is None else density
    units = []
    for number in range(inputs, inputs + hidden + outputs):
        reach = min(number, inputs + hidden) if last == "softmax" else number
        sources = [source for source in range(BIAS, reach) if rng.random() < density]
        activation = last if last and number >= inputs + hidden else str(rng.choice(ACTIVATIONS))
        units.append(Unit(() if rng.random() < 0.08 else tuple(sources), activation))
    return Network(inputs, outputs, tuple(units))
