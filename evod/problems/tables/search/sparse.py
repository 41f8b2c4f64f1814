"""The encoding for tables: each unit's list of sources.

    h1 tanh: b x2 x7; h2 relu: x1 h1; y1 logistic: b x3 h2

`x` is an input, `h` a hidden unit, `y` an output and `b` the bias. Breeding only picks the parents,
an operator and a size. The change itself needs the rows, so the trial makes it.
"""

import math
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from evod.core.errors import InputError
from evod.core.trial import Child, Individual, State
from evod.encodings.base import NetworkEncoding
from evod.networks.network import BIAS, Activation, Network, Unit
from evod.networks.task import Task
from evod.problems.tables.search.settings import TableSearchSettings

HIDDEN_ACTIVATIONS: tuple[Activation, ...] = ("tanh", "elu", "relu", "logistic", "linear")

Layers = Sequence[tuple[int, Activation]]


class Founder(NamedTuple):
    hidden: Layers
    size: int | None = None
    """What it is pruned to."""
    thresholds: bool = False


FOUNDERS = (
    Founder(()),
    Founder([(8, "tanh"), (6, "tanh")], 30),
    Founder([(12, "elu")], 60, thresholds=True),
    Founder([(16, "tanh"), (8, "tanh")], 250, thresholds=True),
    Founder((), 15, thresholds=True),
    Founder([(24, "tanh")], 100),
    Founder([(32, "elu"), (16, "elu")], 400),
    Founder([(48, "relu"), (24, "tanh")], 1500),
    Founder([(20, "elu"), (16, "tanh")], 1200, thresholds=True),
    Founder([(6, "tanh")], 12),
    Founder([(16, "relu"), (12, "relu")], 500, thresholds=True),
    Founder([(48, "tanh"), (16, "tanh")], 800),
)

LAYER_LINKS, FEWEST_SOURCES = 4096, 64
"""A new layer has about that many links at most, unless its units would have fewer sources."""

OPERATORS = {
    "prune": 4.0,
    "link": 3.0,
    "drop": 2.0,
    "threshold": 2.0,
    "unit": 2.0,
    "split": 1.0,
    "bypass": 0.5,
    "crossover": 0.8,
    "founder": 0.4,
}
"""Each operator's share of the children."""

MOST_CUT, MOST_SHRUNK, MOST_GROWN = 0.4, 0.1, 0.3
"""As shares of the parent's size: by `prune`, and by the other mutations."""


class Plan(NamedTuple):
    """What a trial is to do with the network of its genotype."""

    operator: str
    size: int
    thresholds: bool = False
    """Whether a founder is given thresholds."""

    def state(self) -> State:
        return {"plan": np.array([list(OPERATORS).index(self.operator), *self[1:]], np.int32)}

    @classmethod
    def read(cls, state: State) -> "Plan":
        operator, size, thresholds = state["plan"].tolist()
        return cls(list(OPERATORS)[operator], size, bool(thresholds))


