"""Random networks, and the settings and encodings of the papers' tasks."""

from evod.core.defaults import resolve
from evod.encodings import encoding_for
from evod.networks.network import BIAS, Network, Unit
from evod.problems.patterns.papers import paper_task

ACTIVATIONS = "logistic", "tanh", "relu", "elu", "linear"


def encoding(task="xor", **settings):
    return encoding_for(resolve({"task": task, **settings}), paper_task(task))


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
