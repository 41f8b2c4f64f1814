"""The encoding for tables: each unit's list of sources, bred by surgery on trained weights.

    h1 tanh: b x2 x7; h2 relu: x1 h1; y1 logistic: b x3 h2

`x` is an input, `h` a hidden unit, `y` an output and `b` the bias.
"""

from collections.abc import Callable, Sequence
from random import Random

from evod.core.errors import InputError
from evod.core.trial import Child, Individual
from evod.encodings.base import NetworkEncoding
from evod.networks.network import BIAS, Activation, Network, Unit
from evod.networks.settings import LearningSettings
from evod.networks.task import Task
from evod.problems.tables.search.surgery import Surgery

HIDDEN_ACTIVATIONS: tuple[Activation, ...] = ("tanh", "elu", "relu", "logistic", "linear")

FOUNDERS: tuple[tuple[Activation, tuple[int, ...]], ...] = (
    ("tanh", ()),
    ("tanh", (6,)),
    ("elu", (12, 8)),
    ("elu", (32,)),
    ("relu", (64,)),
    ("tanh", (24, 16)),
    ("tanh", (24,)),
    ("elu", (32, 24)),
)
"""The activation and the hidden layers of each founder. The first give a model quickly."""

LAYER_CONNECTIONS = 4096
"""About the most in a founder's layer. On a wide table, other links grow as they are wanted."""

OPERATORS = {"prune": 3, "rewire": 4, "drop": 2, "link": 2, "unit": 1}
"""Each mutation's share of the children."""

BULK = 50
"""Rewiring, which mostly shrinks a network, gains a share for every so many connections. A large
network is slow to train, and gains little from the other mutations."""

MOST_CUT, MOST_LINKED, MOST_DROPPED = 0.5, 0.1, 0.4
"""In one mutation, as shares of the parent's connections or, for dropping, of its hidden units."""

IDLE = 0.05
"""Links that have up to this share of the saliency may all be cut at once, however many they are.
Where most columns are useless, that is nearly all of a founder's."""


class Sparse(NetworkEncoding):
    merges_twins = False

    def __init__(self, settings: LearningSettings, task: Task) -> None:
        super().__init__(settings, task)
        self.founders = len(FOUNDERS)
        self._inputs, self._outputs = len(task.input_names), len(task.output_names)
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
        if number < len(FOUNDERS):
            return self.write(self._layered(*FOUNDERS[number], 1.0, rng))
        layers = tuple(_spread(48, rng) for _ in range(rng.randrange(3)))
        activation = rng.choice(HIDDEN_ACTIVATIONS[:2])
        return self.write(self._layered(activation, layers, _spread(16, rng) / 16, rng))

    def _layered(
        self, activation: Activation, layers: tuple[int, ...], density: float, rng: Random
    ) -> Network:
        units: list[Unit] = []
        below = range(self._inputs)
        for size, kind in (
            *((size, activation) for size in layers),
            (self._outputs, self.task.output_activation),
        ):
            count = max(min(round(density * len(below)), LAYER_CONNECTIONS // size), 1)
            units += [Unit((BIAS, *sorted(rng.sample(below, count))), kind) for _ in range(size)]
            below = range(below.stop, below.stop + size)
        return Network(self._inputs, self._outputs, tuple(units)).trimmed()

    def breed(self, select: Callable[[], Individual], rng: Random) -> Child:
        parent = select()
        if parent.state is None:
            return Child(self.random_genotype(rng, self.founders), "founder")
        shares = OPERATORS | {"rewire": OPERATORS["rewire"] + parent.size / BULK}
        [operator] = rng.choices(list(shares), list(shares.values()))
        network = self.develop(parent.genotype)
        surgery = Surgery(network, parent.state)
        if operator in ("prune", "rewire"):
            idle = surgery.idle(IDLE / _spread(1000, rng))
            surgery.prune(max(_some(MOST_CUT * network.connections, rng), idle), rng)
        if operator in ("link", "rewire"):
            count = _some(MOST_LINKED * network.connections, rng)
            wanted = parent.state["wanted"][: 2 * count + 2].tolist()
            surgery.link(rng.sample(wanted, min(count, len(wanted))))
        if operator == "drop":
            surgery.drop(_some(MOST_DROPPED * network.hidden, rng), rng)
        if operator == "unit":
            self._add_unit(surgery, rng.randint(0, network.hidden), rng)
        changed, lanes = surgery.finish()
        if changed == network or not changed.connections:
            operator, changed, lanes = "copy", network, parent.state["lanes"]
        inherited = {"lanes": lanes, "noise": parent.state["noise"]}
        return Child(self.write(changed), operator, (parent.id,), inherited)

    def _add_unit(self, surgery: Surgery, place: int, rng: Random) -> None:
        earlier, later = [*range(self._inputs), *surgery.order[:place]], surgery.order[place:]
        sources = rng.sample(earlier, min(1 + _spread(8, rng), len(earlier)))
        unit = surgery.insert(place, rng.choice(HIDDEN_ACTIVATIONS[:2]), sources, rng)
        destinations = rng.sample(later, min(_spread(8, rng), len(later)))
        surgery.link([(unit, destination) for destination in destinations])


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


def _some(most: float, rng: Random) -> int:
    """At least 1 and up to about `most`, more often few than many."""
    return 1 + int(most * rng.random() * rng.uniform(0.6, 1))