def layered(task: Task, hidden: Layers, rng: Random, density: float = 1.0) -> Network:
    """Layers of so many units of a kind, and then the outputs, each fed by the layer before."""
    units: list[Unit] = []
    inputs, outputs = len(task.input_names), len(task.output_names)
    below = range(inputs)
    for size, kind in *hidden, (outputs, task.output_activation):
        most = max(LAYER_LINKS // size, FEWEST_SOURCES)
        count = max(min(round(density * len(below)), most), 1)
        for _ in range(size):
            sources = below if count == len(below) else sorted(rng.sample(below, count))
            units.append(Unit((BIAS, *sources), kind))
        below = range(below.stop, below.stop + size)
    return Network(inputs, outputs, tuple(units)).trimmed()


class Sparse(NetworkEncoding):
    merges_twins = False

    def __init__(self, settings: TableSearchSettings, task: Task) -> None:
        super().__init__(settings, task)
        self._founders = () if settings.search.algorithm == "random" else FOUNDERS
        self.founders = len(FOUNDERS)
        self._inputs, self._outputs = len(task.input_names), len(task.output_names)
        self._scale = max(self._outputs // 10, 1)
        """With many outputs, a founder of the usual size would leave most of them out."""
        self._draws = 3 if settings.max_connections or settings.max_bytes else 1
        """A parent is the largest of this many. Under a limit, the best is wanted that fits it."""
        self._input_names = [f"x{n + 1}" for n in range(self._inputs)]
        self._output_names = [f"y{n + 1}" for n in range(self._outputs)]

    def write(self, network: Network) -> str:
        """The network's genotype."""
        names = [*network.names(self._input_names, self._output_names)[:BIAS], "b"]
        return "; ".join(
            " ".join([name, f"{unit.activation}:", *[names[source] for source in unit.sources]])
            for name, unit in zip(names[self._inputs : BIAS], network.units, strict=True)
        )

    def _develop(self, genotype: str) -> Network:
        parts = genotype.split(";")
        hidden = len(parts) - self._outputs
        names = [*(f"h{n + 1}" for n in range(hidden)), *self._output_names]
        if hidden < 0:
            raise InputError(f"genotype: it must end with the outputs, y1 to {names[-1]}.")
        known = {"b": BIAS} | {name: n for n, name in enumerate(self._input_names)}
        units = []
        for index, (name, part) in enumerate(zip(names, parts, strict=True)):
            allowed = HIDDEN_ACTIVATIONS if index < hidden else (self.task.output_activation,)
            units.append(_read_unit(part, name, allowed, known))
            if index < hidden:
                known[name] = self._inputs + index
        return Network(self._inputs, self._outputs, tuple(units)).trimmed()

    def random_genotype(self, rng: Random, number: int) -> str:
        if number < len(self._founders):
            hidden = [(size * min(self._scale, 2), kind) for size, kind in FOUNDERS[number].hidden]
            return self.write(layered(self.task, hidden, rng))
        activation = rng.choice(HIDDEN_ACTIVATIONS[:2])
        hidden = [(_spread(48, rng), activation) for _ in range(rng.randrange(3))]
        return self.write(layered(self.task, hidden, rng, _spread(16, rng) / 16))

    def founding(self, trial: int, size: int) -> Plan:
        """For a trial that came with no plan, because nothing was bred for it."""
        number = trial // self.search.islands - len(self.settings.founders)
        founder = self._founders[number] if 0 <= number < len(self._founders) else Founder(())
        scaled = founder.size and founder.size * self._scale
        return Plan("founder", scaled or size, founder.thresholds)

    def breed(self, select: Callable[[], Individual], rng: Random) -> Child:
        parent = max((select() for _ in range(self._draws)), key=lambda member: member.size)
        [operator] = rng.choices(list(OPERATORS), list(OPERATORS.values()))
        if operator == "founder" or parent.state is None:
            return self._fresh(parent.size, rng)
        state, parents = {"model": parent.state["model"]}, [parent.id]
        size, change = (
            parent.size + rng.uniform(-0.5, 2.5),
            parent.size * rng.random() * rng.random(),
        )
        if operator == "crossover":
            mates = select(), select(), select()
            mate = min(mates, key=lambda m: max(m.size / parent.size, parent.size / m.size))
            if mate is parent or mate.state is None:
                return self._fresh(parent.size, rng)
            state["mate"] = np.frombuffer(mate.genotype.encode(), np.uint8)
            state["mate's model"] = mate.state["model"]
            parents.append(mate.id)
            size = max(parent.size, mate.size) * rng.uniform(0.8, 1.4)
        elif operator == "prune":
            size = math.ceil(parent.size - 1 - MOST_CUT * change)
        else:
            size += rng.choice([-MOST_SHRUNK, MOST_GROWN, MOST_GROWN]) * change
        state |= Plan(operator, max(int(size), 1)).state()
        return Child(parent.genotype, operator, tuple(sorted(parents)), state)

    def _fresh(self, size: int, rng: Random) -> Child:
        """A layered network from random weights, to be pruned to that size."""
        width = max(int(math.sqrt(size) * rng.uniform(0.7, 1.5)), 4)
        activation = rng.choice(HIDDEN_ACTIVATIONS[:3])
        hidden: Layers = [(width, activation), (width // 2 + 1, rng.choice([activation, "tanh"]))]
        genotype = self.write(layered(self.task, hidden[: rng.randint(1, 2)], rng))
        return Child(genotype, "founder", (), Plan("founder", size, rng.random() < 0.5).state())


def _read_unit(text: str, name: str, allowed: Sequence[Activation], known: dict[str, int]) -> Unit:
    head, colon, tail = text.partition(":")
    activation = next((kind for kind in allowed if head.split() == [name, kind]), None)
    if activation is None or not colon:
        raise InputError(
            f"genotype: expected '{name} {'|'.join(allowed)}: SOURCES', not {text.strip()[:40]!r}."
        )
    try:
        return Unit(tuple(sorted({known[word] for word in tail.split()})), activation)
    except KeyError as unknown:
        raise InputError(
            f"genotype: {unknown} cannot feed {name}. Use b, an input or an earlier hidden unit."
        ) from None


def _spread(most: int, rng: Random) -> int:
    """From 1 to `most`, with each doubling about as likely as the next."""
    while True:
        low = 1 << rng.randrange(most.bit_length())
        if (drawn := rng.randrange(low, 2 * low)) <= most:
            return drawn
