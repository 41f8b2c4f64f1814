"""Random networks, and the settings and encodings of the papers' tasks."""

from evod.encodings import encoding_for
from evod.tasks.papers import paper_task
from evod.values.defaults import resolve
from evod.values.network import BIAS, Network, Unit


def encoding(task="xor", **settings):
    return encoding_for(resolve({"task": task, **settings}), paper_task(task))


def random_network(rng, inputs, hidden, outputs, kinds=("logistic",), output_kind="logistic"):
    units = []
    for index in range(hidden + outputs):
        kind = rng.choice(kinds) if index < hidden else output_kind
        earlier = inputs + (hidden if kind == "softmax" else index)
        units.append(Unit(tuple(s for s in range(BIAS, earlier) if rng.random() < 0.7), kind))
    return Network(inputs, outputs, tuple(units)).trimmed()
